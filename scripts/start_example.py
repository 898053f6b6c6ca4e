"""Computes the results that the Start page shows."""

from dataclasses import replace

import numpy as np
from scipy.linalg import orthogonal_procrustes

import gssl
from gssl.analysis.probe import logistic_probe
from gssl.analysis.score import Score
from gssl.data.graph import Graph
from gssl.data.matrices import dense, rows_summing_to_one
from gssl.data.splits import load_splits
from gssl.views.start.example import ABLATION_GRAPH, CONTROL, Ablation, Slider, SliderStep

SLIDER_GRAPH = "synthetic:classes=3,features=3,signal=1.2,degree=10"
DRAWN_NODES = 72
SCORED_NODES = 3000  # the drawn graph has too few test nodes for a steady accuracy
HOMOPHILIES = [step / 20 for step in range(20, -1, -1)]
SEEDS = range(5)


class MixedGraph:
    """The same nodes with only same-class edges and with only cross-class edges, and any mixture of the two.

    Drawing each mixture anew would replace every edge at every step of the slider.
    """

    def __init__(self, nodes: int) -> None:
        rng = np.random.default_rng(0)
        self.homophilic = gssl.load(f"{SLIDER_GRAPH},nodes={nodes},homophily=1")
        heterophilic = gssl.load(f"{SLIDER_GRAPH},nodes={nodes},homophily=0")
        self.same_class = rng.permutation(self.homophilic.undirected_edges.T)  # (edges, 2)
        self.cross_class = rng.permutation(heterophilic.undirected_edges.T)  # (edges, 2)

    def same_class_edges(self, homophily: float) -> int:
        return round(homophily * len(self.same_class))

    def neighbour_averages(self, homophily: float) -> np.ndarray:
        """Returns each node's mean of its neighbours' features, (nodes, features), at this edge homophily."""
        kept = self.same_class_edges(homophily)
        graph = replace(self.homophilic, edges=np.vstack([self.same_class[:kept], self.cross_class[kept:]]).T)
        return rows_summing_to_one(dense(graph.adjacency)) @ dense(graph.inputs)


def probe_accuracy(rows: np.ndarray, graph: Graph) -> float:
    """Returns the test accuracy of a linear probe on the rows, as a mean over the graph's default splits."""
    splits = load_splits(graph)
    predictions = logistic_probe(rows, graph.labels, splits, check_cancelled=lambda: None)
    correct = [
        prediction.logits.argmax(axis=1) == graph.labels[split.test]
        for prediction, split in zip(predictions, splits, strict=True)
    ]
    return round(float(np.mean(correct)), 3)


def slider(homophilies: list[float] = HOMOPHILIES) -> Slider:
    """Returns the small graph, its neighbours' averages and the accuracy at each homophily."""
    drawn, scored = MixedGraph(DRAWN_NODES), MixedGraph(SCORED_NODES)
    labels = drawn.homophilic.labels
    features = dense(drawn.homophilic.inputs)
    centre = features.mean(axis=0)
    class_means = np.array([features[labels == label].mean(axis=0) for label in range(3)])
    # The plane through the three class means, turned so that they lie at the top, the lower left and the lower right.
    angles = np.radians([90, 210, 330])
    corners = np.column_stack([np.cos(angles), np.sin(angles), np.zeros(3)])
    plane = orthogonal_procrustes(class_means - centre, corners)[0][:, :2]

    def project(rows: np.ndarray) -> list[tuple[float, float]]:
        return [(x, y) for x, y in ((rows - centre) @ plane).astype(float).round(2).tolist()]

    steps = [
        SliderStep(
            homophily=homophily,
            same_class_edges=drawn.same_class_edges(homophily),
            averages=project(drawn.neighbour_averages(homophily)),
            accuracy=probe_accuracy(scored.neighbour_averages(homophily), scored.homophilic),
        )
        for homophily in homophilies
    ]
    return Slider(
        labels=labels.tolist(),
        class_means=project(class_means),
        same_class=drawn.same_class.tolist(),
        cross_class=drawn.cross_class.tolist(),
        steps=steps,
        own_accuracy=probe_accuracy(dense(scored.homophilic.inputs), scored.homophilic),
        scored_nodes=SCORED_NODES,
    )


def ablation(seeds: range = SEEDS) -> Ablation:
    """Trains DGMAE and its control with each seed, and returns their test accuracies beside the baselines'."""
    full = [gssl.train("dgmae", ABLATION_GRAPH, seed=seed, device="cpu") for seed in seeds]
    control = [gssl.train("dgmae", ABLATION_GRAPH, settings=CONTROL, seed=seed, device="cpu") for seed in seeds]
    return Ablation(
        discrepancy_weight=float(full[0].run.spec.settings["discrepancy_weight"]),
        dgmae=Score.of([result.scores["accuracy"] for result in full], "seeds"),
        control=Score.of([result.scores["accuracy"] for result in control], "seeds"),
        untrained=Score.of([result.baselines["untrained"]["accuracy"] for result in full], "seeds"),
        raw=Score.of([full[0].baselines["raw"]["accuracy"]], "seeds"),
    )
