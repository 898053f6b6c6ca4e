"""This explains SIGMA, beginning with the iteration that finds its SimRank scores."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from scipy.special import softmax

from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_mark, node_values, number, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers import _simrank
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.explainers._simrank import most_similar, without_diagonal
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import CLASS_NAMES, NAMES, NODES, SmallGraph

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step


class SIGMA(Explainer):
    title = "SIGMA"
    question = "How does SIGMA find similar nodes beyond a node's neighbours?"
    order = 40
    formula = (
        (
            Term(text="S_{uv} ← ", name="simrank", meaning="SimRank, with S_{uu} = 1"),
            Term(text="c ", name="simrank"),
            Term(
                text="mean_{a ∈ N(u), b ∈ N(v)} S_{ab}", name="neighbours", meaning="over all pairs of their neighbours"
            ),
            Term(text=",  "),
            Term(text="H = MLP(X, A)", name="encode", meaning="class scores, from features and adjacency rows"),
        ),
        (
            Term(text="Z = (1 − α) ", name="aggregate", meaning="the logits, with the self weight α"),
            Term(text="S_k", name="top-k", meaning="each node's k highest SimRank scores"),
            Term(text=" H + α H", name="aggregate"),
            Term(text=",  "),
            Term(text="L = −mean_{labelled} ln softmax(Z)_y", name="loss", meaning="cross-entropy with the class y"),
        ),
    )
    key_setting = KeySetting(
        name="own_share",
        label="Self weight α",
        options=(0.0, 0.2, 0.5, 0.8, 1.0),
        default=0.5,
        help="It is the weight of a node's own class scores. 1 turns the SimRank aggregation off.",
    )
    settings: ClassVar[dict[str, Value]] = {
        "width": 2,
        "dropout": 0,
        "learning_rate": 0.02,
        "top": 3,
        "feature_share": 0.9,
    }
    setup = "The hidden size is 2, without dropout, k = 3 and δ = 0.9. SIGMA is supervised: six nodes have labels."
    control = Control("SIGMA without SimRank", {"own_share": 1})
    # No edge stays within a class, but the nodes of a class share a neighbour.
    graph = SmallGraph.parse("000011112222-AE.BE.CE.DE.EI.FI.GI.HI.AI.AJ.AK.AL.BF.GJ.CK")
    labelled = (1, 2, 5, 6, 9, 10)
    seed = 9
    steps_before = 40  # untrained class scores would mean nothing

    def stages(self, step: "Step") -> list[Stage]:
        iterates = _simrank.Iterates(step)
        loss = number(step.losses["loss"])
        return [
            _simrank.first_iteration_stage(step, iterates),
            _simrank.later_iterations_stage(step, iterates),
            _simrank.top_k_stage(step),
            _encode(step),
            _aggregate(step),
            _loss(step),
            update_stage(step, f"SimRank stays fixed. The loss is {loss}.", [_mean_loss(step)], ["loss"], "update"),
        ]


def _wrong(step: "Step", scores: np.ndarray) -> np.ndarray:
    """Flags the nodes whose highest class score is not that of their class."""
    return scores.argmax(axis=1) != step.graph.classes


def _encode(step: "Step") -> Stage:
    weights, encoded, delta = step.weights_before, step["encode"], step.settings.feature_share
    h_x, h_a = (np.maximum(step.outputs[f"encoder.{layer}"][0], 0) for layer in ("feature_layer", "adjacency_layer"))
    mixed = step.outputs["encoder.dropout"][2]  # the first two calls are on the inputs

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        total = weighted_sum(step.graph.features[node], weights["encoder.feature_layer.weight"])
        total += f" + {number(weights['encoder.feature_layer.bias'])}"
        yield line("Its features times the rows of their weights, plus a bias", "h_x", f"ReLU({total})", h_x[node])
        rows = [
            *weights["encoder.adjacency_layer.weight"][step.graph.neighbours(node)],
            weights["encoder.adjacency_layer.bias"],
        ]
        yield line(
            "One learned row for each neighbour, plus a bias",
            "h_a",
            f"ReLU({' + '.join(map(number, rows))})",
            h_a[node],
        )
        yield line("Mixed by δ", "u", weighted_sum([delta, 1 - delta], [h_x[node], h_a[node]]), mixed[node])
        note = f"Two more layers give the scores of {', '.join(CLASS_NAMES)}"
        yield Line(note=note, symbol=f"H_{name}", result=number(encoded.h[node]))

    wrong = _wrong(step, encoded.h)
    return Stage(
        name="encode",
        title="Class scores",
        text="An MLP scores the three classes from a node's own features and its row of the adjacency matrix, without "
        f"message passing. The highest score is the right class for {NODES - wrong.sum()} of the {NODES} nodes.",
        terms=("encode",),
        source=step.source("encode"),
        node_marks=(node_mark("selected", "highest score is wrong", np.flatnonzero(wrong)),),
        values=(node_values("H", f"scores of {', '.join(CLASS_NAMES)}", encoded.h),),
        arithmetic=for_each_node(lines),
        focus=int(wrong.argmax()),
    )


def _aggregate(step: "Step") -> Stage:
    scores, alpha = step["top-k"].scores.toarray(), step.settings.own_share
    h, z, aggregated = step["encode"].h, step["aggregate"].z, step.outputs["top_k"][0]

    def lines(node: int) -> Iterator[Line]:
        name, kept = NAMES[node], [node, *most_similar(scores, node)]
        total = weighted_sum(scores[node, kept], h[kept])
        yield line(
            f"The class scores of {listed(kept)}, weighted by SimRank", f"(S_k H)_{name}", total, aggregated[node]
        )
        yield line(
            "Mixed with its own by α",
            f"Z_{name}",
            weighted_sum([1 - alpha, alpha], [aggregated[node], h[node]]),
            z[node],
        )

    before, after = _wrong(step, h), _wrong(step, z)
    fixed, broken = np.flatnonzero(before & ~after), np.flatnonzero(~before & after)
    if alpha == 1:
        outcome = "With α = 1 that has no weight, so Z = H."
    elif len(fixed) or len(broken):
        outcome = f"That corrects {listed(fixed) or 'no node'} and misleads {listed(broken) or 'none'}."
    else:
        outcome = "In this step, that neither corrects nor misleads any node."
    return Stage(
        name="aggregate",
        title="Aggregate",
        text="Each node adds the class scores of its most similar nodes to its own, wherever in the graph they lie. "
        f"{outcome}",
        terms=("aggregate", "top-k"),
        source=step.source("aggregate"),
        node_marks=(node_mark("selected", "highest score is wrong", np.flatnonzero(after)),),
        pair_marks=(arrows("message", "class scores, weighted by SimRank", without_diagonal(scores) * (alpha < 1)),),
        values=(node_values("Z", f"logits of {', '.join(CLASS_NAMES)}", z),),
        arithmetic=for_each_node(lines),
        focus=int([*fixed, *broken, scores.sum(axis=1).argmax()][0]),
    )


def _own_probabilities(step: "Step") -> np.ndarray:
    """Returns the probability that each node gives its own class."""
    return softmax(step["aggregate"].z.astype(float), axis=1)[range(NODES), step.graph.classes]


def _mean_loss(step: "Step") -> Line:
    losses = -np.log(_own_probabilities(step)[step["loss"].nodes])
    total = " + ".join(map(number, losses))
    return line("The mean over the labelled nodes", "L", f"({total}) / {len(losses)}", step.losses["loss"])


def _loss(step: "Step") -> Stage:
    z, labelled, own = step["aggregate"].z, step["loss"].nodes, _own_probabilities(step)
    unlabelled = np.setdiff1d(range(NODES), labelled)

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        yield line("Its class probabilities", f"p_{name}", f"softmax({number(z[node])})", softmax(z[node]))
        if node in labelled:
            note = f"Its label is {CLASS_NAMES[step.graph.classes[node]]}"
            yield line(note, f"ℓ_{name}", f"−ln({number(own[node], 3)})", -np.log(own[node]))
        else:
            yield Line(note=f"{name} has no label, so it has no loss of its own.")
        yield _mean_loss(step)

    right = np.count_nonzero(~_wrong(step, z)[unlabelled])
    return Stage(
        name="loss",
        title="Loss",
        text=f"SIGMA is supervised: the loss is the cross-entropy of the {len(labelled)} labelled nodes, here "
        f"{number(step.losses['loss'])}. Of the {len(unlabelled)} others, it classifies {right} correctly so far.",
        terms=("loss",),
        source=step.source("loss"),
        node_marks=(node_mark("labelled", "labelled", labelled),),
        values=(node_values("p_y", "probability of its true class", own),),
        arithmetic=for_each_node(lines),
        focus=int(labelled[own[labelled].argmin()]),
    )
