"""Methods by graphs, as in a paper."""

from dataclasses import dataclass

import numpy as np

from gssl.experiments.cells import detailed
from gssl.experiments.choice import clear_winner, picked_settings, tuned
from gssl.experiments.summary import Pooled, grouped
from gssl.methods.registry import descriptions
from gssl.runs.scores import uses_probe
from gssl.runs.spec import RunSpec

_BOLD = (
    "Bold: picked on validation data, and above every other method of its group that did not fail, "
    "by a paired 95% interval over test data and seeds."
)
_PICKED = "†: the setting that validation picks for its method."
_RANKS = "Mean rank is by test score, over the graphs that the whole group ran on. Failed runs rank last."


@dataclass(frozen=True)
class Row:
    block: str  # rows are ranked and compared only within one
    title: str
    cells: list[Pooled | None]
    bold: list[bool]
    picked: list[bool]  # of its method's settings
    rank: float | None
    published: list[float | None]

    @property
    def costs(self) -> list[str]:
        """Mean rank, median seconds a run, and the most memory of any."""
        done = [cell for cell in self.cells if cell and cell.results]
        seconds, peak = (
            np.median([cell.seconds or 0 for cell in done] or [0]),
            max([cell.peak_bytes or 0 for cell in done] or [0]),
        )
        return [
            "" if self.rank is None else f"{self.rank:.1f}",
            f"{seconds:.1f}" * bool(done),
            f"{peak / 1e6:.0f}" * bool(done),
        ]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]
    caption: str

    COSTS = ("Mean rank", "Seconds", "Peak MB")

    @property
    def blocks(self) -> dict[str, list[Row]]:
        return grouped(self.rows, lambda row: row.block)


def _block(spec: RunSpec | None) -> str:
    if spec is None:
        return "Could not run"
    return f"{spec.task.kind.title}, {'with labels' if spec.task.uses_labels else 'learned without labels'}"


def published(result: Pooled | None) -> tuple[float, str] | None:
    """The paper's figure and its source, if it is for this very graph, task, split and unaltered method."""
    job = result and result.cell.job
    if not job or job.spec.changed or not job.spec.graph.listed or job.spec.graph.altered:
        return None
    about = descriptions().get(job.spec.method)
    for reported in about.reported if about else ():
        same = (reported.task, reported.split) == (job.spec.task.name, job.split)
        if same and (figure := reported.scores.get(job.spec.graph.name)):
            return figure, reported.source
    return None


def _ranks(column: list[Pooled | None]) -> np.ndarray | None:
    """Ranks by test score, failures last. A column has them once all its methods have ended and one has a score."""
    ended = [result for result in column if result and result.ended]
    means = np.round([score.mean if not one.failure and (score := one.score()) else -1 for one in ended], 9)
    if len(ended) < len(column) or means.max() < 0:
        return None
    return (means[:, None] < means).sum(axis=1) + ((means[:, None] == means).sum(axis=1) + 1) / 2


def _mean_ranks(grid: list[list[Pooled | None]]) -> list[float | None]:
    """Settings get no rank, as it would invite a choice on test data."""
    results = [result for column in grid for result in column if result]
    ranks = [found for column in grid if (found := _ranks(column)) is not None]
    ranked = ranks and len(grid[0]) > 1 and all(one.ended for one in results) and len(tuned(results)) == len(results)
    return np.mean(ranks, axis=0).tolist() if ranked else [None] * len(grid[0])


def make_table(results: list[Pooled], with_published: bool = False) -> Table:
    protocols = len({result.cell.protocol for result in results}) > 1
    places = {one: detailed(one.cell.graph, [one.cell.protocol] if protocols else []) for one in results}
    columns, settings = list(dict.fromkeys(places.values())), picked_settings(results)
    usual = {result.cell.title: _block(result.spec) for result in results if result.spec}
    blocks = grouped(results, lambda one: _block(one.spec) if one.spec else usual.get(one.cell.title, _block(None)))
    rows = []
    for block, members in sorted(blocks.items(), key=lambda pair: "without" not in pair[0]):
        found = {(result.method_title, places[result]): result for result in members}
        titles = dict.fromkeys(result.method_title for result in members)
        grid = [[found.get((title, column)) for title in titles] for column in columns]
        winners = {clear_winner(list(filter(None, column))) for column in grid} - {None}
        for title, cells, rank in zip(titles, zip(*grid, strict=True), _mean_ranks(grid), strict=True):
            figures = [paper[0] if with_published and (paper := published(cell)) else None for cell in cells]
            bold, marked = ([cell in chosen for cell in cells] for chosen in (winners, settings))
            rows.append(Row(block, title, list(cells), bold, marked, rank, figures))
    notes = [protocol(results, with_published), _BOLD]
    notes += [_PICKED] if settings else []
    notes += [_RANKS] if any(row.rank for row in rows) else []
    return Table(columns, rows, " ".join(notes))


def _grouped(pairs: list[tuple[str, str]]) -> str:
    """`a` if all graphs have it, or else `a (cora, texas); b (actor)`."""
    graphs = grouped(dict.fromkeys(pairs), lambda pair: pair[0])
    return "; ".join(detailed(key, [name for _, name in own if len(graphs) > 1]) for key, own in graphs.items())


def spread_over(results: list[Pooled]) -> str:
    """What the standard deviations are taken over, or nothing if there is no score."""
    overs = {result: score.over for result in results if (score := result.score())}
    single = {result: over for result, over in overs.items() if not over.endswith("seeds")}
    seeds = _grouped([(f"{len(one.cells)} seeds", one.cell.family) for one in overs if one not in single])
    splits = _grouped([(over, result.cell.family) for result, over in single.items()])
    return f"{seeds} or, where seeds give no spread, over {splits}" if seeds and splits else seeds or splits


def protocol(results: list[Pooled], with_published: bool) -> str:
    jobs = [(job, result) for result in results if (job := result.cell.job)]
    if not jobs:
        return "No run could be made."
    over = spread_over(results)
    splits = _grouped([(job.split, result.cell.family) for job, result in jobs if job.split])
    probes = dict.fromkeys(job.probe for job, _ in jobs if uses_probe(job.spec))
    tasks = dict.fromkeys(job.spec.task.kind for job, _ in jobs)
    sources = dict.fromkeys(found[1] for result in results if with_published and (found := published(result)))
    sentences = [
        f"Test {_grouped([(result.metric[1], result.cell.family) for _, result in jobs])}, in %.",
        over and f"Mean ± standard deviation over {over}.",
        f"Preset: {', '.join(dict.fromkeys(job.spec.preset for job, _ in jobs))}.",
        splits and f"Split: {splits}.",
        probes
        and f"Label-free embeddings are scored by a linear probe ({' or '.join(probes)}) chosen on validation nodes.",
        *(task.table_note for task in tasks),
        "Seconds are the median training time on "
        f"{' and '.join(dict.fromkeys(job.spec.device.partition(':')[0].upper() for job, _ in jobs))}.",
        sources and f"Published figures, in square brackets, come from tuned runs: {'; '.join(sources)}.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)
