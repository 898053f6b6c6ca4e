"""Cur-MGAE's curves and panels show the curriculum's pace, the current mask, and which edges are hard."""

from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from gssl.analysis import panels
from gssl.analysis.neighbourhood import connected_edge_layout
from gssl.data.graph import Graph
from gssl.methods.given import Truth
from gssl.nn.curriculum import MASKED_AS_EASY, MASKED_AT_RANDOM, VISIBLE, easiest_first, pace_threshold
from gssl.nn.subgraphs import Subgraph

if TYPE_CHECKING:
    from gssl.methods.cur_mgae import CurMGAE

ROLE_NAMES = {VISIBLE: "visible", MASKED_AS_EASY: "masked as easy", MASKED_AT_RANDOM: "masked at random"}


def pace_curves(roles: Tensor, admitted: Tensor, floor: int, cap: int, threshold: float) -> dict[str, Tensor]:
    """Returns one step's points on the curves of the mask's size, its limits and the threshold λ."""
    counts = {
        "admitted": admitted,
        "masked": (roles != VISIBLE).sum(),
        "masked as easy": (roles == MASKED_AS_EASY).sum(),
        "floor": roles.new_full((), floor),
        "cap": roles.new_full((), cap),
    }
    points = {name: count / len(roles) for name, count in counts.items()}
    points["λ"] = torch.full((), threshold, device=roles.device)
    return {f"The pace, in shares of all edges/{name}": value for name, value in points.items()}


class CurriculumMonitor(nn.Module):
    """Draws the panels. It is a module so that a checkpoint restores the epoch that they belong to."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.latest_epoch = -1  # before the first step
        self.epoch: Tensor = nn.Buffer(torch.full((), self.latest_epoch, device=device))
        self._layout: tuple[Subgraph, np.ndarray, np.ndarray] | None = None

    def record(self, epoch: int) -> None:
        """Notes that a step has run."""
        self.latest_epoch = epoch
        self.epoch.fill_(epoch)

    def draw(self, model: "CurMGAE", truth: Truth) -> list[panels.Panel]:
        """Returns the mask and, once the curriculum has begun, the edges' difficulty."""
        settings = model.settings
        epoch = int(self.epoch)
        if model.sampled and epoch != self.latest_epoch:  # the checkpoint's subgraph is gone
            return []
        result = [self._mask_panel(model)]
        if settings.curriculum and settings.pace and epoch >= 0:
            threshold = pace_threshold(epoch, settings.epochs, settings.pace)
            result.append(_difficulty_panel(model.residuals, threshold / settings.difficulty_weight))
            if truth.class_names:
                result.append(_homophily_panel(model, truth.labels))
        return result

    def _mask_panel(self, model: "CurMGAE") -> panels.Panel:
        subgraph = model.subgraph
        if self._layout is None or self._layout[0] is not subgraph:
            graph = model.given.graph
            if subgraph is not model.whole:
                graph = Graph.build("", subgraph.node_count, subgraph.edges.pairs.numpy(force=True))
            self._layout = subgraph, *connected_edge_layout(graph)
        _, drawn_edges, segments = self._layout
        roles = model.roles.numpy(force=True)[drawn_edges]
        groups = {name: segments[roles == role].reshape(-1, 2).T for role, name in ROLE_NAMES.items()}
        return panels.scatter("segments", "This epoch's mask", groups, "A small connected subgraph.")


def _difficulty_panel(residuals: Tensor, cutoff: float) -> panels.Panel:
    return panels.histogram(
        "How hard each edge is",
        {"edges": residuals},
        (0, 1),
        "Edges left of the line gain selection score, and those right of it lose some.",
        x_title="Residual (1 − p)²",
        marks={"λ / β": min(cutoff, 1)},
    )


def _homophily_panel(model: "CurMGAE", labels: np.ndarray) -> panels.Panel:
    order = easiest_first(model.scores, model.residuals)
    edges = model.subgraph.positions[model.subgraph.edges.pairs[:, order]]  # in the whole graph's numbering
    groups = [*edges.tensor_split(4, dim=1), edges]
    return panels.by_category(
        "bars",
        "Are cross-class edges the hard ones?",
        ("easiest", "second", "third", "hardest", "all edges"),
        {"edges": [panels.same_class_share(labels, group) for group in groups]},
        "Edge homophily in each quarter of the edges, by difficulty. Falling bars mean yes.",
        y_title="Same-class share",
    )
