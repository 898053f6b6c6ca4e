"""Every built-in walkthrough must print arithmetic that is right, on ordinary and odd graphs."""

import re
from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit, softmax

from gssl.errors import GsslError
from gssl.jobs.job import unwatched
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.jobs import Explain
from gssl.views.walkthrough.schema import Line
from gssl.views.walkthrough.state import NODES, SmallGraph

GRAPHS = {
    "default": SmallGraph(),
    "homophilic": SmallGraph().with_homophily(1),
    "one edge": SmallGraph(edges=((0, 5),)),
    "no edges": SmallGraph(edges=()),
    "complete, one class": SmallGraph(classes=(2,) * NODES, edges=tuple(combinations(range(NODES), 2))),
}
DECIMAL = re.compile(r"\d+\.(\d+)")


def cosine(first, second):
    return np.dot(first, second) / max(np.linalg.norm(first) * np.linalg.norm(second), 1e-12)


def vector(*entries):
    return entries[0] if len(entries) == 1 else np.array(entries)


class Dot:
    """Makes `a *dot* b` the dot product."""

    __array_ufunc__ = None

    def __init__(self, left=None):
        self.left = left

    def __rmul__(self, left):
        return Dot(left)

    def __mul__(self, right):
        return np.dot(self.left, right)


FUNCTIONS = {
    "vector": vector, "dot": Dot(), "norm": np.linalg.norm, "sqrt": np.sqrt, "exp": np.exp, "ln": np.log, "σ": expit,
    "tanh": np.tanh, "ReLU": lambda x: np.maximum(x, 0), "cos": cosine, "min": min, "max": max, "abs": np.abs,
    "sum": np.sum, "softmax": softmax,
}  # fmt: skip


def as_function(expression):
    """Compiles a printed expression into a function of the list of its decimal numbers."""
    code = re.sub(r"‖(.*?)‖", r"norm(\1)", expression)
    code = re.sub(r"√([\d.]+)", r"√(\1)", code)
    for printed, python in {"−": "-", "×": "*", "^": "**", "·": "*dot*", "√": "sqrt"}.items():
        code = code.replace(printed, python)
    code = re.sub(r"(?<!\w)\(", "vector(", code)
    positions = iter(range(len(code)))
    return eval("lambda n: " + DECIMAL.sub(lambda match: f"n[{next(positions)}]", code), FUNCTIONS)


def printed_numbers(text):
    """Returns a text's decimal numbers, and the most that rounding can have changed each."""
    matches = list(DECIMAL.finditer(text))
    return np.array([float(match[0]) for match in matches]), np.array([0.5 / 10 ** len(match[1]) for match in matches])


def is_right(line):
    """Tells whether a line's result follows from its printed operands, as far as their rounding allows."""
    operands, rounding = printed_numbers(line.expression)
    rounding[rounding > 0.01] = 0  # numbers with one decimal are exact
    compute = as_function(line.expression)
    value = compute(operands)
    steps = np.diag(rounding)[rounding > 0]
    slack = sum(
        np.maximum(abs(compute(operands + step) - value), abs(compute(operands - step) - value)) for step in steps
    )
    results, result_rounding = printed_numbers(line.result)
    error = abs(value - as_function(line.result)(results))
    return bool(np.all(error <= 1.2 * slack + result_rounding.max(initial=0) + 1e-6))


@pytest.mark.parametrize(
    ("expression", "result", "expected"),
    [
        ("0.50 × (0.9, 0.1) − 0.25 × (0.2, 0.8)", "(0.40, −0.15)", True),
        ("0.50 × (0.9, 0.1) − 0.25 × (0.2, 0.8)", "(0.40, 0.15)", False),
        ("(1.0, 2.0) · (0.50, 0.25) / ‖(3.0, 4.0)‖", "0.20", True),
        ("(1 − (−0.50))^2", "2.29", False),
    ],
)
def test_the_check_of_printed_arithmetic_tells_right_from_wrong(expression, result, expected):
    assert is_right(Line(expression=expression, result=result)) == expected


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("name", built_in())
def test_every_stage_is_complete_and_its_arithmetic_is_right(name, graph):
    explainer = built_in()[name]
    try:
        walkthrough = Explain(state=explainer.state(GRAPHS[graph])).compute(unwatched)
    except GsslError:
        with pytest.raises(GsslError):  # only the explainer's own sentence may refuse a graph
            explainer.check(GRAPHS[graph])
        assert graph not in ("default", "homophilic")
        return
    assert 4 <= len({stage.name for stage in walkthrough.stages}) == len(walkthrough.stages) <= 8
    assert not re.search(r"\b(nan|inf)\b", repr(walkthrough))
    terms = {term.name for row in walkthrough.formula for term in row}
    for stage in walkthrough.stages:
        assert stage.terms and set(stage.terms) <= terms
        assert stage.source and all(source.text for source in stage.source)
        assert len(stage.values) <= 2
        assert len(stage.arithmetic) == NODES and all(stage.arithmetic)
        lines = {line for lines in stage.arithmetic for line in lines if line.expression}
        assert [line for line in lines if not is_right(line)] == []
