"""Where the catalogue's graphs lie by adjusted homophily and label informativeness. Written by `scripts.refresh`."""

from functools import cache

from gssl.settings import Record
from gssl.store.files import read_json
from gssl.store.paths import ASSETS

FILE = ASSETS / "dataset_map.json"


class Place(Record):
    adjusted: float
    informativeness: float
    source: str = ""  # of figures that gssl did not measure


@cache
def shipped_atlas() -> dict[str, Place]:
    return {name: Place(**place) for name, place in read_json(FILE).items()}
