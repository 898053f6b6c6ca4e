"""These are the values of the import options that settle an ambiguous file.

They stand apart from `request` so that `gssl --help` can list them without importing pydantic.
"""

from typing import Literal

Layout = Literal["edges", "matrix", "adjacency-list", "edge-index"]
Ends = Literal["ids", "positions"]
LabelLists = Literal["first", "unlabelled", "names"]
RowOrder = Literal["number", "graph"]
Separator = Literal[",", ";", "|", "tab", "space"]
DecimalMark = Literal[".", ","]
FeatureLists = Literal["positions", "values"]
