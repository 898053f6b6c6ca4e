"""This explains GraphMAE. DGMAE's explainer begins with the same stages."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import (
    arrows,
    line,
    listed,
    node_mark,
    node_values,
    number,
    operand,
    weighted_sum,
)
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES, SmallGraph

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step

RECONSTRUCTION = (
    Term(text="ẑ", name="decode", meaning="the reconstructed features"),
    Term(text=" = "),
    Term(text="Dec", name="decode", meaning="the decoder"),
    Term(text="("),
    Term(text="Enc", name="encode", meaning="the encoder, which gives the embedding h"),
    Term(text="("),
    Term(text="x̃", name="mask", meaning="the features after masking"),
    Term(text="))"),
)
RECONSTRUCTION_LOSS = Term(
    text="mean_{masked} (1 − cos(ẑ, x))^2", name="reconstruction", meaning="the reconstruction loss"
)


class GraphMAE(Explainer):
    title = "GraphMAE"
    question = "How does GraphMAE learn by reconstructing masked nodes?"
    order = 11
    formula = ((Term(text="L", name="loss", meaning="the loss"), Term(text=" = "), RECONSTRUCTION_LOSS), RECONSTRUCTION)
    key_setting = KeySetting(
        name="mask_rate",
        label="Mask rate",
        options=(0.1, 0.25, 0.5, 0.75, 0.9),
        default=0.5,
        help="The share of nodes whose features are masked in each step.",
    )
    settings: ClassVar[dict[str, Value]] = {
        "width": 2,
        "layers": 1,
        "heads": 1,
        "residual": True,
        "dropout": 0,
        "attention_dropout": 0,
        "mask_rate": 0.5,
        "replace_rate": 0,
        "reconstruction_power": 2,
        "learning_rate": 0.06,
        "weight_decay": 0,
    }
    setup = (
        "The encoder is one GAT layer with one head, two outputs, a residual connection and no dropout. "
        "Every masked node gets the token, and biases start at 0."
    )
    control = Control("the untrained encoder", {"learning_rate": 0})
    graph = SmallGraph().with_homophily(1)  # on the heterophilic graph, training helps for only some seeds

    def stages(self, step: "Step") -> list[Stage]:
        loss = step["reconstruct"].reconstruction
        return [
            mask_stage(step),
            encode_stage(step),
            decode_stage(step),
            error_stage(step),
            update_stage(
                step, f"The loss is {number(loss)}.", [Line(symbol="L", result=number(loss))], ["loss"], "update"
            ),
        ]


def mask_stage(step: "Step") -> Stage:
    mask = step["mask"]

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        yield Line(note="Features", symbol=f"x_{name}", result=number(step.graph.features[node], 1))
        note = "Masked, so the encoder gets the mask token" if node in mask.masked else "Visible, so they stay"
        yield Line(note=note, symbol=f"x̃_{name}", result=number(mask.x_masked[node], 1))

    return Stage(
        name="mask",
        title="Mask",
        text=f"A random draw masks {len(mask.masked)} of the {NODES} nodes: {listed(sorted(mask.masked))}. A learned "
        "mask token, which starts at zero, replaces the masked features. All edges stay.",
        terms=("mask",),
        source=step.source("mask"),
        node_marks=(node_mark("masked", "masked", mask.masked),),
        values=(node_values("x̃", "features after masking", mask.x_masked, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=_best_masked(step),
    )


def encode_stage(step: "Step") -> Stage:
    mask, encode = step["mask"], step["encode"]
    attention = as_matrix(step, encode.attention)
    aggregated = attention @ mask.x_masked
    h = with_all_rows(step, encode.h_masked)
    weight = step.weights_before["encoder.layers.0.weight"]
    residual = step.weights_before["encoder.layers.0.residual_weight"]

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        if node in mask.masked:
            yield Line(note=f"{name} is masked. It sends the mask token, and its own embedding is not used.")
            return
        senders = np.flatnonzero(attention[node])
        terms = weighted_sum(attention[node, senders], mask.x_masked[senders], decimals=1)
        yield line(f"Attention-weighted sum over {listed(senders)}", f"m_{name}", terms, aggregated[node])
        for column, note in enumerate(["Embedding: m times the weights, plus x̃ times the residual weights", ""]):
            messages = f"{number(aggregated[node])} · {number(weight[:, column])}"
            own = f"{number(mask.x_masked[node], 1)} · {number(residual[:, column])}"
            yield line(note, f"h_{{{name},{column + 1}}}", f"{messages} + {own}", h[node, column])

    into_visible = attention * np.isin(range(NODES), mask.visible)[:, None]
    return Stage(
        name="encode",
        title="Encode",
        text="Each visible node averages itself and its neighbours with attention weights, and maps that and its own "
        f"features to an embedding h. {_share_across(step, into_visible, 'the attention')}",
        terms=("encode",),
        source=step.source("encode"),
        node_marks=(node_mark("masked", "masked", mask.masked),),
        pair_marks=(arrows("message", "attention weight", into_visible),),
        values=(node_values("h", "embedding", h, mask.visible),),
        arithmetic=for_each_node(lines),
        focus=best_visible(step),
    )


def decode_stage(step: "Step") -> Stage:
    """Returns the stage in which the masked nodes' features are reconstructed."""
    mask, decode, z_hat = step["mask"], step["decode"], step["encode"].z_hat
    weight = step.weights_before["decoder.weight_and_bias"][:, :-1]
    attention = as_matrix(step, np.asarray(step.method.get_submodule("decoder").last_attention))
    is_visible = np.isin(range(NODES), mask.visible)

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        senders = np.flatnonzero(attention[node] * is_visible)
        if not len(senders):
            yield Line(note=f"{name} and all its neighbours are masked", symbol=f"ẑ_{name}", result=number(z_hat[node]))
            return
        aggregated = decode.aggregated[node, :-1]  # the last column is for the bias
        terms = weighted_sum(attention[node, senders], decode.h[senders])
        yield line(f"h of {listed(senders)}, after a linear map", f"m_{name}", terms, aggregated)
        yield line("Through the decoder's weights", f"ẑ_{name}", weighted_sum(aggregated, weight.T), z_hat[node])

    from_visible = attention * np.outer(~is_visible, is_visible)
    return Stage(
        name="decode",
        title="Decode",
        text="The masked nodes' embeddings are set to zero, so a GAT decoder must reconstruct their features ẑ from "
        f"their visible neighbours alone. {_share_across(step, from_visible > 0, 'those messages')}",
        terms=("decode",),
        source=step.source("decode"),
        node_marks=(node_mark("masked", "masked", mask.masked),),
        pair_marks=(arrows("message", "decoder's attention weight", from_visible),),
        values=(node_values("ẑ", "reconstructed features", z_hat, mask.masked),),
        arithmetic=for_each_node(lines),
        focus=_best_masked(step),
    )


