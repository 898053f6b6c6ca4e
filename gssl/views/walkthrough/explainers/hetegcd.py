"""This explains HeteGCD, from the refresh of its distribution prototypes through the step that uses them."""

from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from gssl.errors import GsslError
from gssl.settings import Value
from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_mark, node_values, number, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers._pairs import counted, weighted_pairs
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.schema import KeySetting, Line, NodeMark, Source, Stage, Term
from gssl.views.walkthrough.state import NAMES, NODES, SmallGraph

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step

SLOTS = ("circle", "square", "novel")  # the classes as the method knows them
OF_SLOTS = ", ".join(SLOTS)
VIEW = 1  # the second of the two augmented views is shown


class HeteGCD(Explainer):
    title = "HeteGCD"
    question = "How does HeteGCD discover a class that has no labels?"
    order = 50
    formula = (
        (
            Term(text="ℓ_{ik} = ", name="fuse", meaning="node i's logit for class k"),
            Term(text="cos(z_i, w_k)", name="cosine", meaning="similarity to the feature prototype"),
            Term(text=" + γ ", name="fuse"),
            Term(text="(1 − ½ ‖", name="score", meaning="s, the mean over 1 and 2 hops"),
            Term(text="D_i", name="distribution", meaning="the class distribution around the node"),
            Term(text=" − Π_k‖_1)", name="score"),
            Term(text=",  "),
            Term(text="Q = softmax(ℓ / 0.1)", name="assign", meaning="the soft assignments"),
        ),
        (
            Term(text="z = (1 − g) f(x) + g f′(", name="encode", meaning="two MLPs, mixed by a gate g"),
            Term(text="x − Px", name="difference", meaning="the difference from the neighbours' mean"),
            Term(text=")", name="encode"),
            Term(text=",  "),
            Term(text="L = λ L_{labelled} + (1 − λ) L_{all}", name="loss", meaning="SimGCD's loss"),
        ),
    )
    key_setting = KeySetting(
        name="distribution_weight",
        label="Distribution weight γ",
        options=(0.5, 1.0, 2.0, 4.0, 8.0),
        default=2.0,
        help="It weighs the distribution prototypes against the feature prototypes.",
    )
    settings: ClassVar[dict[str, Value]] = {
        "width": 2,
        "learning_rate": 0.01,
        "scaling": "none",
        "feature_drop": 0.1,
        "edge_drop": 0.2,
    }
    setup = (
        "This is a reconstruction from a summary of the paper. "
        "The embedding has size 2. Only A, B, E and F can have labels, and no triangle has one: that class is novel."
    )
    control = Control("SimGCD", method="simgcd")
    # Each class has its own mix of classes around it.
    graph = SmallGraph.parse("000011112222-AE.AF.BF.BG.CG.CH.DH.DE.EI.FJ.GK.HL.IJ.JK.KL")
    labelled = (0, 1, 4, 5)
    known_classes = 2
    seed = 5
    steps_before = 30  # past the warm-up, and the last of them refreshes the distribution prototypes
    steps_recorded = 2

    def check(self, graph: SmallGraph) -> None:
        if all(graph.classes[node] >= self.known_classes for node in self.labelled):
            raise GsslError(f"HeteGCD needs a label, so make one of {listed(self.labelled)} a circle or a square.")

    def stages(self, step: "Step") -> list[Stage]:
        return [
            _assign(step),
            _distributions(step),
            _prototypes(step),
            _difference(step),
            _encode(step),
            _fuse(step),
            _loss(step),
            _update(step),
        ]


def _labelled(step: "Step") -> NodeMark:
    return node_mark("labelled", "labelled", step["loss"].nodes)


def _excerpt(function: str, first: str, last: str) -> tuple[Source]:
    """Returns a function of `gssl.nn.heterophily` from the line that starts with `first` to the one with `last`."""
    from gssl.nn import heterophily
    from gssl.views.walkthrough.recording import source_of

    source = source_of(attrgetter(function)(heterophily))
    lines = [text.strip() for text in source.text.splitlines()]
    start, end = ([text.startswith(words) for text in lines].index(True) for words in (first, last))
    return (Source(file=source.file, first_line=source.first_line + start, text="\n".join(lines[start : end + 1])),)


