"""This module finds an edge table's column of weights, and reads it."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from gssl.data.weights import is_heavy_tailed, magnitudes, with_gaps_filled
from gssl.errors import GsslError
from gssl.importing.log import ImportLog, option_with_each, quoted
from gssl.importing.tables import column_names
from gssl.importing.tables.column import ANY_NUMBER, Column, names_of
from gssl.importing.tables.column_names import has_word, is_named
from gssl.importing.tables.table import Table

SAMPLE_ROWS = 10_000
CURRENCY = r"^(-?)\p{Sc}\s*|\s*\p{Sc}$"
# Years, days such as 20240131, and Unix times from 1985 to 2049 in seconds and in their thousandths.
TIME_RANGES = [(1800, 2100), (18000101, 21001231), *((4.8e8 * 1000**power, 2.5e9 * 1000**power) for power in range(4))]


def weight_column(table: Table, ends: tuple[Column, Column], given: str | None, log: ImportLog) -> Column | None:
    """Returns the column named `given`, or else the likeliest, and reports all the others as unused."""
    others = [column for column in table.columns if column not in ends]
    reasons = {column: _why_no_weight(column) for column in others}
    if given is None:
        chosen = _likeliest(table, [column for column in others if not reasons[column]], log)
    else:
        chosen = table.column(given) if given else None
        if chosen in ends:
            raise GsslError(f"Column {given!r} of {table.name} cannot be both an end and the weight of the edges.")
    unused = {column.name: reasons[column] or "not chosen as the weight" for column in others if column is not chosen}
    log.leave_out_each(table.name, "column", unused)
    return chosen


def could_be_weight(column: Column) -> bool:
    """Returns whether most of a column's first cells are numbers."""
    top = _top(column)
    return bool(2 * top.matches(ANY_NUMBER).sum() > top.filled)


def _top(column: Column) -> Column:
    """Returns the first cells that are filled."""
    return _without_currency(Column(column.name, column.cells.filter(~column.missing)[:SAMPLE_ROWS]))


def _without_currency(column: Column) -> Column:
    if not column.is_text or not pc.any(pc.match_substring_regex(column.cells[:SAMPLE_ROWS], CURRENCY)).as_py():
        return column
    return replace(column, cells=pc.replace_substring_regex(column.cells, CURRENCY, r"\1"))


def _why_no_weight(column: Column) -> str:
    """Returns in a few words why a column holds no weights, or "" if it may."""
    name = column.name
    is_weight_name = _rank(column) < len(column_names.WEIGHTS)
    if has_word(name, column_names.TIME) and not is_weight_name:
        return "times"
    if not could_be_weight(column):
        return "ids or codes" if has_word(name, column_names.EDGE_CODE) else "no numbers"
    if column.distinct == 1 and not column.missing.any():
        return "the same for every edge"
    if is_named(name, column_names.ROW_NUMBER) or has_word(name, column_names.EDGE_CODE):
        return "ids or codes"
    if has_word(name, column_names.DISTANCE) and _rank(column):
        return "distances, which grow as a tie weakens"
    if is_weight_name:
        return ""
    top = _top(column)
    values = top.numbers[np.isfinite(top.numbers)]
    if not len(values):  # they have decimal commas
        return ""
    low, high = values.min(), values.max()
    if any(start <= low and high <= stop for start, stop in TIME_RANGES):
        return "times"
    counts_up = len(values) > 10 and (np.diff(values) == 1).all()
    is_code = low <= 0 and high <= 10 and low >= -1
    return "ids or codes" if not top.is_fractional and (counts_up or is_code) else ""


def _rank(column: Column) -> int:
    """Returns the place of the first of `WEIGHTS` that names a column, or one past the last."""
    patterns = column_names.WEIGHTS
    return next((rank for rank, pattern in enumerate(patterns) if has_word(column.name, pattern)), len(patterns))


def _likeliest(table: Table, candidates: list[Column], log: ImportLog) -> Column | None:
    """Returns the candidate with the most telling name. One without such a name counts if it is the only one."""
    best = min(map(_rank, candidates), default=0)
    likely = [column for column in candidates if _rank(column) == best]
    likely = [column for column in likely if is_named(column.name, "weights?")] or likely
    if len(likely) > 1 and best == len(column_names.WEIGHTS):
        return None if table.named else likely[0]  # edge lists put the weight third
    if len(likely) > 1:
        titles = names_of(likely)
        advice = option_with_each("weight", [*titles[:5], ""])
        log.ambiguous(f"The weight in {table.name} may be {quoted(titles, ' or ')}, or there is none. Give {advice}.")
    return likely[0] if likely else None


def weight_values(table: Table, column: Column, decimal: str | None, log: ImportLog) -> np.ndarray:
    """Returns a column as numbers with NaN for the missing ones, and refuses any other cell."""
    (column,) = replace(table, columns=[_without_currency(column)]).with_decimal(decimal, log).columns
    if not column.is_numeric:
        bad = np.isnan(column.numbers) & ~column.missing
        table.refuse(column, bad, 'is not a number. Correct it, or give --weight "" to do without weights.')
    return column.numbers


def usable_weights(values: np.ndarray, where: str, default: float | None, log: ImportLog) -> np.ndarray:
    """Returns the weights with `default`, or else their median, in the gaps, and reports how they will count."""
    gaps = ~np.isfinite(values)
    weights = with_gaps_filled(values) if default is None else np.where(gaps, default, values)
    log.note("read", len(weights), f"The edges' weights are {where}.")
    filling = "their median" if default is None else f"{default:g}"
    log.note("filled", gaps.sum(), f"Missing and infinite weights became {filling}.")
    log.note("read", np.sum(weights < 0), "Negative weights are kept, and count by their magnitude.")
    log.note("read", np.sum(weights == 0), "Edges of weight 0 are kept, and count as much as the weakest other edge.")
    if is_heavy_tailed(magnitudes(weights)):
        log.note("read", len(weights), "The weights are heavy-tailed, so message passing takes their logarithm.")
    return weights
