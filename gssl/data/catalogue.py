"""Every graph that can be named, and the grammar of names such as `words:homophily=0.1`."""

import tomllib
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from gssl.data import builtin, readers, synthetic
from gssl.data.graph import Graph
from gssl.errors import GsslError, choose, spelling
from gssl.settings import Record, Setting, Value, describe, resolve, show, split_options


class SynCoraOptions(Record):
    homophily: float = Field(0.5, ge=0, le=1, description="Target edge homophily, in steps of 0.1.")
    replicate: int = Field(1, ge=1, le=3, description="Which of the three published draws.")


_GENERATORS: dict[str, Callable[..., Graph]] = {
    "words": synthetic.words_graph,
    "synthetic": synthetic.gaussian_graph,
    "karate": builtin.karate,
    "southern-women": builtin.southern_women,
    "digits": builtin.digits,
}
_OPTIONS: dict[str, type[Record]] = {
    "words": synthetic.WordsDial,
    "synthetic": synthetic.GaussianDial,
    "syn-cora": SynCoraOptions,
}


@dataclass(frozen=True)
class Listing:
    """One entry of `catalogue.toml`."""

    name: str
    title: str
    about: str
    credit: str
    nodes: int
    classes: int
    reader: str = ""  # a function of `readers`; empty for built-in graphs
    caveat: str = ""

    @cached_property
    def options(self) -> tuple[Setting, ...]:
        return describe(_OPTIONS[self.name]) if self.name in _OPTIONS else ()


@dataclass(frozen=True)
class Recipe:
    """A listing with its options settled: all that is needed to make one graph."""

    listing: Listing
    options: dict[str, Value]

    @property
    def name(self) -> str:
        """The one spelling of this graph."""
        options = stated(self.listing.options, self.options)
        return f"{self.listing.name}:{','.join(options)}" if options else self.listing.name

    @property
    def source_key(self) -> str:
        """Its name in `sources.json`."""
        if self.listing.name == "syn-cora":
            return f"syn-cora/h{self.options['homophily']:.2f}-r{self.options['replicate']}"
        return self.listing.name

    def make(self, files: readers.Files) -> Graph:
        family = self.listing.name
        if not self.listing.reader:
            dial = [_OPTIONS[family].model_validate(self.options)] if family in _OPTIONS else []
            return _GENERATORS[family](self.name, *dial)
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of empty files, refused below
                graph: Graph = getattr(readers, self.listing.reader)(self.name, files)
        except Exception as error:  # each format's library has its own ways to fail on a damaged file
            raise GsslError(f"The files of {self.name} could not be read: {error}") from error
        if not graph.edges.size:
            raise GsslError(f"The files of {self.name} hold no edges; one may have been cut short.")
        return graph


def stated(options: tuple[Setting, ...], values: dict[str, Value]) -> list[str]:
    """The options that a name spells out: the homophily, and whatever differs from its default."""
    return [
        f"{option.name}={show(values[option.name])}"
        for option in options
        if option.name == "homophily" or values[option.name] != option.default
    ]


def has_options(family: str) -> bool:
    return spelling(family) in _OPTIONS


@cache
def listings() -> dict[str, Listing]:
    entries: dict[str, Any] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Listing(name, **entry) for name, entry in entries.items()}


def recipe(name: str) -> Recipe:
    listing = listings()[choose("graph", name.partition(":")[0], listings())]
    options = resolve(listing.options, split_options(name)[1], f"option of {listing.name}")
    if listing.name == "syn-cora" and options["homophily"] != round(float(options["homophily"]), 1):
        raise GsslError(f"syn-cora exists for homophily 0, 0.1, ... 1, not {options['homophily']}.")
    return Recipe(listing, options)
