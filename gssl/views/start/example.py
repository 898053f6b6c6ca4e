"""The Start page's six pictures. `python -m scripts.refresh` trains them and writes the shipped file."""

from functools import cache

from gssl.analysis.score import Score
from gssl.settings import Record
from gssl.store.paths import ASSETS

HOMOPHILIC, HETEROPHILIC = "words:homophily=0.9", "words:homophily=0.1"
METHODS = ("raw", "graphmae", "dgmae")
FILE = ASSETS / "start_example.json"


class Corner(Record):
    title: str
    accuracy: Score
    points: list[tuple[float, float]]


class Contrast(Record):
    labels: list[int]
    class_names: tuple[str, ...]
    corners: dict[str, dict[str, Corner]]  # by graph, then method


@cache
def shipped_contrast() -> Contrast:
    return Contrast.model_validate_json(FILE.read_bytes())
