"""Columns that say how a tool drew the graph. They describe no node, and colours often give the class away."""

from gssl.importing.column import Column
from gssl.importing.names import DRAWING, is_named
from gssl.importing.table import Table

PLACE, RGB = {"x", "y"}, {"r", "g", "b"}
STYLE = {"size", "color", "colour", "shape", "shape_type", "vx", "vy", "fx", "fy"}
COLOUR_CODE = r"^(#[0-9a-fA-F]{6}|#[0-9a-fA-F]{8}|rgba?\(.*\))$"


def drawing_columns(table: Table, is_graph_file: bool) -> list[Column]:
    """One such name alone may be a measurement, and a plain table may be about pixels: it takes several."""
    titles = {column.name.lower() for column in table.columns}
    if is_graph_file:
        is_drawn = titles >= RGB or (titles >= PLACE and bool(titles & STYLE))
    else:
        is_drawn = titles >= PLACE | RGB | {"size"}
    drawn = (PLACE | STYLE | {"z"} | (RGB if titles >= RGB else set())) if is_drawn else set()
    return [
        column
        for column in table.columns
        if column.name.lower() in drawn
        or (is_graph_file and "." in column.name and is_named(column.name.partition(".")[0], DRAWING))
        or (is_named(column.name, "(fill)?colou?r|fill") and column.matches(COLOUR_CODE).any())
    ]
