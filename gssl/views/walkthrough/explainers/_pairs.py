"""These parts serve the explainers whose stages are about pairs of nodes."""

from collections.abc import Iterable

import numpy as np

from gssl.views.walkthrough.schema import Pair, PairKind, PairMark
from gssl.views.walkthrough.state import NAMES, SmallGraph

# Methods that learn from edges assume homophily, so they open on a graph that has it.
HOMOPHILIC = SmallGraph().with_homophily(0.8)


def pair_name(pair: Iterable[int]) -> str:
    """Names a pair of nodes as in "AB"."""
    return "".join(NAMES[node] for node in pair)


def counted(count: int | np.integer, noun: str) -> str:
    """Writes "no edge", "1 edge" or "2 edges"."""
    return f"{count or 'no'} {noun}{'s' if count > 1 else ''}"


def weighted_pairs(
    kind: PairKind, label: str, pairs: Iterable[Iterable[int]], weights: Iterable[float] | None = None
) -> PairMark:
    """Returns an undirected mark with a weight on each pair, if there are `weights`. A repeated pair is marked once."""
    ends = [tuple(sorted(map(int, pair))) for pair in pairs]
    rounded = [None] * len(ends) if weights is None else [round(float(weight), 2) for weight in weights]
    by_pair = dict(zip(ends, rounded, strict=True))
    marked = tuple(Pair(source=source, target=target, weight=weight) for (source, target), weight in by_pair.items())
    return PairMark(kind=kind, label=label, pairs=marked)
