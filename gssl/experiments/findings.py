"""Words a comparison's findings. A pick is named only on validation scores, and only once all runs have ended."""

from collections.abc import Mapping
from itertools import compress
from typing import NamedTuple

from gssl.experiments.axis import Axis
from gssl.experiments.choice import best_per_method, highest, picked, settings_groups
from gssl.experiments.planning import assignments, with_details
from gssl.experiments.summary import AggregateResult
from gssl.experiments.table import Table, make_table
from gssl.figures.words import listed
from gssl.settings import show


class MethodScores(NamedTuple):
    validation: float
    test: float
    raw: bool  # whether it is the raw features


def _sentence(picks: list[str], ties: list[str]) -> str:
    clauses = [f"{verb} {'; '.join(items)}" for verb, items in (("picks", picks), ("ties", ties)) if items]
    return f"Validation {'. It '.join(clauses)}." if clauses else ""


def picks_sentence(scores: Mapping[str, Mapping[str, MethodScores]]) -> str:
    """Says which method validation picks, and its test score. `scores` is by place ("on cora"), then by method."""
    picks, ties = [], []
    for place, methods in scores.items():
        best = highest({name: one.validation for name, one in methods.items()})
        if len(best) > 1:
            ties.append(f"{listed(best)} {place}")
        elif len(methods) > 1:
            raw = [f"raw features {one.test:.1%}" for name, one in methods.items() if one.raw and name not in best]
            picks.append(with_details(f"{best[0]} {place}", [f"test {methods[best[0]].test:.1%}", *raw]))
    return _sentence(picks, ties)


def _is_raw(result: AggregateResult) -> bool:
    return bool(result.spec and result.spec.method == "raw")


def _ends_sentence(axis: Axis, results: list[AggregateResult]) -> str:
    return picks_sentence({
        f"at {axis.name} {show(end)}": {
            axis.series_name(result): MethodScores(result.validation, score.mean, _is_raw(result))
            for result in best_per_method([result for result in results if axis.x_of(result) == end])
            if result.validation is not None and (score := result.score())
        }
        for end in (axis.values[0], axis.values[-1])
    })  # fmt: skip


def _settings_sentence(results: list[AggregateResult]) -> str:
    picks, baselines = [], []
    for settings in settings_groups(results):
        if not (best := picked(settings)) or not (score := best[0].score()):
            continue
        if len(settings) > 1:
            tie = f"first of {len(best)} tied; " if len(best) > 1 else ""
            values = ", ".join(assignments(best[0].run.settings))
            picks.append(f"{values} for {best[0].run.title} ({tie}test {score.mean:.1%})")
        elif _is_raw(best[0]):
            baselines.append(f"Raw features score {score.mean:.1%}.")
    return " ".join([_sentence(picks, []), *baselines]) if picks else ""


def _table_sentences(table: Table) -> list[str]:
    sentences, compared = [], []
    for group, rows in table.groups.items():
        columns_won: dict[tuple[str, ...], list[str]] = {}
        for index, column in enumerate(table.columns):
            methods = best_per_method([result for row in rows if (result := row.results[index])])
            if len(methods) > 1:
                columns_won.setdefault(tuple(result.method_title for result in picked(methods)), []).append(column)
                compared += methods
        clauses = {titles: f"{listed(titles)} on {listed(columns)}" for titles, columns in columns_won.items()}
        picks = [text for titles, text in clauses.items() if len(titles) == 1]
        ties = [text for titles, text in clauses.items() if len(titles) > 1]
        if clauses:
            sentences.append(f"{group}: {_sentence(picks, ties)}")
    ahead = [f"{row.title} on {listed([*compress(table.columns, row.bold)])}" for row in table.rows if any(row.bold)]
    if compared:
        sentences.append(f"Measurably ahead on test data: {'; '.join(ahead) or 'none'}.")
    if not all(result.seed_scores().enough for result in compared):
        sentences.append("One seed is too few to compare a method that depends on it.")
    return sentences


def _with_caveats(sentences: list[str], results: list[AggregateResult]) -> list[str]:
    """Withholds the sentences while runs are still to do, and otherwise adds a note if any failed."""
    total = sum(len(result.runs) for result in results)
    left = total - sum(result.ended_count for result in results)
    if left:
        return [f"Nothing is picked yet, with {left} of {total} runs still to do."]
    return [*sentences, "What failed is left out."] if any(result.failure for result in results) else sentences


def table_findings(results: list[AggregateResult]) -> list[str]:
    """Returns a sentence for each group of the table, with the pick on each graph."""
    return _with_caveats(_table_sentences(make_table(results)), results)


def findings(results: list[AggregateResult]) -> list[str]:
    """Returns a sentence for each panel: each method's picked setting, or the picked method at the axis's ends."""
    axis = Axis.of(results)
    if not axis.name:
        return table_findings(results)
    sentences = [
        f"{title}: {sentence}"
        for title, members in axis.panels(results).items()
        if (sentence := _settings_sentence(members) if axis.of_settings else _ends_sentence(axis, members))
    ]
    return _with_caveats(sentences, results)
