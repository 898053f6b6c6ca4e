"""These panels show CaliGCL's partitioned similarity and its discriminator. Class labels are used for display only."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor

from gssl.analysis import panels
from gssl.analysis.panels import Panel
from gssl.methods.given import Truth
from gssl.nn.contrastive import PairLabels
from gssl.nn.losses import normalise_rows
from gssl.nn.subgraphs import Subgraph

if TYPE_CHECKING:
    from gssl.methods.caligcl import CaliGCL

SAMPLED_NODES = 200
PAIRS_PER_NODE = 10
SCORES_TITLE = "The discriminator's scores"


@dataclass
class Trace:
    """The panels need these values from the latest training step. Nodes are numbered as in the whole graph."""

    graph: Subgraph  # the whole graph, or the step's sample of it
    training_positives: Tensor | None = None  # (2, count), the pairs that the discriminator was last trained on
    shortlisted: tuple[Tensor, PairLabels] | None = None  # the pool's nodes (2B,), and its pairs' labels

    def record_labels(self, nodes: Tensor, labels: PairLabels) -> dict[str, Tensor]:
        """Keeps a calibrated step's pair labels, and returns the diagnostic curves' values for them."""
        self.shortlisted = nodes, labels
        positive = labels.positive
        return {
            "The discriminator's labels, as shares/counterparts rejected": (~positive[:, 0]).float().mean(),
            "The discriminator's labels, as shares/anchors left out": (~positive.any(dim=1)).float().mean(),
            "Positives gained per anchor/promoted pairs": positive[:, 1:].sum(dim=1).float().mean(),
        }


def all_panels(model: "CaliGCL", truth: Truth) -> list[Panel]:
    """Returns every panel, from two fresh augmented views of a fixed sample of nodes."""
    graph = model.trace.graph
    batch = model.tensor(np.random.default_rng(0).permutation(graph.node_count)[:SAMPLED_NODES])
    h = model.encode(model.augmented_views(graph), batch)  # (2B, d)
    found = _similarity_panels(normalise_rows(model.projector(h)), model.settings.blocks, model.settings.temperature)
    if model.settings.discriminator:
        found += _discriminator_panels(model, truth, h, graph.positions[batch].repeat(2))
    return found


def _block_products(first: Tensor, second: Tensor, blocks: int) -> Tensor:
    """Returns the inner products (pairs, blocks) of corresponding rows, block by block."""
    return (first * second).unflatten(1, (blocks, -1)).sum(dim=2)


def _similarity_panels(z: Tensor, blocks: int, temperature: float) -> list[Panel]:
    scale = blocks / temperature
    z_1, z_2 = z.chunk(2)
    products = {
        "counterparts": _block_products(z_1, z_2, blocks),
        "other pairs": _block_products(z_1, z_2.roll(1, dims=0), blocks),
    }
    points = {name: (a.sum(dim=1), temperature * (a * scale).exp().mean(dim=1).log()) for name, a in products.items()}
    note = "Points lie on the diagonal when all blocks agree, and above it otherwise."
    title = "Partitioned against plain similarity"
    scatter = panels.scatter("points", title, points, note, x_title="Cosine", y_title="τ ln S")
    if blocks == 1:
        return [scatter]

    pair = products["other pairs"][0]
    bars = {"product a": pair, "share of S": (pair * scale).softmax(dim=0)}
    names = [f"block {k + 1}" for k in range(blocks)]
    note = "Two different nodes. A negative product cancels in a cosine, but only adds little to S."
    return [scatter, panels.by_category("bars", "One pair, block by block", names, bars, note)]


def _discriminator_panels(model: "CaliGCL", truth: Truth, h: Tensor, nodes: Tensor) -> list[Panel]:
    """Returns the discriminator's panels for the augmented embeddings `h` (2B, d) of `nodes` (2B,)."""
    trace = model.trace
    if trace.training_positives is None or trace.shortlisted is None:
        note = (
            f"The discriminator starts after epoch {model.calibrated_from}, "
            "provided that some pairs are both linked and nearest neighbours, and some are neither."
        )
        return [panels.scatter("histogram", SCORES_TITLE, {}, note)]

    counterparts, pairs = _sample_pairs(len(nodes) // 2, model.device)
    known, same_class = _compare_classes(truth, nodes[pairs])
    scores = _scores(model, h, nodes, pairs)
    groups = {
        "same class": scores[known & same_class],
        "different class": scores[known & ~same_class],
        "class unknown": scores[~known],
        "counterparts": _scores(model, h, nodes, counterparts),
    }
    note = "Pairs right of the line count as positive."
    marks = {"η": model.settings.threshold}
    histogram = panels.histogram(SCORES_TITLE, groups, (0, 1), note, x_title="Score p", marks=marks)
    if not truth.class_names:
        return [histogram]

    purity = _purity_panel(truth, model.graph.edges.pairs, trace.training_positives, *trace.shortlisted)
    agreement = {
        "clean": _agreement(model, truth, model.embed()[nodes], nodes, pairs),
        "augmented": _agreement(model, truth, h, nodes, pairs),
    }
    measures = ("discriminator", "sign of z·z′", "aligned blocks", "hardness")
    note = (
        "The first two bars are accuracies at telling same-class pairs from the others. "
        "Aligned blocks have a positive product, and hardness is 1 − |p − η|."
    )
    title = "Random pairs, clean and augmented"
    return [histogram, purity, panels.by_category("bars", title, measures, agreement, note)]


def _sample_pairs(batch_size: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Returns pairs (2, count) of a pool's rows across the views: all counterparts, and some of different nodes."""
    counterparts = torch.arange(2 * batch_size, device=device).view(2, -1)
    in_view_1 = counterparts[0].repeat(PAIRS_PER_NODE)
    in_view_2 = counterparts[1].repeat_interleave(PAIRS_PER_NODE)
    different = in_view_1 + batch_size != in_view_2
    return counterparts, torch.stack([in_view_1, in_view_2])[:, different]


def _compare_classes(truth: Truth, pairs: Tensor) -> tuple[np.ndarray, np.ndarray]:
    """Tells for each of the `pairs` (2, count) of nodes whether both have a label, and whether the labels are equal."""
    first, second = truth.labels[pairs.numpy(force=True)]
    return (first >= 0) & (second >= 0), first == second


def _scores(model: "CaliGCL", h: Tensor, nodes: Tensor, pairs: Tensor) -> np.ndarray:
    """Returns the discriminator's score p for each of the `pairs` of rows of `h`."""
    f = model.discriminator.node_features(h, nodes)
    return model.discriminator(f, pairs).sigmoid().numpy(force=True)


def _agreement(model: "CaliGCL", truth: Truth, h: Tensor, nodes: Tensor, pairs: Tensor) -> list[float]:
    """Returns the rebuttal's four measures, averaged over those `pairs` of rows of `h` whose classes are known."""
    known, same_class = _compare_classes(truth, nodes[pairs])
    if not known.any():
        return [np.nan] * 4
    threshold = model.settings.threshold
    scores = _scores(model, h, nodes, pairs)
    first, second = model.projector(h)[pairs]
    products = _block_products(first, second, model.settings.blocks).numpy(force=True)
    discriminator_right = (scores >= threshold) == same_class
    sign_right = (products.sum(axis=1) > 0) == same_class
    hardness = 1 - abs(scores - threshold)
    return [values[known].mean() for values in (discriminator_right, sign_right, products > 0, hardness)]


def _purity_panel(truth: Truth, edges: Tensor, training_positives: Tensor, nodes: Tensor, labels: PairLabels) -> Panel:
    others = nodes[labels.candidates[:, 1:]]  # (2B, m), without the counterparts
    shortlist = torch.stack([nodes[:, None].expand_as(others), others])
    kinds = {
        "edges": edges,
        "training positives": training_positives,
        "shortlist": shortlist.flatten(1),
        "promoted": shortlist[:, labels.positive[:, 1:]],
    }
    shares = {"pairs": [panels.same_class_share(truth.labels, pairs) for pairs in kinds.values()]}
    note = (
        f"The discriminator was trained on {training_positives.shape[1]:,} edges between nearest neighbours. "
        "Under heterophily, most of those join different classes."
    )
    title = "Same-class share of the positive pairs"
    return panels.by_category("bars", title, list(kinds), shares, note, y_title="Same-class share")
