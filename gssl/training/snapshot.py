"""A snapshot records an embedding at one epoch, on a sample of the graph that all its runs share."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from gssl.analysis.pairs import Sample, Similarities, similarities
from gssl.analysis.panels import Panel
from gssl.analysis.projection import aligned, principal_components
from gssl.data.graph import Graph
from gssl.data.matrices import unit_rows
from gssl.store.entry import Entry
from gssl.store.files import Matrix


@dataclass(frozen=True)
class Snapshot:
    """What is recorded of an embedding at one epoch: its PCA, its pair similarities and the method's diagnostics."""

    KEYS: ClassVar = ("epoch", "points", "explained", "counts", "means", "panels")  # in its file

    epoch: int
    points: np.ndarray  # (shown nodes, 2) PCA of the unit-length rows
    explained_variance: float  # the share that the two axes hold
    similarities: Similarities
    panels_json: bytes  # parsed only by the page that shows the panels

    @classmethod
    def take(
        cls,
        rows: Matrix,
        sample: Sample,
        labels: np.ndarray,
        epoch: int = 0,
        previous: "Snapshot | None" = None,
        panels: Sequence[Panel] = (),
    ) -> Self:
        """Takes a snapshot from the embedding's `rows` and the `labels` of `sample.nodes`.

        The PCA is rotated to match the `previous` snapshot, so that points do not jump between epochs.
        """
        coordinates, shares = principal_components(unit_rows(rows[sample.shown]), 2)
        return cls(
            epoch=epoch,
            points=aligned(coordinates, previous.points if previous else None),
            explained_variance=float(shares.sum()),
            similarities=similarities(rows, sample, labels),
            panels_json=json.dumps([panel.model_dump() for panel in panels]).encode(),
        )

    @cached_property
    def panels(self) -> list[Panel]:
        """The diagnostics of the task and the method."""
        return [Panel(**panel) for panel in json.loads(self.panels_json)]

    def to_arrays(self) -> dict[str, Matrix]:
        return {
            "epoch": np.array(self.epoch),
            "points": self.points,
            "explained": np.array(self.explained_variance),
            "counts": self.similarities.counts,
            "means": self.similarities.means,
            "panels": np.frombuffer(self.panels_json, np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        return cls(
            epoch=int(arrays["epoch"]),
            points=arrays["points"],
            explained_variance=float(arrays["explained"]),
            similarities=Similarities(arrays["counts"], arrays["means"]),
            panels_json=arrays["panels"].tobytes(),
        )


@dataclass(frozen=True)
class GraphSample(Sample):
    """A graph's fixed sample, with its nodes' ids and classes and a snapshot of the raw features.

    Each run keeps a copy, so that it opens without its graph.
    """

    FILE: ClassVar = "backdrop"  # fixed by the store's format

    node_ids: np.ndarray  # of the shown nodes
    labels: np.ndarray  # of the shown nodes
    class_names: tuple[str, ...]
    raw: Snapshot

    @classmethod
    def of(cls, graph: Graph, sample: Sample) -> Self:
        shown = sample.nodes[sample.shown]
        return cls(
            **vars(sample),
            node_ids=graph.node_ids[shown],
            labels=graph.labels[shown],
            class_names=graph.class_names,
            raw=Snapshot.take(graph.inputs[sample.nodes], sample, graph.labels[sample.nodes]),
        )

    @property
    def shown_nodes(self) -> np.ndarray:
        """The positions in the graph of the nodes that projections show, in ascending order."""
        return self.nodes[self.shown]

    def write(self, entry: Entry) -> None:
        arrays = {name: np.asarray(value) for name, value in vars(self).items() if name != "raw"}
        arrays["class_names"] = np.array(self.class_names, dtype=str)
        entry.write_arrays(self.FILE, arrays | self.raw.to_arrays())

    @classmethod
    def read(cls, entry: Entry) -> Self:
        arrays = entry.read_arrays(cls.FILE)
        return cls(
            **{name: arrays[name] for name in ("nodes", "shown", "linked", "random", "node_ids", "labels")},
            class_names=tuple(arrays["class_names"].tolist()),
            raw=Snapshot.from_arrays(arrays),
        )
