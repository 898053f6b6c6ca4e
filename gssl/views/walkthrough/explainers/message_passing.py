"""This explains plain message passing: a low-pass filter, a high-pass filter, or none."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from gssl.views.walkthrough.arithmetic import arrows, line, listed, node_mark, node_values, number, weighted_sum
from gssl.views.walkthrough.explainer import Control, Explainer
from gssl.views.walkthrough.explainers._shared import for_each_node, update_stage
from gssl.views.walkthrough.schema import KeySetting, Line, Stage, Term
from gssl.views.walkthrough.state import CLASS_NAMES, NAMES, NODES, State

if TYPE_CHECKING:
    from gssl.methods.base import Method
    from gssl.views.walkthrough.recording import Step

MODELS = {"low-pass": "the low-pass model", "high-pass": "the high-pass model", "none": "the model without edges"}


class MessagePassing(Explainer):
    title = "Message passing"
    question = "What does message passing do to a node's features?"
    order = 0
    formula = (
        (
            Term(text="m = ", name="aggregate", meaning="the mean"),
            Term(text="Â", name="weigh", meaning="the edges and self-loops, each row divided by its sum"),
            Term(text=" x", name="features", meaning="the features"),
            Term(text=",   y = "),
            Term(text="m", name="low-pass", meaning="the low-pass filter"),
            Term(text="  or  "),
            Term(text="x − m", name="high-pass", meaning="the high-pass filter"),
            Term(text="  or  "),
            Term(text="x", name="none", meaning="no message passing"),
        ),
        (
            Term(text="h = y W", name="transform", meaning="the embedding"),
            Term(text=",   "),
            Term(text="p = softmax(h C)", name="classify", meaning="the class probabilities"),
            Term(text=",   "),
            Term(text="L = mean_{labelled} (−ln p_{class})", name="loss", meaning="the cross-entropy loss"),
        ),
    )
    key_setting = KeySetting(
        name="filter",
        label="Filter",
        options=tuple(MODELS),
        default="low-pass",
        help="Low-pass keeps the neighbourhood's mean, high-pass the difference from it, and none ignores the edges.",
    )
    setup = "The model is one fixed filter, a linear map to two dimensions and a classifier. Six nodes are labelled."

    def method_class(self) -> type["Method"]:
        from gssl.views.walkthrough.filter_classifier import FilterClassifier

        return FilterClassifier

    def models(self, state: State) -> list[Control]:
        other = "low-pass" if state.setting == "none" else "none"
        return [Control(MODELS[name], {"filter": name}) for name in (str(state.setting), other)]

    def stages(self, step: "Step") -> list[Stage]:
        return [stage(step) for stage in (_features, _weigh, _aggregate, _filter, _transform, _classify, _update)]


def _class_leads(step: "Step", rows: np.ndarray) -> str:
    """Words how many nodes' largest value is, without a tie, the one of their own class."""
    own = np.eye(len(CLASS_NAMES), dtype=bool)[list(step.graph.classes)]
    leads = rows[own] > np.where(own, -np.inf, rows).max(axis=1) + 1e-6
    return f"A node's largest number is that of its own class at {leads.sum()} of {NODES} nodes."


def _focus(step: "Step") -> int:
    """Returns a node with few enough neighbours for a short sum."""
    return min(range(NODES), key=lambda node: abs(len(step.graph.neighbours(node)) - 2))