def error_stage(step: "Step", symbol: str = "L") -> Stage:
    """Returns the stage in which the reconstructions are compared with the features. `symbol` names its loss."""
    masked, z_hat, x = np.sort(step["mask"].masked), step["encode"].z_hat, step.graph.features
    errors = CosineErrors(z_hat, x, masked)
    loss = step["reconstruct"].reconstruction

    def lines(node: int) -> Iterator[Line]:
        if node in masked:
            yield from errors.lines(node, f"Compare ẑ with {NAMES[node]}'s true features")
        else:
            yield Line(note=f"{NAMES[node]} is visible, so it does not count in this loss.")
        yield errors.mean_line("Mean over the masked nodes", symbol, loss)

    worst = int(masked[errors.values[masked].argmax()])
    return Stage(
        name="compare",
        title="Compare",
        text="The scaled cosine error is 0 where ẑ points along the true features x, and 4 where it points the other "
        f"way. It is largest at {NAMES[worst]}, and its mean over the masked nodes is {number(loss)}.",
        terms=("reconstruction",),
        source=step.source("reconstruct"),
        node_marks=(node_mark("masked", "masked", masked),),
        values=(node_values("e", "scaled cosine error", errors.values, masked),),
        arithmetic=for_each_node(lines),
        focus=_best_masked(step),
    )


class CosineErrors:
    """Spells out a scaled cosine error with the exponent 2, between two (nodes, features) arrays at some `nodes`."""

    def __init__(self, prediction: np.ndarray, target: np.ndarray, nodes: np.ndarray) -> None:
        self.prediction = prediction
        self.target = target
        self.nodes = np.sort(nodes)
        self.lengths = np.linalg.norm(prediction, axis=1) * np.linalg.norm(target, axis=1)
        self.cosines = (prediction * target).sum(axis=1) / np.maximum(self.lengths, 1e-12)
        self.values = (1 - self.cosines) ** 2

    def lines(self, node: int, note: str) -> Iterator[Line]:
        if self.lengths[node] < 1e-12:
            note = "The cosine with a zero vector counts as 0"
        yield line(note, "c", f"cos({number(self.prediction[node])}, {number(self.target[node])})", self.cosines[node])
        yield line("", f"e_{NAMES[node]}", f"(1 − {operand(self.cosines[node])})^2", self.values[node])

    def mean_line(self, note: str, symbol: str, loss: np.ndarray) -> Line:
        """Returns the line that averages the errors to the recorded `loss`."""
        terms = " + ".join(number(error) for error in self.values[self.nodes])
        return line(note, symbol, f"({terms}) / {len(self.nodes)}", loss)


def as_matrix(step: "Step", values: np.ndarray) -> np.ndarray:
    """Puts a value for each of the step's edges and self-loops into a (target, source) matrix."""
    matrix = np.zeros((NODES, NODES))
    matrix[tuple(step["encode"].edges)] = values
    return matrix


def with_all_rows(step: "Step", visible_rows: np.ndarray) -> np.ndarray:
    """Spreads an array that has a row for each visible node over all nodes, with zeros for the masked ones."""
    rows = np.zeros((NODES, visible_rows.shape[1]))
    rows[step["mask"].visible] = visible_rows
    return rows


def best_visible(step: "Step") -> int:
    """Returns the visible node with the most visible neighbours."""
    return _most_visible_neighbours(step, step["mask"].visible)


def _best_masked(step: "Step") -> int:
    return _most_visible_neighbours(step, step["mask"].masked)


def _most_visible_neighbours(step: "Step", nodes: np.ndarray) -> int:
    visible = set(step["mask"].visible)
    return int(max(sorted(nodes), key=lambda node: len(visible.intersection(step.graph.neighbours(node)))))


def _share_across(step: "Step", weights: np.ndarray, what: str) -> str:
    """Words the share of a (target, source) matrix's weight that comes from another class."""
    if not (weights * ~np.eye(NODES, dtype=bool)).any():
        return "Here no neighbour sends anything."
    across = np.not_equal.outer(step.graph.classes, step.graph.classes)
    return f"Other classes account for {weights[across].sum() / weights.sum():.0%} of {what}."
