"""Reads, checks and writes the TOML file of a sweep, and reads that of a search space."""

import math
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field, ValidationError

from gssl.data.stored import GraphRef
from gssl.errors import GsslError, choose, spelling
from gssl.experiments import MOST_TRIALS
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
    tune: int = Field(default=0, ge=0, le=MOST_TRIALS, strict=True)  # trials for each method on each graph
    space: dict[str, dict[str, Any]] = Field(default_factory=dict)  # by method, in place of its own search space
    also: list["Sweep"] = Field(default_factory=list)
    objects: dict[str, GraphRef] = Field(default_factory=dict, exclude=True)  # graphs that Python gave, by name

    @property
    def parts(self) -> list["Sweep"]:
        return [self, *(part for other in self.also for part in other.parts)]

    def toml(self) -> str:
        return tomli_w.dumps(self._own_values(Sweep.model_construct(methods=[], graphs=[], seeds=[])))

    def _own_values(self, outer: "Sweep") -> dict[str, Any]:
        inherited = outer.model_dump() | {"title": ""}
        own = {key: value for key, value in self.model_dump(exclude={"also"}).items() if value != inherited[key]}
        return own | ({"also": [part._own_values(self) for part in self.also]} if self.also else {})


def listed(value: Any) -> list[Any]:
    """Returns the members of a list, a range or the like, or else a list of the one value."""
    many = isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) == 1
    return [item.item() if hasattr(item, "item") else item for item in value] if many else [value]


def _plain(value: Any) -> Any:
    """Turns the ranges and arrays in nested dicts into lists, which TOML can write."""
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    return listed(value) if isinstance(value, range) or getattr(value, "ndim", 0) == 1 else value


def _normalised(table: Mapping[str, Any], outer: dict[str, Any]) -> dict[str, Any]:
    """Accepts keys in any case and single values for lists. An `[[also]]` table inherits what it leaves out."""
    keys = [key for key, field in Sweep.model_fields.items() if not field.exclude]
    given = outer | {choose("key", str(key), keys): value for key, value in table.items()}
    given |= {key: listed(given[key]) for key in ("methods", "graphs", "seeds") if key in given}
    for grid in ("settings", "dial"):
        if isinstance(given.get(grid), dict):
            given[grid] = {spelling(str(key)).replace("-", "_"): listed(values) for key, values in given[grid].items()}
            if empty := next((key for key, values in given[grid].items() if not values), None):
                raise GsslError(f"{grid}.{empty} lists no values.")
    if isinstance(given.get("space"), dict):
        given["space"] = _plain(given["space"])
    more = listed(given.pop("also", []))
    also = [_normalised(part, given | {"title": ""}) if isinstance(part, dict) else part for part in more]
    return given | {"also": also}


def as_sweep(table: Mapping[str, Any], objects: Mapping[str, GraphRef] | None = None) -> Sweep:
    """Checks the keys and values of a sweep. `objects` has those of its graphs that are known by no other name."""
    try:
        return checked(Sweep.model_validate(_normalised(table, {}) | {"objects": objects or {}}))
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(part for part in map(str, first["loc"][:2]) if not part.isdigit())
        raise GsslError(f"{where}: {first['msg'].lower()}.") from None


def read_toml(file: Path) -> dict[str, Any]:
    """Reads a user's sweep or search space."""
    if not file.is_file():
        raise GsslError(f"There is no file {file}.")
    try:
        if file.stat().st_size > MOST_BYTES:
            raise GsslError(f"{file.name} may have at most {MOST_BYTES:,} bytes.")
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except UnicodeError:
        raise GsslError(f"{file.name} is not UTF-8 text.") from None
    except (ValueError, OSError, RecursionError) as error:
        raise GsslError(f"{file.name}: {error}") from None


def read_sweep(path: str | Path) -> Sweep:
    """Reads a sweep from a file, or else by the name of one that ships with gssl."""
    file = Path(path)
    shipped = {file.stem: file for file in SHIPPED.glob("*.toml")}
    if not file.is_file() and spelling(str(path)) not in shipped:
        raise GsslError(f"There is no file {path}. The sweeps that come with gssl are {', '.join(sorted(shipped))}.")
    file = file if file.is_file() else shipped[spelling(str(path))]
    table = read_toml(file)
    try:
        return as_sweep(table)
    except (RecursionError, GsslError) as error:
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
