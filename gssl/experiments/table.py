"""Builds a paper's results table, with a row for each method and a column for each graph."""

from dataclasses import dataclass

import numpy as np

from gssl.experiments.appendix import tuning_note
from gssl.experiments.choice import clear_winner, picked_settings, settings_groups
from gssl.experiments.planning import with_details
from gssl.experiments.summary import AggregateResult, grouped
from gssl.methods.registry import descriptions
from gssl.runs.edges import weights_note
from gssl.runs.run import Run
from gssl.runs.scores import uses_probe
from gssl.runs.spec import RunSpec

COST_COLUMNS = ("Mean rank", "Seconds", "Peak MB")
_NO_GROUP = "Could not run"
_BOLD = (
    "Bold: picked on validation data, and above every other method of its group that did not fail, "
    "by a paired 95% interval over test data and seeds."
)
_PICKED = "†: the setting that validation picks for its method."
_RANKS = "Mean rank is by test score, over the graphs that the whole group ran on. Failed runs rank last."


@dataclass(frozen=True)
class Row:
    group: str  # rows are ranked and compared only within one
    title: str
    results: list[AggregateResult | None]
    bold: list[bool]
    picked: list[bool]  # of its method's settings
    rank: float | None
    published: list[float | None]

    @property
    def costs(self) -> list[str]:
        """The texts of the mean rank, the median seconds of a run, and the most memory of any."""
        rank = "" if self.rank is None else f"{self.rank:.1f}"
        done = [result for result in self.results if result and result.evaluations]
        if not done:
            return [rank, "", ""]
        seconds = np.median([result.seconds or 0 for result in done])
        return [rank, f"{seconds:.1f}", f"{max(result.peak_bytes or 0 for result in done) / 1e6:.0f}"]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]
    summary: str  # what the numbers are
    notes: str  # how they were measured and marked

    @property
    def caption(self) -> str:
        return f"{self.summary} {self.notes}"

    @property
    def header(self) -> list[str]:
        return ["Method", *self.columns, *COST_COLUMNS]

    @property
    def groups(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.group)


def _group_title(spec: RunSpec) -> str:
    return f"{spec.task.kind.title}, {'with labels' if spec.task.uses_labels else 'learned without labels'}"


def published(result: AggregateResult | None) -> tuple[float, str] | None:
    """Returns the paper's score and its source, if it is for this very graph, task, split and unaltered method."""
    job = result.run.job if result else None
    stated = result.run.search or job if result else None  # tuning does not alter a method
    if not job or not stated or stated.spec.changed or not job.spec.graph.listed or job.spec.graph.altered:
        return None
    about = descriptions().get(job.spec.method)
    for reported in about.reported if about else ():
        same = (reported.task, reported.split) == (job.spec.task.name, job.split)
        if same and (figure := reported.scores.get(job.spec.graph.name)):
            return figure, reported.source
    return None


def _ranks(column: list[AggregateResult | None]) -> np.ndarray | None:
    """Ranks by test score, failures last. A column has them once all its methods have ended and one has a score."""
    ended = [result for result in column if result and result.ended]
    means = np.round([score.mean if not one.failure and (score := one.score()) else -1 for one in ended], 9)
    if len(ended) < len(column) or means.max() < 0:
        return None
    return (means[:, None] < means).sum(axis=1) + ((means[:, None] == means).sum(axis=1) + 1) / 2  # ties share a rank


def _mean_ranks(grid: list[list[AggregateResult | None]]) -> list[float | None]:
    """Averages each row's ranks. Settings get none, as a rank would invite a choice on test data."""
    results = [result for column in grid for result in column if result]
    ranks = [found for column in grid if (found := _ranks(column)) is not None]
    compares_settings = len(settings_groups(results)) < len(results)
    if not ranks or len(grid[0]) < 2 or compares_settings or not all(result.ended for result in results):
        return [None] * len(grid[0])
    return np.mean(ranks, axis=0).tolist()


def make_table(results: list[AggregateResult], with_published: bool = False) -> Table:
    """Lays the results out in groups of one task and use of labels, the label-free groups first."""
    several_protocols = len({result.run.protocol for result in results}) > 1
    column_of = {one: with_details(one.run.graph, [one.run.protocol] if several_protocols else []) for one in results}
    columns = list(dict.fromkeys(column_of.values()))
    settings = picked_settings(results)
    usual = {result.run.title: _group_title(result.spec) for result in results if result.spec}
    groups = grouped(results, lambda one: _group_title(one.spec) if one.spec else usual.get(one.run.title, _NO_GROUP))
    rows = []
    for group, members in sorted(groups.items(), key=lambda pair: "without" not in pair[0]):
        found = {(result.method_title, column_of[result]): result for result in members}
        titles = dict.fromkeys(result.method_title for result in members)
        grid = [[found.get((title, column)) for title in titles] for column in columns]
        winners = {clear_winner(list(filter(None, column))) for column in grid} - {None}
        for title, in_row, rank in zip(titles, zip(*grid, strict=True), _mean_ranks(grid), strict=True):
            figures = [paper[0] if with_published and (paper := published(result)) else None for result in in_row]
            bold = [result in winners for result in in_row]
            rows.append(Row(group, title, list(in_row), bold, [result in settings for result in in_row], rank, figures))
    summary, *notes = [*_protocol_sentences(results, with_published), _BOLD]
    notes += [_PICKED] if settings else []
    notes += [_RANKS] if any(row.rank for row in rows) else []
    return Table(columns, rows, summary, " ".join(notes))


