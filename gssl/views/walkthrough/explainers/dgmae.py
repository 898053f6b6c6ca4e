"""This explains DGMAE, as GraphMAE's stages followed by those of the discrepancy loss."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_mark, node_values, number, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers import graphmae
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.explainers.graphmae import CosineErrors, as_matrix, with_all_rows
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step


class DGMAE(Explainer):
    title = "DGMAE"
    question = "How does DGMAE keep a node's difference from its neighbours?"
    order = 10
    formula = (
        (
            Term(text="L", name="loss", meaning="the loss"),
            Term(text=" = "),
            Term(text="(1 − λ) ", name="loss", meaning="the weight of reconstruction"),
            graphmae.RECONSTRUCTION_LOSS,
            Term(text=" + "),
            Term(text="λ ", name="loss", meaning="the weight of discrepancy"),
            Term(text="mean_{visible} (1 − cos(z − ẑ, T))^2", name="discrepancy", meaning="the discrepancy loss"),
        ),
        (
            *graphmae.RECONSTRUCTION,
            Term(text=",  "),
            Term(text="T = (I − ", name="target", meaning="the high-pass target"),
            Term(text="Ŝ", name="select", meaning="the selected edges, normalised"),
            Term(text=") x", name="target"),
        ),
    )
    key_setting = KeySetting(
        name="discrepancy_weight",
        label="Discrepancy weight λ",
        options=(0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0),
        default=0.8,
        help="It mixes the two losses in the update. 1 is only discrepancy, and 0 would be GraphMAE.",
    )
    settings: ClassVar[dict[str, Value]] = graphmae.GraphMAE.settings | {
        "discrepancy_power": 2,
        "edge_rate": 0.5,
        "edge_cap": 1,
    }
    setup = graphmae.GraphMAE.setup
    control = Control("GraphMAE", method="graphmae")

    def stages(self, step: "Step") -> list[Stage]:
        return [
            graphmae.mask_stage(step),
            graphmae.encode_stage(step),
            _reconstruct(step),
            _select(step),
            _high_pass(step),
            _compare(step),
            _update(step),
        ]


def _reconstruct(step: "Step") -> Stage:
    """Joins GraphMAE's two stages that decode and compare."""
    decode, error = graphmae.decode_stage(step), graphmae.error_stage(step, "L_f")
    changes = {
        "name": "reconstruct",
        "title": "Reconstruct",
        "terms": decode.terms + error.terms,
        "source": decode.source + error.source,
        "arithmetic": for_each_node(lambda node: decode.arithmetic[node] + error.arithmetic[node]),
    }
    return decode.model_copy(update=changes)


def _selection(step: "Step") -> np.ndarray:
    """Returns S, whose row i flags the nodes that i subtracts. As in `high_pass`, those are the ones it sends to."""
    return step["select"].selected.T > 0


def _focus(step: "Step") -> int:
    """Returns a visible node that subtracts many neighbours and, if possible, not itself."""
    subtracted = _normalised(_selection(step)) > 0
    preference = subtracted.sum(axis=1) - 3 * subtracted.diagonal()
    return int(max(sorted(step["mask"].visible), key=lambda node: preference[node]))


def _normalised(selected: np.ndarray) -> np.ndarray:
    products = np.outer(selected.sum(axis=1), selected.sum(axis=1))
    return selected * (products > 0) / np.sqrt(np.maximum(products, 1))


