"""These records say what an import is asked to do and what it answers."""

import re
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import ValidationError

from gssl.errors import GsslError
from gssl.importing.option_values import DecimalMark, Ends, FeatureLists, LabelLists, Layout, Separator
from gssl.settings import Record

NoteKind = Literal["read", "merged", "filled", "ignored"]
LIST_OPTIONS = ("feature_columns", "text_columns", "unlabelled")


class ImportRequest(Record):
    """A request names the files and overrides guesses. None asks for a guess, and "" says there is no such column."""

    file: str  # the edge table, or a whole graph
    nodes: str | None = None
    features: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    id: str | None = None
    label: str | None = None
    split: str | None = None
    feature_columns: tuple[str, ...] | None = None
    text_columns: tuple[str, ...] | None = None  # those that hold free text
    directed: bool | None = None
    layout: Layout | None = None  # how the file lists its edges
    bipartite: bool | None = None  # whether sources and targets are two kinds of node, each with its own ids
    ends: Ends | None = None  # how the edges name their nodes
    header: bool | None = None  # whether the edge table has one
    nodes_header: bool | None = None
    separator: Separator | None = None  # in the edge table
    decimal: DecimalMark | None = None
    sheet: str | None = None  # of the edge table's workbook
    nodes_sheet: str | None = None  # of the node table's workbook, or else of the edge table's
    unlabelled: tuple[str, ...] | None = None  # the labels that mean "none", besides an empty cell
    label_lists: LabelLists | None = None  # what to make of a label such as "oak;elm"
    feature_lists: FeatureLists | None = None  # what lists of numbers hold, in JSON or in a cell
    scale: bool | None = None  # whether to bring numeric feature columns to one scale

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Makes a request from options as a user gives them: with paths, and lists that may be text with commas."""
        given = {key: str(value) if isinstance(value, Path) else value for key, value in options.items()}
        for key in LIST_OPTIONS:
            if isinstance(given.get(key), str):
                given[key] = tuple(filter(None, map(str.strip, given[key].split(","))))
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise GsslError(f"The option {fault['loc'][0]}: {fault['msg'].lower()}.") from None

    @property
    def title(self) -> str:
        """Returns a name for the graph, made from its file's."""
        path = Path(self.file).resolve()
        stem = path.parent.name if path.name == "raw" else path.name.partition(".")[0]
        return re.sub(r"[ _-]*edge(s|list)?$|[:|]", "", stem, flags=re.IGNORECASE)[:50].strip() or "my graph"


class Columns(Record):
    """This names the column in each role, with "" where there is none."""

    source: str = ""
    target: str = ""
    weight: str = ""
    id: str = ""
    label: str = ""
    split: str = ""
    feature_columns: tuple[str, ...] = ()
    text_columns: tuple[str, ...] = ()  # those of the features that hold free text


class TablePreview(Record):
    role: Literal["edges", "nodes", "features"]
    file: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the first few, and of a very wide table only the first columns
    row_count: int


class Preview(Columns):
    """A preview shows the guessed columns, the first rows of each table, and what the user has to settle."""

    tables: tuple[TablePreview, ...] = ()
    choices: dict[str, tuple[str, ...]] = {}  # noqa: RUF012  for each role, the columns that could fill it
    ambiguities: tuple[str, ...] = ()


class Note(Record):
    """A note is one line of a report: what was done to how many things, with examples."""

    kind: NoteKind
    text: str
    count: int
    examples: tuple[str, ...] = ()


class Unused(Record):
    """This names things in a file that the graph does not use, and says why."""

    file: str
    what: str  # a noun in the singular, such as "column" or "row"
    count: int
    names: tuple[str, ...] = ()  # the first few
    reason: str  # a few words, such as "ids or names"

    def __str__(self) -> str:
        """Returns a phrase for a list, such as "the column 'time' of edges.csv: times"."""
        plural = "" if self.count == 1 else "s"
        if len(self.names) == self.count:
            return f"the {self.what}{plural} {', '.join(map(repr, self.names))} of {self.file}: {self.reason}"
        return f"{self.count:,} {self.what}{plural} of {self.file}: {self.reason}"


class EmbeddingPreview(Record):
    ids: tuple[str, ...] = ()  # the columns that could hold them
    ambiguities: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()


class Report(Columns):
    """A report gives the columns that were used, the graph's counts, and the notes."""

    nodes: int
    edges: int  # undirected and simple
    edges_in_file: int
    features: int
    classes: int
    unlabelled: int
    notes: tuple[Note, ...]
    unused: tuple[Unused, ...] = ()  # all the data in the files that the graph does not use
