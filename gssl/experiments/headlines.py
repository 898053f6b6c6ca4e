"""What a comparison shows, in sentences. They name a pick only on validation scores, and only once all runs are in."""

from collections.abc import Iterable, Mapping
from itertools import compress
from typing import NamedTuple

from gssl.experiments.axis import Axis
from gssl.experiments.cells import assignments, detailed
from gssl.experiments.choice import finalists, highest, picked, tuned
from gssl.experiments.summary import Pooled
from gssl.experiments.table import Table, make_table
from gssl.settings import show


class Entrant(NamedTuple):
    validation: float
    test: float
    raw: bool  # whether it is the raw features


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _sentence(picks: list[str], ties: list[str]) -> str:
    clauses = [f"{verb} {'; '.join(own)}" for verb, own in (("picks", picks), ("ties", ties)) if own]
    return f"Validation {'. It '.join(clauses)}." if clauses else ""


def picks_sentence(contests: Mapping[str, Mapping[str, Entrant]]) -> str:
    """Which method validation picks in each place, such as "on cora", and what that method scores on test data."""
    picks, ties = [], []
    for place, entrants in contests.items():
        best = highest({name: entrant.validation for name, entrant in entrants.items()})
        if len(best) > 1:
            ties.append(f"{_listed(best)} {place}")
        elif len(entrants) > 1:
            raw = [f"raw features {one.test:.1%}" for name, one in entrants.items() if one.raw and name not in best]
            picks.append(detailed(f"{best[0]} {place}", [f"test {entrants[best[0]].test:.1%}", *raw]))
    return _sentence(picks, ties)


def _is_raw(result: Pooled) -> bool:
    return bool(result.spec and result.spec.method == "raw")


def _at_the_ends(axis: Axis, results: list[Pooled]) -> str:
    return picks_sentence({
        f"at {axis.name} {show(end)}": {
            axis.series(result): Entrant(result.validation, score.mean, _is_raw(result))
            for result in finalists([result for result in results if axis.place(result) == end])
            if result.validation is not None and (score := result.score())
        }
        for end in (axis.values[0], axis.values[-1])
    })  # fmt: skip


def _of_settings(results: list[Pooled]) -> str:
    picks, baselines = [], []
    for settings in tuned(results):
        if not (best := picked(settings)) or not (score := best[0].score()):
            continue
        if len(settings) > 1:
            tie = f"first of {len(best)} tied; " if len(best) > 1 else ""
            values = ", ".join(assignments(best[0].cell.grid))
            picks.append(f"{values} for {best[0].cell.title} ({tie}test {score.mean:.1%})")
        elif _is_raw(best[0]):
            baselines.append(f"Raw features score {score.mean:.1%}.")
    return " ".join([_sentence(picks, []), *baselines]) if picks else ""


def _of_table(table: Table) -> list[str]:
    sentences, compared = [], []
    for block, rows in table.blocks.items():
        won: dict[tuple[str, ...], list[str]] = {}
        for column, cells in zip(table.columns, zip(*(row.cells for row in rows), strict=True), strict=True):
            if len(rivals := finalists(list(filter(None, cells)))) > 1:
                won.setdefault(tuple(result.method_title for result in picked(rivals)), []).append(column)
                compared += rivals
        clauses = {titles: f"{_listed(titles)} on {_listed(columns)}" for titles, columns in won.items()}
        picks, ties = ([text for titles, text in clauses.items() if (len(titles) > 1) == tie] for tie in (False, True))
        sentences += [f"{block}: {_sentence(picks, ties)}"] if won else []
    ahead = [f"{row.title} on {_listed(compress(table.columns, row.bold))}" for row in table.rows if any(row.bold)]
    if compared:
        sentences.append(f"Measurably ahead on test data: {'; '.join(ahead) or 'none'}.")
    if not all(result.runs().enough for result in compared):
        sentences.append("One seed is too few to judge a method that depends on it.")
    return sentences


def _unfinished(results: list[Pooled]) -> list[str]:
    ended, every = sum(len(one.results) + len(one.failures) for one in results), sum(len(one.cells) for one in results)
    return [f"Nothing is picked yet, with {every - ended} of {every} runs still to do."] if ended < every else []


def _failed(results: list[Pooled]) -> list[str]:
    return ["What failed is left out."] if any(result.failure for result in results) else []


def table_headlines(results: list[Pooled]) -> list[str]:
    """For each group of the table, the pick on each graph."""
    return _unfinished(results) or [*_of_table(make_table(results)), *_failed(results)]


def headlines(results: list[Pooled]) -> list[str]:
    """A sentence for each panel: each method's picked setting, or the picked method at both ends of the dial."""
    axis = Axis.of(results)
    if not axis.name:
        return table_headlines(results)
    sentences = (
        f"{title}: {sentence}"
        for title, members in axis.panels(results).items()
        if (sentence := _of_settings(members) if axis.of_settings else _at_the_ends(axis, members))
    )
    return _unfinished(results) or [*sentences, *_failed(results)]
