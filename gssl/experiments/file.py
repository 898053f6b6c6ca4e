"""Reads, checks and writes the TOML file of a sweep."""

import math
import tomllib
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, ValidationError

from gssl.errors import GsslError, choose, spelling
from gssl.settings import Record, Value
from gssl.store.paths import ASSETS

MOST_RUNS = 10_000
MOST_BYTES = 1_000_000
SHIPPED = ASSETS / "sweeps"


class Sweep(Record):
    """A sweep runs every method on every graph, at every point of its two grids, with every seed."""

    title: str = ""
    methods: list[str] = Field(min_length=1)  # a name, or a variant such as dgmae:discrepancy_weight=0
    graphs: list[str] = Field(min_length=1)
    seeds: list[int] = Field(default=[0], min_length=1)
    preset: str = "quick"
    task: str | None = None
    split: str | None = None
    known: str | list[str | int] | None = None
    probe: str = "logistic"
    device: str = "auto"
    settings: dict[str, list[Value]] = Field(default_factory=dict)  # each for the methods that have it
    dial: dict[str, list[Value]] = Field(default_factory=dict)  # a grid of the graphs' options, such as homophily
    also: list["Sweep"] = Field(default_factory=list)

    @property
    def parts(self) -> list["Sweep"]:
        return [self, *(part for other in self.also for part in other.parts)]

    def toml(self) -> str:
        return tomli_w.dumps(self._own_values(Sweep.model_construct(methods=[], graphs=[], seeds=[])))

    def _own_values(self, outer: "Sweep") -> dict[str, Any]:
        inherited = outer.model_dump() | {"title": ""}
        own = {key: value for key, value in self.model_dump(exclude={"also"}).items() if value != inherited[key]}
        return own | ({"also": [part._own_values(self) for part in self.also]} if self.also else {})


def _normalised(table: dict[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    """Accepts keys in any case and single values for lists. An `[[also]]` table inherits what it leaves out."""

    def listed(value: Any) -> list[Any]:
        return value if isinstance(value, list) else [value]

    given = outer | {choose("key", key, Sweep.model_fields): value for key, value in table.items()}
    given |= {key: listed(given[key]) for key in ("methods", "graphs", "seeds") if key in given}
    for grid in ("settings", "dial"):
        if isinstance(given.get(grid), dict):
            given[grid] = {spelling(key).replace("-", "_"): listed(values) for key, values in given[grid].items()}
            if empty := next((key for key, values in given[grid].items() if not values), None):
                raise GsslError(f"{grid}.{empty} lists no values.")
    more = listed(given.pop("also", []))
    also = [_normalised(part, given | {"title": ""}) if isinstance(part, dict) else part for part in more]
    return given | {"also": also}


def read_sweep(path: str | Path) -> Sweep:
    """Reads a sweep from a file, or else by the name of one that ships with gssl."""
    file = Path(path)
    shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
    if not file.is_file() and spelling(str(path)) not in shipped:
        raise GsslError(f"There is no file {path}. The sweeps that come with gssl are {', '.join(sorted(shipped))}.")
    file = file if file.is_file() else shipped[spelling(str(path))]
    try:
        if file.stat().st_size > MOST_BYTES:
            raise GsslError(f"a sweep file has at most {MOST_BYTES:,} bytes.")
        return checked(Sweep.model_validate(_normalised(tomllib.loads(file.read_text(encoding="utf-8-sig")), {})))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in map(str, first["loc"][:2]) if not part.isdigit())
        raise GsslError(f"{file.name}: {where}: {first['msg'].lower()}.") from None
    except UnicodeError:
        raise GsslError(f"{file.name} is not UTF-8 text.") from None
    except (tomllib.TOMLDecodeError, OSError, RecursionError, GsslError) as error:
        raise GsslError(f"{file.name}: {error}") from None


def checked(sweep: Sweep) -> Sweep:
    """Returns the sweep, or refuses it if it has too many runs."""
    count = 0
    for part in sweep.parts:
        grid_points = math.prod(len(values) for values in [*part.settings.values(), *part.dial.values()])
        count += len(part.methods) * len(part.graphs) * len(part.seeds) * grid_points
    if count > MOST_RUNS:
        raise GsslError(f"this sweep has {count:,} runs, and the most is {MOST_RUNS:,}.")
    return sweep
