"""What every format is read into: a table of edges, and perhaps one of nodes."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gssl.importing.column import Column
from gssl.importing.grid import Grid
from gssl.importing.table import Table


class Network(NamedTuple):
    edges: Table
    nodes: Table | None
    directed: bool | None = None  # where the format says
    id: str | None = None  # the node table's column that the edges refer to, where the format settles it
    is_one_file: bool = False  # a graph format, whose nodes and edges surely belong together
    declared: pa.Array | None = None  # the nodes that the edges' file names, with an edge or without
    bipartite: bool = False  # where the file says
    laid_out: Grid | None = None  # the file's own cells, if they are no edge table

    @classmethod
    def of_ends(
        cls, name: str, sources: pa.Array, targets: pa.Array, rows: np.ndarray, declared: pa.Array | None = None
    ) -> "Network":
        return cls(Table(name, [Column("source", sources), Column("target", targets)], rows), None, declared=declared)
