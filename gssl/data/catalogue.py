"""The catalogue lists every graph that can be named, and parses names such as `words:homophily=0.1`."""

import tomllib
import warnings
from collections.abc import Callable, Sequence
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
    "words": synthetic.WordsOptions,
    "synthetic": synthetic.GaussianOptions,
    "syn-cora": SynCoraOptions,
}


@dataclass(frozen=True)
class Listing:
    """A listing is one entry of `catalogue.toml`: a graph, or a family of graphs with options."""

    name: str
    title: str
    about: str
    credit: str
    nodes: int
    classes: int
    reader: str = ""  # a function of `readers`; empty for built-in graphs
    caveat: str = ""
    class_names: Sequence[str] = ()  # where the files only number the classes
    class_names_source: str = ""
    digests: Sequence[str] = ()  # of the graphs that `class_names` are known to fit

    @cached_property
    def options(self) -> tuple[Setting, ...]:
        return describe(_OPTIONS[self.name]) if self.name in _OPTIONS else ()


@dataclass(frozen=True)
class Recipe:
    """A recipe is a listing with a value for each option, which is all that is needed to make one graph."""

    listing: Listing
    options: dict[str, Value]

    @property
    def name(self) -> str:
        """Returns the graph's canonical name, which is the same however the user spelled it."""
        options = stated(self.listing.options, self.options)
        return f"{self.listing.name}:{','.join(options)}" if options else self.listing.name

    @property
    def source_key(self) -> str:
        """Returns the key of the graph's files in `sources.json`."""
        if self.listing.name == "syn-cora":
            return f"syn-cora/h{self.options['homophily']:.2f}-r{self.options['replicate']}"
        return self.listing.name

    def make(self, files: readers.Files) -> Graph:
        """Generates the graph, or reads it from its raw files, which are given by file name."""
        family = self.listing.name
        if not self.listing.reader:
            options = [_OPTIONS[family].model_validate(self.options)] if family in _OPTIONS else []
            return _GENERATORS[family](self.name, *options)
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of empty files, refused below
                graph: Graph = getattr(readers, self.listing.reader)(self.name, files)
        except Exception as error:  # each format's library has its own ways to fail on a damaged file
            raise GsslError(f"The files of {self.name} could not be read: {error}") from error
        if not graph.edges.size:
            raise GsslError(f"The files of {self.name} hold no edges; one may have been cut short.")
        return graph


def stated(options: tuple[Setting, ...], values: dict[str, Value]) -> list[str]:
    """Returns `name=value` for the options in a canonical name: the homophily, and all that are not the default."""
    return [
        f"{option.name}={show(values[option.name])}"
        for option in options
        if option.name == "homophily" or values[option.name] != option.default
    ]


def has_options(family: str) -> bool:
    """Returns whether a catalogue name has options of its own, as the synthetic graphs do."""
    return spelling(family) in _OPTIONS


@cache
def listings() -> dict[str, Listing]:
    """Returns the catalogue's entries by name."""
    entries: dict[str, Any] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: Listing(name, **entry) for name, entry in entries.items()}


def listing_with_class_names(digests: set[str]) -> Listing | None:
    """Returns the listing that names the classes of a graph with one of these digests, if there is one."""
    return next((listing for listing in listings().values() if digests.intersection(listing.digests)), None)


def recipe(name: str) -> Recipe:
    """Parses a name such as `words:homophily=0.1` into a recipe, and refuses unknown names and options."""
    listing = listings()[choose("graph", name.partition(":")[0], listings())]
    options = resolve(listing.options, split_options(name)[1], f"option of {listing.name}")
    if listing.name == "syn-cora" and options["homophily"] != round(float(options["homophily"]), 1):
        raise GsslError(f"syn-cora exists for homophily 0, 0.1, ... 1, not {options['homophily']}.")
    return Recipe(listing, options)