def _by_graph(pairs: list[tuple[str, str]]) -> str:
    """Words (text, graph) pairs: `a` if all graphs have it, or else `a (cora, texas); b (actor)`."""
    graphs = grouped(dict.fromkeys(pairs), lambda pair: pair[0])
    return "; ".join(with_details(key, [name for _, name in own if len(graphs) > 1]) for key, own in graphs.items())


def spread_over(results: list[AggregateResult]) -> str:
    """Says what the standard deviations are taken over, or returns an empty string if there is no score."""
    overs = {result: score.over for result in results if (score := result.score())}
    single = {result: over for result, over in overs.items() if not over.endswith("seeds")}
    seeds = _by_graph([(f"{len(one.runs)} seeds", one.run.base_graph) for one in overs if one not in single])
    splits = _by_graph([(over, result.run.base_graph) for result, over in single.items()])
    return f"{seeds} or, where seeds give no spread, over {splits}" if seeds and splits else seeds or splits


def _direction_note(results: list[AggregateResult]) -> str:
    """Names the methods that followed the edges of a directed graph one way, and so saw another graph than the rest."""
    directed = [(one.spec.direction, one) for one in results if one.spec and one.spec.direction]
    one_way = grouped((pair for pair in directed if pair[0] != "both"), lambda pair: pair[1].method_title)
    graphs = list(dict.fromkeys(one.run.base_graph for _, one in directed))
    parts = []
    for title, own in one_way.items():
        for way, pairs in grouped(own, lambda pair: pair[0]).items():
            where = dict.fromkeys(one.run.base_graph for _, one in pairs)
            parts.append(with_details(f"{title} {way}", where if len(where) < len(graphs) else ()))
    return f"Edge direction on {', '.join(graphs)}: {'; '.join(parts)}; otherwise both." if parts else ""


def _unpacked_note(results: list[AggregateResult]) -> str:
    """Names the results that rest on a run from a pack, whose training this store cannot vouch for."""
    unpacked = [one for one in results if any(run.job and Run(run.job.spec).unpacked for run in one.runs)]
    methods = grouped(unpacked, lambda one: one.method_title).items()
    parts = [f"{title} on {', '.join(dict.fromkeys(one.run.graph for one in own))}" for title, own in methods]
    return f"Trained elsewhere and unpacked: {'; '.join(parts)}." if parts else ""


def _majority_note(results: list[AggregateResult]) -> str:
    """Gives what always answering the commonest class scores, which in a ranking is the chance value."""
    scored = [(one, score) for one in results if (score := one.score("majority"))]
    several = len({one.run.protocol for one, _ in scored}) > 1
    scores = _by_graph([
        (f"{100 * score.mean:.1f}", " ".join([one.run.base_graph, *[one.run.protocol] * several]).strip())
        for one, score in scored
    ])  # fmt: skip
    return f"Always answering the commonest class scores {scores}." if scores else ""


def protocol(results: list[AggregateResult], with_published: bool) -> str:
    """Says in a few sentences how the scores were measured, for a table's caption."""
    return " ".join(_protocol_sentences(results, with_published))


def _protocol_sentences(results: list[AggregateResult], with_published: bool) -> list[str]:
    """The first of these says what the numbers are."""
    jobs = [(job, result) for result in results if (job := result.run.job)]
    if not jobs:
        return ["No run could be made."]
    over = spread_over(results)
    splits = _by_graph([(job.split, result.run.base_graph) for job, result in jobs if job.split])
    probe = " or ".join(dict.fromkeys(job.probe for job, _ in jobs if uses_probe(job.spec)))
    tasks = dict.fromkeys(job.spec.task.kind for job, _ in jobs)
    sources = dict.fromkeys(found[1] for result in results if with_published and (found := published(result)))
    devices = dict.fromkeys(job.spec.device.partition(":")[0].upper() for job, _ in jobs)
    sentences = [
        f"Test {_by_graph([(result.metric[1], result.run.base_graph) for _, result in jobs])}, in %."
        + (f" Mean ± standard deviation over {over}." if over else ""),
        _majority_note(results),
        f"Preset: {', '.join(dict.fromkeys(job.spec.preset for job, _ in jobs))}.",
        tuning_note(results),
        _direction_note(results),
        weights_note((one.method_title, one.run.base_graph, job.spec.edge_weights) for job, one in jobs),
        f"Split: {splits}." if splits else "",
        f"Label-free embeddings are scored by a linear probe ({probe}) chosen on validation nodes." if probe else "",
        *(task.table_note for task in tasks),
        _unpacked_note(results),
        f"Seconds are the median training time on {' and '.join(devices)}.",
        f"Published figures, in square brackets, come from tuned runs: {'; '.join(sources)}." if sources else "",
    ]
    return list(filter(None, sentences))