def _select(step: "Step") -> Stage:
    settings, selected = step.settings, _selection(step)
    attention = as_matrix(step, step["encode"].attention).T
    probability = as_matrix(step, step["select"].probability).T
    is_edge = probability > 0
    mean_q = np.mean(1 / (1 + np.exp(step["encode"].attention)))

    def lines(node: int) -> Iterator[Line]:
        yield Line(note="The mean of 1 − σ(attention) over all edges", symbol="q", result=number(mean_q))
        for other in np.flatnonzero(is_edge[node]):
            rate = f"{number(settings.edge_rate, 1)} × (1 − σ({number(attention[node, other])})) / {number(mean_q)}"
            edge = "Self-loop" if other == node else f"Edge to {NAMES[other]}"
            note = f"{edge}: {'selected' if selected[node, other] else 'not selected'}"
            yield line(note, f"p_{{{NAMES[node]}{NAMES[other]}}}", rate, probability[node, other])

    low, high = number(probability[is_edge].min()), number(probability[is_edge].max())
    spread = low if low == high else f"{low} to {high}"
    return Stage(
        name="select",
        title="Select edges",
        text="Each node draws from its edges and its self-loop. DGMAE assumes that a neighbour which pays it little "
        f"attention differs from it, and favours that edge. With probabilities of {spread}, "
        f"the draw selects {selected.sum()} of {is_edge.sum()}.",
        terms=("select",),
        source=step.source("select"),
        pair_marks=(arrows("selected", "selected, with its probability", probability * selected),),
        values=(node_values("d", "edges selected", selected.sum(axis=1), decimals=0),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _high_pass(step: "Step") -> Stage:
    selected, x, target = _selection(step), step.graph.features, step["high-pass"].target
    degrees, weights = selected.sum(axis=1), _normalised(selected)

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        yield Line(
            note="Edges selected; a weight is 1 / √(d × d) of both ends", symbol=f"d_{name}", result=str(degrees[node])
        )
        for other in np.flatnonzero(selected[node]):
            symbol = f"Ŝ_{{{name}{NAMES[other]}}}"
            if degrees[other]:
                yield line("", symbol, f"1 / √({degrees[node]} × {degrees[other]})", weights[node, other])
            else:
                yield Line(
                    note=f"Node {NAMES[other]} selected no edge, so its weight counts as 0", symbol=symbol, result="0"
                )
        others = np.flatnonzero(weights[node])
        if len(others):
            terms = f"{number(x[node], 1)} + {weighted_sum(-weights[node, others], x[others], 1)}".replace("+ −", "− ")
            yield line(f"{name}'s features minus those of {listed(others)}", f"T_{name}", terms, target[node])
        else:
            yield Line(note="Nothing is subtracted", symbol=f"T_{name}", result=number(target[node]))

    before, after = (rows[range(NODES), step.graph.classes].mean() for rows in (x, target))
    return Stage(
        name="high-pass",
        title="High-pass target",
        text="Each node subtracts the features at its selected edges from its own. What it shares with them cancels, "
        f"and what differs stays. On average, the feature of a node's own class goes from {number(before)} to "
        f"{number(after)}.",
        terms=("target", "select"),
        source=step.source("high-pass"),
        pair_marks=(arrows("message", "subtracted, with this weight", -weights),),
        values=(node_values("T", "high-pass target", target),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _compare(step: "Step") -> Stage:
    mask, z_hat, target = step["mask"], step["encode"].z_hat, step["high-pass"].target
    z = with_all_rows(step, step["project"].z)
    errors = CosineErrors(z - z_hat, target, mask.visible)
    loss = step["compare"].discrepancy

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        if node in mask.visible:
            note = "From the unmasked graph's embedding, through an MLP with dropout"
            yield Line(note=note, symbol=f"z_{name}", result=number(z[node]))
            difference = f"{number(z[node])} − {number(z_hat[node])}"
            yield line("Minus the decoder's reconstruction", f"z_{name} − ẑ_{name}", difference, z[node] - z_hat[node])
            yield from errors.lines(node, "Compare that with the target T")
        else:
            yield Line(note=f"{name} is masked, so it does not count in this loss.")
        yield errors.mean_line("Mean over the visible nodes", "L_d", loss)

    return Stage(
        name="compare",
        title="Compare",
        text="A visible node's own embedding predicts features z, and its context predicted ẑ. Their difference should "
        f"point along T, so the embedding must keep what sets the node apart. The mean error is {number(loss)}.",
        terms=("discrepancy",),
        source=step.source("project", "compare"),
        node_marks=(node_mark("masked", "masked", mask.masked),),
        values=(node_values("z − ẑ", "predicted discrepancy", z - z_hat, mask.visible),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _update(step: "Step") -> Stage:
    weight = step.settings.discrepancy_weight
    terms = f"{number(1 - weight, 1)} × {number(step.losses['reconstruction'])}"
    terms += f" + {number(weight, 1)} × {number(step.losses['discrepancy'])}"
    mix = line("(1 − λ) reconstruction + λ discrepancy", "L", terms, step.losses["loss"])
    return update_stage(
        step, f"With λ = {weight:g}, the two losses mix to {mix.result}.", [mix], ["loss"], "mix", "update"
    )