def _row_means(linked: np.ndarray) -> np.ndarray:
    """Returns the matrix that averages over the nodes that each row flags."""
    return linked / np.maximum(linked.sum(axis=1, keepdims=True), 1)


def _hops(step: "Step") -> list[np.ndarray]:
    """Returns the matrices that average over the nodes 1 hop and 2 hops away."""
    matrices = np.zeros((2, NODES, NODES))
    for matrix, (rows, columns) in zip(matrices, step["prototypes"].hops, strict=True):
        matrix[rows, columns] = 1
    return [_row_means(matrix) for matrix in matrices]


def _mean(rows: np.ndarray, decimals: int = 2) -> str:
    return f"({' + '.join(number(row, decimals) for row in rows)}) / {len(rows)}"


def _assign(step: "Step") -> Stage:
    recorded, labelled = step["assign"], step["loss"].nodes
    q = recorded.assignments

    def lines(node: int) -> Iterator[Line]:
        symbol = f"Q_{NAMES[node]}"
        if node in labelled:
            yield Line(note=f"Its label is {SLOTS[step.graph.classes[node]]}", symbol=symbol, result=number(q[node]))
        else:
            expression = f"softmax({number(recorded.logits[node], 3)} / 0.1)"
            yield line(f"Its logits so far for {OF_SLOTS}, sharpened", symbol, expression, q[node])

    novel = np.flatnonzero(q.argmax(axis=1) == SLOTS.index("novel"))
    return Stage(
        name="assign",
        title="Assign",
        text=f"With labels on only {counted(len(labelled), 'node')}, every fifth step gives the others soft "
        "assignments from the model itself. It has a third prototype for the novel class, and puts "
        f"{listed(novel) or 'no node'} there.",
        terms=("assign",),
        source=step.source("assign"),
        node_marks=(_labelled(step),),
        values=(node_values("Q", f"probabilities of {OF_SLOTS}", q, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int(q.max(axis=1).argmin()),
    )


def _distributions(step: "Step") -> Stage:
    q, hops = step["assign"].assignments, _hops(step)
    one_hop = hops[0] @ q

    def lines(node: int) -> Iterator[Line]:
        for distance, hop in enumerate(hops, start=1):
            others, away = np.flatnonzero(hop[node]), f"{counted(distance, 'hop')} away"
            if len(others):
                note = f"The mean Q of {listed(others)}, {away}"
                yield line(note, f"D^{distance}_{NAMES[node]}", _mean(q[others]), hop[node] @ q)
            else:
                yield Line(note=f"No node lies {away}.")

    linked = np.flatnonzero(hops[0].any(axis=1))
    text = "Each node averages Q over its neighbours, and separately over the nodes two hops away. "
    if len(linked):
        own = one_hop[linked, q[linked].argmax(axis=1)].mean()
        text += f"On average {own:.0%} of a node's neighbourhood is assigned to the node's class, but what counts is "
        text += "that a class has a typical mix."
    else:
        text += "Without edges there is nothing to average."
    return Stage(
        name="distributions",
        title="Neighbourhoods",
        text=text,
        terms=("distribution",),
        source=_excerpt("distribution_scores", "distributions =", "distributions ="),
        pair_marks=(arrows("message", "Q, with its weight in the mean", hops[0]),),
        values=(node_values("D^1", f"neighbours' shares of {OF_SLOTS}", one_hop, linked, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int(np.count_nonzero(hops[0], axis=1).argmax()),
    )


def _prototypes(step: "Step") -> Stage:
    q, hops, recorded = step["assign"].assignments, _hops(step), step["prototypes"]
    scores = recorded.scores

    def lines(node: int) -> Iterator[Line]:
        best, matches = scores[node].argmax(), []
        for distance, (hop, prototypes) in enumerate(zip(hops, recorded.prototypes, strict=True), start=1):
            if hop[node].any() and prototypes[best].sum() > 0.5:  # a class without members has no prototype
                distribution = hop[node] @ q
                matches.append(1 - abs(distribution - prototypes[best]).sum() / 2)
                expression = f"1 − sum(abs({number(distribution)} − {number(prototypes[best])})) / 2"
                note = f"Its D against the prototype Π of {SLOTS[best]}, at {counted(distance, 'hop')}"
                yield line(note, "", expression, matches[-1])
        if matches:
            yield line(
                "The mean over the hops",
                f"s_{{{NAMES[node]}, {SLOTS[best]}}}",
                _mean(np.array(matches)),
                scores[node, best],
            )
        yield Line(note=f"The scores of {OF_SLOTS}", symbol=f"s_{NAMES[node]}", result=number(scores[node]))

    ordered = np.sort(scores, axis=1)
    decided = ordered[:, -1] - ordered[:, -2] >= 0.01
    right = decided & (scores.argmax(axis=1) == step.graph.classes)
    return Stage(
        name="prototypes",
        title="Prototypes",
        text="A class's distribution prototype Π is the mean D of its nodes, weighted by Q. The score s says how well "
        f"a node's own D matches it. By s alone, {right.sum()} of the {NODES} nodes would get their true class.",
        terms=("score", "distribution"),
        source=_excerpt("distribution_scores", "class_sizes =", "similarity ="),
        node_marks=(node_mark("selected", "s does not favour its true class", np.flatnonzero(~right)),),
        values=(node_values("s", f"scores of {OF_SLOTS}", scores, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int(np.argmax(right * (ordered[:, -1] - ordered[:, -2]))),
    )


def _difference(step: "Step") -> Stage:
    x, _, kept = step["augment"].views[VIEW]
    edges = np.array(step.graph.edges, dtype=int).reshape(-1, 2)
    linked = np.zeros((NODES, NODES))
    linked[tuple(edges[kept].T)] = 1
    means = _row_means(linked + linked.T)
    difference = x - means @ x

    def lines(node: int) -> Iterator[Line]:
        others, symbol = np.flatnonzero(means[node]), f"r_{NAMES[node]}"
        if len(others):
            expression = f"{number(x[node], 1)} − {_mean(x[others], 1)}"
            yield line(f"Its features minus the mean of {listed(others)}", symbol, expression, difference[node])
        else:
            yield Line(note="It has no neighbour in this view, so r = x", symbol=symbol, result=number(x[node]))

    masked = np.count_nonzero(~x.any(axis=0))
    lengths = np.linalg.norm(difference, axis=1)
    return Stage(
        name="difference",
        title="Difference",
        text=f"The step draws two augmented views; this one drops {counted(np.count_nonzero(~kept), 'edge')} and "
        f"masks {counted(masked, 'feature')}. Each node subtracts its neighbours' mean. The more they "
        f"differ from it, the more is left: here a length of {number(lengths.mean())} on average.",
        terms=("difference",),
        source=_excerpt("DifferenceLinear.forward", "xw =", "return"),
        pair_marks=(
            weighted_pairs("dropped", "dropped", edges[~kept]),
            arrows("message", "subtracted, with this weight", -means),
        ),
        values=(node_values("r", "difference from the neighbours' mean", difference, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int(np.count_nonzero(means, axis=1).argmax()),
    )


def _encode(step: "Step") -> Stage:
    encoded, gate_logits = step["encode"], step.outputs["encoder.gate"][VIEW][:, 0]
    g = encoded.g[:, 0]

    def lines(node: int) -> Iterator[Line]:
        a, b = encoded.a[node], encoded.b[node]
        yield Line(note="The feature stream", symbol="f(x)", result=number(a))
        yield Line(note="The difference stream", symbol="f′(r)", result=number(b))
        yield line("The gate, from a linear layer on both", "g", f"σ({number(gate_logits[node])})", g[node])
        yield line("", f"z_{NAMES[node]}", weighted_sum([1 - g[node], g[node]], [a, b]), encoded.z[node])

    return Stage(
        name="encode",
        title="Encode",
        text="One MLP encodes a node's own features and another its difference, so nothing is averaged into the node. "
        f"A gate mixes them for each node: the difference gets a weight from {number(g.min())} to {number(g.max())}.",
        terms=("encode", "difference"),
        source=step.source("encode"),
        values=(node_values("z", "embedding", encoded.z), node_values("g", "gate", g)),
        arithmetic=for_each_node(lines),
        focus=int(abs(g - 0.5).argmin()),
    )


def _fuse(step: "Step") -> Stage:
    cosines, logits = step["fuse"].cosines[VIEW], step["fuse"].logits[VIEW]
    z, prototypes = step["encode"].z, step.weights_before["prototypes"]
    gamma, scores = float(step["update"].gamma), step["prototypes"].scores

    def lines(node: int) -> Iterator[Line]:
        for slot, name in enumerate(SLOTS):
            expression = f"cos({number(z[node])}, {number(prototypes[slot])})"
            yield line(f"Its embedding and the feature prototype of {name}", "", expression, cosines[node, slot])
        total = f"{number(cosines[node])} + {number(gamma)} × {number(scores[node])}"
        yield line("Plus its scores s, at their current weight", f"ℓ_{NAMES[node]}", total, logits[node])

    before, after = (table.argmax(axis=1) != step.graph.classes for table in (cosines, logits))
    fixed, broken = np.flatnonzero(before & ~after), np.flatnonzero(~before & after)
    if len(fixed) or len(broken):
        outcome = f"In this view, s corrects {listed(fixed) or 'no node'} and misleads {listed(broken) or 'none'}."
    else:
        outcome = "In this view, s neither corrects nor misleads any node."
    return Stage(
        name="fuse",
        title="Fuse",
        text="A node's logits add its cosine with each feature prototype and its scores s. The weight of s has risen "
        f"to {number(gamma)}, on its way to γ = {step.settings.distribution_weight:g}. {outcome}",
        terms=("fuse", "cosine"),
        source=step.source("fuse"),
        node_marks=(node_mark("selected", "highest logit is wrong", np.flatnonzero(after)),),
        values=(node_values("ℓ", f"logits of {OF_SLOTS}", logits, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int([*fixed, *broken, NODES - 1][0]),
    )


def _term(step: "Step", name: str) -> float:
    return step.losses[f"The five loss terms/{name}"]


def _loss(step: "Step") -> Stage:
    recorded, logits = step["loss"], step["fuse"].logits[VIEW]
    log_p, teacher = recorded.log_p[VIEW].T, recorded.q[1 - VIEW].T
    distillation = -(teacher * log_p).sum(axis=1)

    def lines(node: int) -> Iterator[Line]:
        yield line("The student, in this view", "ln p", f"ln(softmax({number(logits[node], 3)} / 0.1))", log_p[node])
        yield Line(note="The teacher: the other view, sharpened more", symbol="q", result=number(teacher[node]))
        yield line("Self-distillation", "", f"−{number(teacher[node], 3)} · {number(log_p[node])}", distillation[node])
        if node in recorded.nodes:
            label = step.graph.classes[node]
            yield Line(note=f"Cross-entropy: −ln p of its label, {SLOTS[label]}", result=number(-log_p[node, label]))

    disagreeing = np.flatnonzero(teacher.argmax(axis=1) != log_p.argmax(axis=1))
    return Stage(
        name="loss",
        title="Loss",
        text="Labels train the known classes. For the novel one, each view predicts the other's sharpened "
        "probabilities (self-distillation), and a regulariser keeps all classes in use. The views disagree on "
        f"{counted(len(disagreeing), 'node')}.",
        terms=("loss",),
        source=step.source("loss"),
        node_marks=(_labelled(step), node_mark("selected", "the views disagree", disagreeing)),
        values=(node_values("p", f"probabilities of {OF_SLOTS}", np.exp(log_p), decimals=1),),
        arithmetic=for_each_node(lines),
        focus=int(distillation.argmax()),
    )


def _update(step: "Step") -> Stage:
    parts = {
        "L_{labelled}": ("cross-entropy", "supervised contrastive"),
        "L_{all}": ("self-distillation", "mean-entropy regulariser", "contrastive"),
    }
    lines, totals = [], []
    for symbol, names in parts.items():
        terms = [_term(step, name) for name in names]
        totals.append(sum(terms))
        lines.append(line(" + ".join(names).capitalize(), symbol, " + ".join(map(number, terms)), totals[-1]))
    weight, loss = step.settings.supervised_weight, step.losses["loss"]
    lines.append(line("", "L", weighted_sum([weight, 1 - weight], totals), loss))
    return update_stage(step, f"With two contrastive terms, the loss is {number(loss)}.", lines, ["loss"], "update")
