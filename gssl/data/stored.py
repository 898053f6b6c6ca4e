"""Graphs are stored under their digest, so that any process can open the one that a job names."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import model_validator

from gssl.data.catalogue import Listing, listing_with_class_names
from gssl.data.graph import Collection, Graph
from gssl.data.imbalance import rare_class
from gssl.data.splits import STRATIFIED, split_names
from gssl.errors import GsslError
from gssl.settings import Record
from gssl.store.entry import Damaged, Entry
from gssl.store.files import is_fingerprint


class _Names(Record):
    classes: list[str]
    splits: list[str]
    attributes: list[str]


class _FeatureNames(Record):
    names: tuple[str, ...] = ()
    texts: dict[str, tuple[int, int]] = {}  # noqa: RUF012  the start and stop of each text's words


class GraphRef(Record):
    """Names a stored graph and carries the few facts that are needed without opening it."""

    name: str
    digest: str
    nodes: int
    edges: int
    features: int
    classes: int
    graphs: int  # in a collection; 0 for a single graph
    splits: tuple[str, ...]  # the default first
    listed: bool = False  # read from the catalogue, where the same name may later mean other data
    altered: tuple[str, ...] = ()  # raw files that differ from the published ones
    origin: str = ""  # the digest of the graph that this one was rewired from
    named_after: str = ""  # as in `Graph`
    weighted: bool = False
    words: int = 0  # how many of the features are the TF-IDF of a word
    rare: int | None = None  # the rarest class, if the classes are imbalanced

    @model_validator(mode="before")
    @classmethod
    def _with_rare_class(cls, stored: Any) -> Any:
        """Completes a reference that was stored without `rare`, from the graph's labels if they are still there."""
        if not isinstance(stored, dict) or "rare" in stored or not is_fingerprint(str(stored.get("digest"))):
            return stored
        entry, splits = Entry.at("graphs", stored["digest"]), list(stored.get("splits", ()))
        with suppress(Damaged):
            if entry.complete and (rare := _stored_rare_class(entry, bool(stored.get("graphs")))) is not None:
                if not stored.get("graphs"):
                    own = entry.read("names", _Names).splits
                    splits = list(dict.fromkeys([*own, STRATIFIED, *splits]))
                return stored | {"rare": rare, "splits": splits}
        return stored

    @property
    def entry(self) -> Entry:
        return Entry.at("graphs", self.digest)

    @property
    def digests(self) -> set[str]:
        """Returns the graph's digest, and that of the graph it was rewired from."""
        return {self.digest, self.origin} - {""}

    @property
    def imported_digests(self) -> set[str]:
        """Returns the digests that tie it to an import. A catalogue graph has none, even if an import equals it."""
        return set() if self.listed else self.digests

    def class_names(self) -> list[str]:
        """Returns the names to show for the classes."""
        return [self.name_classes(name) for name in self._names().classes]

    def name_classes(self, text: str) -> str:
        """Returns a stored text with each "class 3" replaced by the catalogue's name for that class, if it has one."""
        listing = self._naming_listing
        return re.sub(r"\bclass (\d+)\b", lambda match: listing.class_names[int(match[1])], text) if listing else text

    @property
    def _naming_listing(self) -> Listing | None:
        return listing_with_class_names(self.digests | {self.named_after})

    def feature_names(self) -> tuple[str, ...]:
        """Returns a name for each feature, or none at all."""
        with self._stored() as entry:
            return _feature_names(entry)[0]

    def text_columns(self) -> dict[str, range]:
        """Returns the name of each text with the range of features that stand for its words."""
        with self._stored() as entry:
            return _feature_names(entry)[1]

    def attribute_names(self) -> list[str]:
        return self._names().attributes

    def attribute(self, name: str) -> np.ndarray:
        """Reads one attribute, with a value for each node, without opening the whole graph."""
        key = f"attribute{self.attribute_names().index(name)}"
        return self.entry.read_arrays("graph", key)[key]

    @contextmanager
    def _stored(self) -> Iterator[Entry]:
        """Yields the entry for reading, and turns a missing or damaged one into an error that names the remedy."""
        with suppress(Damaged):
            if self.entry.complete:
                self.entry.touch()
                yield self.entry
                return
        remedy = "Ask for it again." if self.listed or self.origin else "Import it again, with --replace."
        raise GsslError(f"The stored copy of {self.name} is gone or damaged. {remedy}")

    def _names(self) -> _Names:
        with self._stored() as entry:
            return entry.read("names", _Names)

    def check(self) -> None:
        """Raises `GsslError` if the stored copy cannot be used, and otherwise marks it as recently used."""
        self._names()

    def open(self) -> Graph:
        """Reads the whole graph from the store."""
        with self._stored() as entry:
            listing = self._naming_listing
            return _read(entry, self.name, tuple(self.class_names()), listing.digests[0] if listing else "")


def store(graph: Graph) -> GraphRef:
    """Saves a graph, unless the store has it already, and returns a reference to it."""
    ref = GraphRef(
        name=graph.name,
        digest=graph.digest,
        nodes=graph.node_count,
        edges=graph.adjacency.nnz // 2,
        features=graph.feature_count,
        classes=graph.items.class_count,
        graphs=len(graph.collection.labels) if graph.collection else 0,
        splits=tuple(split_names(graph)),
        named_after=graph.named_after,
        weighted=graph.weights is not None,
        words=int(graph.is_word.sum()),
        rare=rare_class(graph.items.labels),
    )

    def write(entry: Entry) -> None:
        entry.write_json(
            "names", {"classes": graph.stored_class_names, "splits": [*graph.splits], "attributes": [*graph.attributes]}
        )
        if graph.feature_names:
            texts = {name: (words.start, words.stop) for name, words in graph.text_columns.items()}
            entry.write_json("features", {"names": graph.feature_names, "texts": texts})
        parts = ("node_ids", "edges", "weights", "features", "feature_scaling", "labels")
        arrays = {name: getattr(graph, name) for name in parts}
        if graph.collection:
            arrays |= {"membership": graph.collection.membership, "graph_labels": graph.collection.labels}
        arrays |= {f"attribute{index}": values for index, values in enumerate(graph.attributes.values())}
        entry.write_arrays("graph", arrays | {f"split{i}": roles for i, roles in enumerate(graph.splits.values())})

    ref.entry.create(write)
    return ref


@lru_cache(maxsize=256)
def _stored_rare_class(entry: Entry, collection: bool) -> int | None:
    key = "graph_labels" if collection else "labels"
    return rare_class(entry.read_arrays("graph", key)[key])


def _feature_names(entry: Entry) -> tuple[tuple[str, ...], dict[str, range]]:
    stored = entry.read("features", _FeatureNames) if (entry.folder / "features.json").exists() else _FeatureNames()
    return stored.names, {name: range(*words) for name, words in stored.texts.items()}


@lru_cache(maxsize=4)
def _read(entry: Entry, name: str, class_names: tuple[str, ...], named_after: str) -> Graph:
    names, arrays = entry.read("names", _Names), entry.read_arrays("graph")
    splits = {split: arrays[f"split{index}"] for index, split in enumerate(names.splits)}
    collection = Collection(arrays["membership"], arrays["graph_labels"]) if "membership" in arrays else None
    return Graph(
        name,
        arrays["node_ids"],
        arrays["edges"],
        arrays.get("features"),
        arrays["labels"],
        class_names,
        splits,
        collection,
        {attribute: arrays[f"attribute{index}"] for index, attribute in enumerate(names.attributes)},
        named_after,
        arrays.get("weights"),
        *_feature_names(entry),
        arrays.get("feature_scaling"),
    )
