"""The values of the import options that settle an ambiguous file. `gssl --help` reads them without pydantic."""

from typing import Literal

Layout = Literal["edges", "matrix", "adjacency-list", "edge-index"]
Ends = Literal["ids", "positions"]
LabelLists = Literal["first", "unlabelled", "names"]
RowOrder = Literal["number", "graph"]