def _features(step: "Step") -> Stage:
    graph = step.graph

    def lines(node: int) -> Iterator[Line]:
        note = f"{NAMES[node]} is a {CLASS_NAMES[graph.classes[node]]}"
        yield Line(note=note, symbol=f"x_{NAMES[node]}", result=number(graph.features[node], 1))
        yield Line(note=f"Its neighbours: {listed(graph.neighbours(node)) or 'none'}")

    if graph.homophily is None:
        edges = "There are no edges."
    else:
        within = sum(map(graph.same_class, graph.edges))
        edges = f"Edges within a class: {within} of {len(graph.edges)}, a homophily of {number(graph.homophily)}."
    return Stage(
        name="features",
        title="Features",
        text="Each node has three noisy features. The first is high for circles, the second for squares and the third "
        f"for triangles. {edges}",
        terms=("features",),
        source=step.source("features"),
        values=(node_values("x", "features", graph.features, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _weigh(step: "Step") -> Stage:
    weights = step["weigh"].weights
    across = np.not_equal.outer(step.graph.classes, step.graph.classes)

    def lines(node: int) -> Iterator[Line]:
        degree = len(step.graph.neighbours(node))
        note = f"The weight of each message from {listed(np.flatnonzero(weights[node]))}"
        yield line(note, f"Â_{{{NAMES[node]}j}}", f"1 / ({degree} + 1)", weights[node, node])

    return Stage(
        name="send",
        title="Send messages",
        text="Each node sends its features along its edges and to itself, and weighs all that it receives equally. "
        f"Here {weights[across].sum() / NODES:.0%} of that weight is on messages from other classes.",
        terms=("weigh",),
        source=step.source("weigh"),
        pair_marks=(arrows("message", "message, with its weight", weights),),
        values=(node_values("x", "features", step.graph.features, decimals=1),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _aggregate(step: "Step") -> Stage:
    weights, mean, x = step["weigh"].weights, step["aggregate"].mean, step.graph.features

    def lines(node: int) -> Iterator[Line]:
        senders = np.flatnonzero(weights[node])
        terms = " + ".join(number(row, 1) for row in x[senders])
        yield line(f"The mean over {listed(senders)}", f"m_{NAMES[node]}", f"({terms}) / {len(senders)}", mean[node])

    return Stage(
        name="aggregate",
        title="Aggregate",
        text="Each node takes the mean of its messages. That cancels noise among classmates, and mixes classes "
        f"elsewhere. {_class_leads(step, mean)}",
        terms=("aggregate", "weigh", "features"),
        source=step.source("aggregate"),
        pair_marks=(arrows("message", "message, with its weight", weights),),
        values=(node_values("m", "mean of the messages", mean),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _filter(step: "Step") -> Stage:
    kind, x, mean, y = step.settings.filter, step.graph.features, step["aggregate"].mean, step["filter"].y
    meaning = {
        "low-pass": "The low-pass filter keeps the mean, much as a GCN does, so linked nodes become alike.",
        "high-pass": "The high-pass filter keeps the difference from the mean, so what linked nodes share cancels.",
        "none": "Without message passing, as in an MLP, each node keeps its own features and the edges play no part.",
    }

    def lines(node: int) -> Iterator[Line]:
        symbol = f"y_{NAMES[node]}"
        if kind == "high-pass":
            yield line("Features minus mean", symbol, f"{number(x[node], 1)} − {number(mean[node])}", y[node])
        else:
            yield Line(note="The mean" if kind == "low-pass" else "The features", symbol=symbol, result=number(y[node]))

    return Stage(
        name="filter",
        title="Filter",
        text=f"{meaning[kind]} {_class_leads(step, y)}",
        terms=(kind,),
        source=step.source("filter"),
        values=(node_values("y", "filtered features", y),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _transform(step: "Step") -> Stage:
    y, h, weight = step["filter"].y, step["transform"].h, step.weights_before["linear.weight"]

    def lines(node: int) -> Iterator[Line]:
        yield line("Each number of y times its row of W", f"h_{NAMES[node]}", weighted_sum(y[node], weight), h[node])

    return Stage(
        name="transform",
        title="Transform",
        text="One matrix W maps every node's three numbers to an embedding of two. It cannot tell apart what the "
        f"filter has made equal. Its rows start at random: {', '.join(number(row) for row in weight)}.",
        terms=("transform",),
        source=step.source("transform"),
        values=(node_values("h", "embedding", h),),
        arithmetic=for_each_node(lines),
        focus=_focus(step),
    )


def _own_probability(step: "Step") -> np.ndarray:
    return softmax(step["classify"].logits, axis=1)[range(NODES), step.graph.classes]


def _classify(step: "Step") -> Stage:
    h, logits, labelled = step["transform"].h, step["classify"].logits, step["classify"].labelled
    probabilities, own = softmax(logits, axis=1), _own_probability(step)

    def lines(node: int) -> Iterator[Line]:
        name = NAMES[node]
        terms = weighted_sum(h[node], step.weights_before["classifier.weight"])
        yield line("A score for circle, square and triangle", f"h_{name} C", terms, logits[node])
        yield line("", f"p_{name}", f"softmax({number(logits[node])})", probabilities[node])
        if node in labelled:
            note = f"{name} is labelled as a {CLASS_NAMES[step.graph.classes[node]]}"
            yield line(note, f"L_{name}", f"−ln({number(own[node])})", -np.log(own[node]))
        else:
            yield Line(note=f"{name} is not labelled, so it has no loss.")

    return Stage(
        name="classify",
        title="Classify",
        text="A linear classifier turns each embedding into a probability for each class. Untrained, it gives the "
        f"labelled nodes' true classes {own[labelled].mean():.0%} on average, where guessing gives 33%.",
        terms=("classify",),
        source=step.source("classify"),
        node_marks=(node_mark("labelled", "labelled", labelled),),
        values=(node_values("p", "class probabilities", probabilities),),
        arithmetic=for_each_node(lines),
        focus=int(labelled[0]),
    )


def _update(step: "Step") -> Stage:
    losses = -np.log(_own_probability(step)[step["classify"].labelled])
    terms = f"({' + '.join(map(number, losses))}) / {len(losses)}"
    mean = line("The mean over the labelled nodes", "L", terms, step.losses["loss"])
    return update_stage(step, f"The cross-entropy loss is {mean.result}.", [mean], ["loss"], "update")
