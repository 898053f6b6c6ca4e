"""These functions write the numbers and marks of a stage.

The expression of a `Line` holds only numbers, vectors such as `(0.9, 0.1)`, brackets, `+ − × / ^`, `·` for the dot
product, `‖v‖` for a length, `√`, and the functions exp, ln, σ, tanh, ReLU, cos (of two vectors), min, max, abs, sum
and softmax. A test evaluates each expression as it is printed and compares it with the printed result.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gssl.views.walkthrough.schema import Line, NodeKind, NodeMark, NodeValues, Pair, PairKind, PairMark
from gssl.views.walkthrough.state import NAMES, NODES


def number(value: ArrayLike, decimals: int = 2) -> str:
    """Writes a number as `−0.25`, or a vector as `(0.90, −0.25)`."""
    array = np.asarray(value, dtype=float)
    if array.ndim:
        return f"({', '.join(number(entry, decimals) for entry in array)})"
    return f"{float(array):z.{decimals}f}".replace("-", "−")


def operand(value: ArrayLike, decimals: int = 2) -> str:
    """Writes a value as `number` does, with brackets around a negative number."""
    text = number(value, decimals)
    return f"({text})" if text.startswith("−") else text


def weighted_sum(weights: Iterable[float], rows: Iterable[ArrayLike], decimals: int = 2) -> str:
    """Writes `0.50 × (0.9, 0.1) − 0.25 × (0.2, 0.7)`, with `decimals` in the rows. An empty sum is `0`."""
    terms = (f"{number(weight)} × {operand(row, decimals)}" for weight, row in zip(weights, rows, strict=True))
    return " + ".join(terms).replace("+ −", "− ") or "0"


def line(note: str, symbol: str, expression: str, result: ArrayLike, decimals: int = 2) -> Line:
    """Returns a line of arithmetic. Its `result` must be a recorded value, so that the test checks the expression."""
    return Line(note=note, symbol=symbol, expression=expression, result=number(result, decimals))


def listed(nodes: Iterable[int]) -> str:
    """Names nodes as in "A, C and F"."""
    names = [NAMES[node] for node in nodes]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def node_values(
    symbol: str, label: str, rows: ArrayLike, nodes: Iterable[int] = range(NODES), decimals: int = 2
) -> NodeValues:
    """Returns the values to draw beside `nodes`, from an array (12,) or (12, up to 4) that has a row for every node."""
    table = np.asarray(rows, dtype=float).reshape(NODES, -1).round(decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0
    shown = set(nodes)
    kept = tuple(tuple(row) if node in shown else None for node, row in enumerate(table.tolist()))
    return NodeValues(symbol=symbol, label=label, rows=kept, decimals=decimals)


def node_mark(kind: NodeKind, label: str, nodes: Iterable[int]) -> NodeMark:
    return NodeMark(kind=kind, label=label, nodes=tuple(sorted(map(int, nodes))))


def pair_mark(kind: PairKind, label: str, pairs: Iterable[Iterable[int]], directed: bool = False) -> PairMark:
    """Returns a mark without weights on (source, target) pairs."""
    marked = tuple(Pair(source=int(source), target=int(target)) for source, target in pairs)
    return PairMark(kind=kind, label=label, pairs=marked, directed=directed)


def arrows(kind: PairKind, label: str, weights: np.ndarray) -> PairMark:
    """Returns an arrow from j to i for each `weights[i, j]` that is not 0, as in the product `weights @ x`."""
    pairs = tuple(
        Pair(source=int(source), target=int(target), weight=round(float(weights[target, source]), 2))
        for target, source in np.argwhere(weights)
    )
    return PairMark(kind=kind, label=label, pairs=pairs, directed=True)
