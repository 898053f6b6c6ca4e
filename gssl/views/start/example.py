"""The Start page's results ship with gssl, so that it needs no worker. `scripts/start_example.py` computes them."""

from functools import cache

from gssl.analysis.score import Score
from gssl.settings import Record, Value
from gssl.store.paths import ASSETS

FILE = ASSETS / "start_example.json"

# Chosen on validation scores, as a graph on which DGMAE beats both its control and the raw features.
ABLATION_GRAPH = "words:homophily=0,structure=1,signal=0.25"
CONTROL: dict[str, Value] = {"discrepancy_weight": 0.0}


class SliderStep(Record):
    """One position of the homophily slider."""

    homophily: float
    same_class_edges: int  # how many of `Slider.same_class` the graph has; `cross_class` fills up the rest
    averages: list[tuple[float, float]]  # each node's mean of its neighbours' features, projected
    accuracy: float  # of a linear probe on those means


class Slider(Record):
    """A small graph whose same-class edges give way to cross-class edges, one step at a time."""

    labels: list[int]
    class_means: list[tuple[float, float]]  # of the nodes' own features, projected
    same_class: list[tuple[int, int]]
    cross_class: list[tuple[int, int]]
    steps: list[SliderStep]  # from homophily 1 down to 0
    own_accuracy: float  # of a linear probe on the nodes' own features
    scored_nodes: int  # the size of the larger graph that the accuracies come from


class Ablation(Record):
    """Test accuracies on `ABLATION_GRAPH`: of DGMAE, of the same model with the `CONTROL` settings, and baselines."""

    discrepancy_weight: float
    dgmae: Score
    control: Score
    untrained: Score
    raw: Score


class StartExample(Record):
    slider: Slider
    ablation: Ablation


@cache
def shipped_example() -> StartExample:
    return StartExample.model_validate_json(FILE.read_bytes())
