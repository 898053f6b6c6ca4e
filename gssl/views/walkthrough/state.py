"""The walkthrough's state is a method, a small graph and one setting. It is immutable and fits in a URL."""

import re
from collections.abc import Iterable
from itertools import combinations
from typing import Self

import numpy as np

from gssl.errors import GsslError
from gssl.settings import Record, Value
from gssl.views.walkthrough.schema import DrawnGraph

NAMES = "ABCDEFGHIJKL"
NODES = len(NAMES)
CLASS_NAMES = ("circle", "square", "triangle")
PAIRS = tuple(combinations(range(NODES), 2))
Edge = tuple[int, int]

# A node's features are its own noise, plus SIGNAL in the feature of its class.
SIGNAL = 0.6
NOISE = np.array([
    [0.3, 0.1, 0.0], [0.1, 0.3, 0.1], [0.2, 0.0, 0.3], [0.4, 0.2, 0.2],
    [0.0, 0.3, 0.1], [0.1, 0.1, 0.3], [0.3, 0.2, 0.0], [0.2, 0.4, 0.2],
    [0.1, 0.0, 0.3], [0.3, 0.1, 0.1], [0.0, 0.3, 0.2], [0.2, 0.2, 0.4],
])  # fmt: skip


def _edges(text: str) -> tuple[Edge, ...]:
    return tuple((NAMES.index(pair[0]), NAMES.index(pair[1])) for pair in text.split())


# Rewiring adds the earliest of these pairs that it can, and removes the latest. In this order, every node of the
# default graph keeps two or three neighbours.
_WITHIN = _edges("AB EF IJ CD GH KL BC FG JK AD EH IL AC EG IK")
_BETWEEN = _edges("AE EI AI DH HL DL BG FK CJ CF GJ BK CE GI AK")
_PREFERRED = tuple(dict.fromkeys(_WITHIN + _BETWEEN + PAIRS))


class SmallGraph(Record):
    """An undirected graph of twelve nodes in three classes. Its edit methods return a new graph."""

    classes: tuple[int, ...] = tuple(node // 4 for node in range(NODES))
    edges: tuple[Edge, ...] = tuple(sorted(_WITHIN[:3] + _BETWEEN[:12]))  # sorted, the lower node first

    @property
    def features(self) -> np.ndarray:
        """The (nodes, 3) features, with one decimal each."""
        return (NOISE + SIGNAL * np.eye(len(CLASS_NAMES))[list(self.classes)]).round(1)

    @property
    def homophily(self) -> float | None:
        """The share of edges within a class, or None without edges."""
        return sum(map(self.same_class, self.edges)) / len(self.edges) if self.edges else None

    def same_class(self, pair: Edge) -> bool:
        return self.classes[pair[0]] == self.classes[pair[1]]

    def neighbours(self, node: int) -> list[int]:
        return sorted(first + second - node for first, second in self.edges if node in (first, second))

    def toggle_edge(self, first: int, second: int) -> Self:
        """Adds the edge between two nodes, or removes it if it is there."""
        edge = (min(first, second), max(first, second))
        if edge not in PAIRS:
            raise GsslError(f"An edge joins two different nodes from 0 to {NODES - 1}, not {first} and {second}.")
        return self._with_edges(set(self.edges) ^ {edge})

    def with_class(self, node: int, new_class: int) -> Self:
        """Moves a node to another class. Its features follow."""
        if node not in range(NODES) or new_class not in range(len(CLASS_NAMES)):
            raise GsslError(f"Nodes go from 0 to {NODES - 1} and classes from 0 to 2, not {node} and {new_class}.")
        classes = tuple(new_class if other == node else old for other, old in enumerate(self.classes))
        return self.model_copy(update={"classes": classes})

    def with_homophily(self, homophily: float) -> Self:
        """Moves as few edges as it takes to come closest to this homophily. The number of edges stays."""
        if not 0 <= homophily <= 1:
            raise GsslError(f"Homophily goes from 0 to 1, not {homophily}.")
        present_first = sorted(_PREFERRED, key=lambda pair: pair not in self.edges)
        within = [pair for pair in present_first if self.same_class(pair)]
        between = [pair for pair in present_first if not self.same_class(pair)]
        total = len(self.edges)
        count = min(max(round(homophily * total), total - len(between)), len(within))
        return self._with_edges(within[:count] + between[: total - count])

    @property
    def code(self) -> str:
        """The graph's form in a URL: each node's class, then its edges, as in `000011112222-AB.AE.CJ`."""
        edges = ".".join(NAMES[first] + NAMES[second] for first, second in self.edges)
        return f"{''.join(map(str, self.classes))}-{edges}"

    @classmethod
    def parse(cls, code: str) -> Self:
        """Returns the graph whose `code` this is, or raises a `GsslError`."""
        match = re.fullmatch(r"([0-2]{12})-((?:[A-L]{2}\.)*[A-L]{2})?", code)
        edges = {(min(edge), max(edge)) for edge in _edges((match[2] or "").replace(".", " "))} if match else set()
        if not match or not edges <= set(PAIRS):
            raise GsslError(
                "A walkthrough's graph is twelve classes from 0 to 2, then edges between different nodes from A to L, "
                "as in 000011112222-AB.AE.CJ."
            )
        return cls(classes=tuple(map(int, match[1])))._with_edges(edges)

    def drawn(self) -> DrawnGraph:
        return DrawnGraph(
            names=tuple(NAMES),
            classes=self.classes,
            class_names=CLASS_NAMES,
            edges=self.edges,
            features=self.features.tolist(),
            homophily=self.homophily,
        )

    def _with_edges(self, edges: Iterable[Edge]) -> Self:
        return self.model_copy(update={"edges": tuple(sorted(edges))})


class State(Record):
    """All that decides a walkthrough's numbers. `Explainer.state` makes a checked one."""

    method: str  # an explainer's name
    graph: SmallGraph
    setting: Value | None  # the value of the explainer's key setting, if it has one
    sources: tuple[tuple[str, str], ...] = ()  # the hashes of a plugin's files, so that an edit is computed anew
