"""What an import is asked to do and what it answers, as plain data."""

from typing import Literal

from gssl.settings import Record

NoteKind = Literal["read", "merged", "filled", "ignored"]


class ImportRequest(Record):
    """The files, and corrections to the guesses: None asks for a guess, and "" says there is no such column."""

    file: str  # the edge table, or a whole graph
    nodes: str | None = None
    features: str | None = None
    source: str | None = None
    target: str | None = None
    id: str | None = None
    label: str | None = None
    split: str | None = None
    feature_columns: tuple[str, ...] | None = None
    directed: bool | None = None
    header: bool | None = None  # whether the edge table has one
    nodes_header: bool | None = None
    separator: Literal[",", ";", "|", "tab", "space"] | None = None  # in the edge table
    decimal: Literal[".", ","] | None = None
    sheet: str | None = None  # of the edge table's workbook
    nodes_sheet: str | None = None  # of the node table's workbook, or else of the edge table's
    unlabelled: tuple[str, ...] | None = None  # the labels that mean "none", besides an empty cell
    feature_lists: Literal["positions", "values"] | None = None  # what the lists of a JSON feature file hold
    scale: bool | None = None  # whether to bring numeric feature columns to one scale


class Columns(Record):
    """The column in each role; "" where there is none."""

    source: str = ""
    target: str = ""
    id: str = ""
    label: str = ""
    split: str = ""
    feature_columns: tuple[str, ...] = ()


class TablePreview(Record):
    role: Literal["edges", "nodes", "features"]
    file: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]  # the first few, and of a very wide table only the first columns
    row_count: int


class Preview(Columns):
    tables: tuple[TablePreview, ...] = ()
    choices: dict[str, tuple[str, ...]] = {}  # noqa: RUF012  for each role, the columns that could fill it
    doubts: tuple[str, ...] = ()


class Note(Record):
    kind: NoteKind
    text: str
    count: int
    examples: tuple[str, ...] = ()


class Report(Columns):
    nodes: int
    edges: int  # undirected and simple
    edges_in_file: int
    features: int
    classes: int
    unlabelled: int
    notes: tuple[Note, ...]
