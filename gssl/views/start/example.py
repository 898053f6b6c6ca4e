"""The Start page's results ship with gssl. `python -m scripts.refresh` trains them and writes their file."""

from functools import cache

from gssl.analysis.score import Score
from gssl.settings import Record
from gssl.store.paths import ASSETS

HOMOPHILIC, HETEROPHILIC = "words:homophily=0.9", "words:homophily=0.1"
METHODS = ("raw", "graphmae", "dgmae")
FILE = ASSETS / "start_example.json"


class MethodResult(Record):
    """One method's result on one graph."""

    title: str
    accuracy: Score
    points: list[tuple[float, float]]  # by UMAP


class StartExample(Record):
    """Each method's result on the homophilic and on the heterophilic graph, which have the same nodes."""

    labels: list[int]
    class_names: tuple[str, ...]
    results: dict[str, dict[str, MethodResult]]  # by graph, then method


@cache
def shipped_example() -> StartExample:
    return StartExample.model_validate_json(FILE.read_bytes())
