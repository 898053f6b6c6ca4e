"""The dataset map places the catalogue's graphs by adjusted homophily and label informativeness."""

from functools import cache

from gssl.settings import Record
from gssl.store.files import read_json
from gssl.store.paths import ASSETS

FILE = ASSETS / "dataset_map.json"


class Place(Record):
    """A place is a graph's pair of coordinates on the dataset map."""

    adjusted: float
    informativeness: float
    source: str = ""  # of figures that gssl did not measure


@cache
def shipped_places() -> dict[str, Place]:
    """Returns each catalogue graph's place by name, as `scripts.refresh` wrote it."""
    return {name: Place(**place) for name, place in read_json(FILE).items()}
