"""These are SIGMA's stages before training: SimRank's iteration, and each node's top k."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from gssl.analysis.simrank import simrank_iteration
from gssl.views.walkthrough.arithmetic import arrows, line, listed, number
from gssl.views.walkthrough.explainers._pairs import counted, pair_name, weighted_pairs
from gssl.views.walkthrough.explainers._shared import for_each_node
from gssl.views.walkthrough.schema import Line, PairMark, Stage
from gssl.views.walkthrough.state import CLASS_NAMES, NAMES, NODES

if TYPE_CHECKING:
    from gssl.views.walkthrough.recording import Step

ITERATIONS = 10
SHOWN_PAIRS = 2  # for each node
CLEAR_GAP = 0.1  # between two shares; on the complete graph, breaking ties alone gives 0.06


class Iterates:
    """Holds SimRank's matrix before and after each iteration, and the source that computed them."""

    def __init__(self, step: "Step") -> None:
        from gssl.views.walkthrough.recording import source_of

        iteration = simrank_iteration(step.method.given.graph.adjacency, step.settings.decay, NODES)
        matrices = [sparse.eye_array(NODES, dtype=np.float32, format="csr")]
        for _ in range(ITERATIONS):
            matrices.append(iteration(matrices[-1]))
        self.scores = [matrix.toarray() for matrix in matrices]
        self.source = (source_of(iteration),)


def without_diagonal(scores: np.ndarray) -> np.ndarray:
    return scores - np.diag(scores.diagonal())


def most_similar(scores: np.ndarray, node: int) -> list[int]:
    """Returns the other nodes whose score with this one is not 0, from the highest down."""
    row = without_diagonal(scores)[node].round(6)
    return [int(other) for other in np.argsort(-row, kind="stable") if row[other] > 0]


def _similar_pairs(scores: np.ndarray, when: str) -> PairMark:
    """Marks only each node's highest scores, since all pairs would cover the graph."""
    pairs = [(node, other) for node in range(NODES) for other in most_similar(scores, node)[:SHOWN_PAIRS]]
    return weighted_pairs("similar", f"each node's two highest scores {when}", pairs, [scores[pair] for pair in pairs])


def _within_class_share(step: "Step", weights: np.ndarray) -> float:
    """Returns the share of the weight between different nodes that joins nodes of one class."""
    classes = np.array(step.graph.classes)
    between_nodes = without_diagonal(weights)
    return float(between_nodes[classes[:, None] == classes].sum() / between_nodes.sum())


def first_iteration_stage(step: "Step", iterates: Iterates) -> Stage:
    graph, scores = step.graph, iterates.scores[1]

    def lines(node: int) -> Iterator[Line]:
        own = graph.neighbours(node)
        similar = most_similar(scores, node)
        for other in similar[:SHOWN_PAIRS]:
            theirs = graph.neighbours(other)
            shared = sorted(set(own) & set(theirs))
            note = f"{NAMES[node]} has {counted(len(own), 'neighbour')} and {NAMES[other]} has {len(theirs)}. They "
            note += f"share {listed(shared)}"
            expression = f"{step.settings.decay:g} × {len(shared)} / ({len(own)} × {len(theirs)})"
            yield line(note, f"S_{{{pair_name((node, other))}}}", expression, scores[node, other])
        if not similar:
            yield Line(note=f"{NAMES[node]} shares no neighbour with another node, so its scores stay 0.")

    pairs = np.count_nonzero(np.triu(scores, 1))
    focus, partner = np.unravel_index(without_diagonal(scores).argmax(), scores.shape)
    text = "Two nodes are similar when their neighbours are. At first a node is similar only to itself, so the first "
    text += f"iteration finds shared neighbours: {counted(pairs, 'pair')}"
    text += f", led by {NAMES[focus]} and {NAMES[partner]} at {number(scores[focus, partner])}." if pairs else " here."
    return Stage(
        name="simrank",
        title="SimRank",
        text=text,
        terms=("simrank", "neighbours"),
        source=iterates.source,
        pair_marks=(_similar_pairs(scores, "after one iteration"),),
        arithmetic=for_each_node(lines),
        focus=int(focus),
    )


def later_iterations_stage(step: "Step", iterates: Iterates) -> Stage:
    graph = step.graph
    first, second, last = iterates.scores[1], iterates.scores[2], iterates.scores[-1]

    def lines(node: int) -> Iterator[Line]:
        own = graph.neighbours(node)
        similar = most_similar(last, node)
        for other in similar[:SHOWN_PAIRS]:
            theirs = graph.neighbours(other)
            terms = first[np.ix_(own, theirs)]
            # Where a term for every pair would not fit, each of the node's neighbours gets one.
            total = " + ".join(map(number, terms.ravel() if terms.size <= 9 else terms.sum(axis=1)))
            note = f"Iteration 2 averages S from its neighbours ({listed(own)}) to {NAMES[other]}'s ({listed(theirs)})"
            symbol = f"S_{{{pair_name((node, other))}}}"
            yield line(note, symbol, f"{step.settings.decay:g} × ({total}) / {terms.size}", second[node, other])
            course = " → ".join(number(iterates.scores[index][node, other]) for index in (1, 2, 3, ITERATIONS))
            yield Line(note=f"After iterations 1, 2, 3 and {ITERATIONS}: {course}")
        if not similar:
            yield Line(note=f"No walk from another node ever meets one from {NAMES[node]}, so its scores stay 0.")

    text = (
        f"Each further iteration spreads similarity one hop, damped by c = {step.settings.decay:g}, until it settles. "
    )
    if without_diagonal(last).any():
        text += f"Then {_within_class_share(step, last):.0%} of the similarity between nodes lies within a class, "
        text += f"against {graph.homophily:.0%} of the edges."
    else:
        text += "Here there is none to spread."
    return Stage(
        name="iterate",
        title="Iterate",
        text=text,
        terms=("simrank", "neighbours"),
        source=iterates.source,
        pair_marks=(_similar_pairs(last, f"after {ITERATIONS} iterations"),),
        arithmetic=for_each_node(lines),
        focus=int(without_diagonal(last).max(axis=1).argmax()),
    )


def top_k_stage(step: "Step") -> Stage:
    graph, scores = step.graph, step["top-k"].scores.toarray()

    def lines(node: int) -> Iterator[Line]:
        for other in [node, *most_similar(scores, node)]:
            relation = "a neighbour" if other in graph.neighbours(node) else "not a neighbour"
            note = (
                "Itself"
                if other == node
                else f"{NAMES[other]} is a {CLASS_NAMES[graph.classes[other]]}, and {relation}"
            )
            yield Line(note=note, symbol=f"S_{{{pair_name((node, other))}}}", result=number(scores[node, other]))

    text = f"Each node keeps its k = {step.settings.top} highest scores, its own 1 included. This is done once, before "
    text += "training. "
    if without_diagonal(scores).any():
        share = _within_class_share(step, scores)
        verdict = "a better" if share > (graph.homophily or 0) + CLEAR_GAP else "not clearly a better"
        text += f"Of the weight on other nodes, {share:.0%} is within a class, so SimRank is {verdict} guide than the "
        text += "edges here."
    else:
        text += "Here no node has another to keep."
    return Stage(
        name="top-k",
        title="Top k",
        text=text,
        terms=("top-k",),
        source=step.source("top-k"),
        pair_marks=(arrows("similar", "kept by the node it points to", without_diagonal(scores)),),
        arithmetic=for_each_node(lines),
        focus=int(scores.sum(axis=1).argmax()),
    )
