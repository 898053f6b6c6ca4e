"""SimRank queries, cached."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from gssl.analysis import simrank
from gssl.analysis.all_pairs import HOST, Device
from gssl.data.stored import GraphRef
from gssl.jobs.array_job import ArrayJob
from gssl.jobs.job import Job, Progress, Watcher
from gssl.settings import Setting
from gssl.store.files import Matrix

DECAY = Setting(
    name="decay",
    kind="number",
    default=simrank.DEFAULT_DECAY,
    minimum=0.01,
    maximum=simrank.MAX_DECAY,
    help="How much similarity counts one step further out. Higher values look further.",
)
TOP = Setting(name="top", kind="integer", default=10, minimum=1, help="How many similar nodes to list.")
WORTH_A_GPU = 500_000_000  # nodes x edges; below it, the CPU is done in about the time that torch takes to load


def torch_device(name: str) -> Device:
    import torch

    from gssl.nn.kernels.sparse import Pattern

    device = torch.device(name)

    def place(matrix: Matrix) -> torch.Tensor:
        if isinstance(matrix, np.ndarray):
            return torch.tensor(matrix, device=device)
        return Pattern.of(matrix, device).matrix(place(matrix.data)).to_sparse_csr()

    return Device(place, lambda tensor: tensor.numpy(force=True))


class SimRankDiagonal(ArrayJob[np.ndarray]):
    gives: ClassVar = np.ndarray
    activity: ClassVar[str] = "Computing SimRank for all pairs"
    graph: GraphRef
    decay: float

    def compute(self, report: Watcher) -> np.ndarray:
        from gssl.runs.devices import choose_device

        adjacency = self.graph.open().adjacency
        if self.graph.nodes > simrank.EXACT_UP_TO:  # for all rows at once, so every node matters alike
            return simrank.sampled_diagonal(adjacency, self.decay, np.ones(self.graph.nodes))
        name = choose_device("auto", Job.get) if self.graph.nodes * self.graph.edges >= WORTH_A_GPU else "cpu"
        solve = partial(
            simrank.exact_diagonal,
            adjacency,
            self.decay,
            lambda done: report(Progress(message=self.activity, fraction=done)),
        )
        if name == "cpu":
            return solve(HOST)
        from gssl.training.device import using

        with using(name):
            return solve(torch_device(name))


def exact_diagonal(graph: GraphRef, decay: float, report: Watcher) -> np.ndarray | None:
    """None on a large graph, where each query estimates just the entries that it needs."""
    return SimRankDiagonal(graph=graph, decay=decay).get(report) if graph.nodes <= simrank.EXACT_UP_TO else None


@dataclass(frozen=True)
class Similar:
    """The nodes most like one node, best first."""

    nodes: np.ndarray
    scores: np.ndarray
    hops: np.ndarray


class SimilarNodes(ArrayJob[Similar]):
    gives: ClassVar = Similar
    activity: ClassVar[str] = "Finding similar nodes"
    graph: GraphRef
    node: int
    decay: float
    top: int

    def compute(self, report: Watcher) -> Similar:
        from gssl.analysis.neighbourhood import hop_distances

        graph, diagonal = self.graph.open(), exact_diagonal(self.graph, self.decay, report)
        (scores,) = simrank.similarity_rows(graph.adjacency, np.array([self.node]), self.decay, diagonal)
        best = simrank.best_others(scores, self.node, self.top)
        return Similar(best, scores[best], hop_distances(graph, self.node, best))
