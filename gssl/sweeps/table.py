"""Methods by graphs, as in a paper."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from gssl.analysis.paired import difference
from gssl.runs.spec import RunSpec
from gssl.store.paths import ASSETS
from gssl.sweeps.summary import Pooled
from gssl.training.tasks.choice import TASKS

_RULES = " Bold: above every other method of its group, by a paired 95% interval. Failed runs rank last."


@dataclass(frozen=True)
class Row:
    block: str  # rows are ranked and compared only within one
    title: str
    cells: list[Pooled | None]
    bold: list[bool]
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


def _block(spec: RunSpec | None) -> str:
    if spec is None:
        return "Could not run"
    return f"{TASKS[spec.task.name]}, {'with labels' if spec.task.split else 'learned without labels'}"


@cache
def _published() -> list[dict[str, Any]]:
    return tomllib.loads((ASSETS / "published.toml").read_text(encoding="utf-8"))["figures"]


def published(result: Pooled | None) -> tuple[float, str] | None:
    """The paper's figure and its source, if it is for this very graph, task, split and unaltered method."""
    job = result and result.cell.job
    if not job or job.spec.changed or not job.spec.graph.listed or job.spec.graph.altered:
        return None
    for entry in _published():
        same = (entry.get("task", "nodes"), entry.get("split")) == (job.spec.task.name, job.split)
        if same and (figure := entry["scores"].get(job.spec.method, {}).get(job.spec.graph.name)):
            return figure, entry["source"]
    return None


def _clearly_best(column: list[Pooled | None]) -> int | None:
    scores = {index: cell.scores() for index, cell in enumerate(column) if cell and cell.scores()}
    if len(scores) < 2 or any(cell and not cell.failure and len(cell.results) < len(cell.cells) for cell in column):
        return None
    best = max(scores, key=lambda index: float(np.mean([score.mean for score in scores[index]])))
    gaps = (difference(scores[best], others) for index, others in scores.items() if index != best)
    return best if all(gap and gap.low > 0 for gap in gaps) else None


def _ranks(column: list[Pooled | None]) -> np.ndarray | None:
    """A failure ranks last. A column counts once all its methods have ended and one has a score."""
    if not all(cell and (cell.results or cell.failure) for cell in column):
        return None
    means = np.array([score.mean if cell and (score := cell.score()) else -1 for cell in column]).round(9)
    return (
        (means[:, None] < means).sum(axis=1) + ((means[:, None] == means).sum(axis=1) + 1) / 2
        if means.max() >= 0
        else None
    )


def make_table(results: list[Pooled], with_published: bool = False) -> Table:
    protocols = len({result.cell.protocol for result in results}) > 1
    places = [
        result.cell.graph + f" ({result.cell.protocol})" * (protocols and bool(result.cell.protocol))
        for result in results
    ]
    columns, usual = (
        list(dict.fromkeys(places)),
        {result.method_title: _block(result.spec) for result in results if result.spec},
    )
    blocks: dict[str, dict[str, dict[str, Pooled]]] = {}
    for result, place in zip(results, places, strict=True):
        block = _block(result.spec) if result.spec else usual.get(result.method_title, _block(None))
        blocks.setdefault(block, {}).setdefault(result.method_title, {})[place] = result
    rows = []
    for block, methods in sorted(blocks.items(), key=lambda pair: "without" not in pair[0]):
        grid = [[cells.get(column) for cells in methods.values()] for column in columns]
        best, ranks = (
            [_clearly_best(column) for column in grid],
            [found for column in grid if (found := _ranks(column)) is not None],
        )
        for index, title in enumerate(methods):
            cells = [column[index] for column in grid]
            rank = float(np.mean([found[index] for found in ranks])) if ranks and len(methods) > 1 else None
            figures = [paper[0] if with_published and (paper := published(cell)) else None for cell in cells]
            rows.append(Row(block, title, cells, [winner == index for winner in best], rank, figures))
    return Table(columns, rows, protocol(results, with_published) + _RULES)


def _grouped(pairs: list[tuple[str, str]]) -> str:
    """`a` if all graphs have it, or else `a (cora, texas); b (actor)`."""
    graphs = {key: list(dict.fromkeys(graph for other, graph in pairs if other == key)) for key, _ in pairs}
    return "; ".join(key + f" ({', '.join(names)})" * (len(graphs) > 1) for key, names in graphs.items())


def protocol(results: list[Pooled], with_published: bool) -> str:
    jobs = [(job, result) for result in results if (job := result.cell.job)]
    if not jobs:
        return "No run could be made."
    scored = [(score.over, result.cell.family) for _, result in jobs if (score := result.score())]
    splits = _grouped([(job.split, result.cell.family) for job, result in jobs if job.split])
    probes = dict.fromkeys(job.probe for job, _ in jobs if job.spec.task.name == "nodes" and not job.spec.task.split)
    tasks = {job.spec.task.name for job, _ in jobs}
    sources = dict.fromkeys(found[1] for result in results if with_published and (found := published(result)))
    sentences = [
        f"Test {_grouped([(result.metric[1], result.cell.family) for _, result in jobs])}, in %.",
        scored and f"Mean ± standard deviation over {_grouped(scored)}.",
        f"Preset: {', '.join(dict.fromkeys(job.spec.preset for job, _ in jobs))}.",
        splits and f"Split: {splits}.",
        probes and f"Label-free embeddings are scored by a {' or '.join(probes)} probe chosen on validation nodes.",
        "links" in tasks and "Links: a tenth of the edges, hidden from training, against as many non-edges.",
        "graphs" in tasks and "Graphs: an SVM under 10-fold cross-validation.",
        "discovery" in tasks and "New classes: all test nodes, under one matching of clusters to classes.",
        "Seconds are the median training time on "
        f"{' and '.join(dict.fromkeys(job.spec.device.partition(':')[0].upper() for job, _ in jobs))}.",
        sources and f"Published figures, in square brackets, come from tuned runs: {'; '.join(sources)}.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)
