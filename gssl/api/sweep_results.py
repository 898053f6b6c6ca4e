"""What `gssl.sweep` and `gssl.verdict` return, and their commands print."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gssl.api.display import Report, Reported
from gssl.errors import GsslError
from gssl.experiments import appendix, documents, table
from gssl.experiments.advice import advice_of
from gssl.experiments.figures import sweep_figure, verdict_figure
from gssl.experiments.file import Sweep
from gssl.experiments.findings import findings
from gssl.experiments.planning import with_details
from gssl.experiments.running import SweepOutcome
from gssl.experiments.summary import AggregateResult, aggregate_seeds
from gssl.experiments.verdict import verdict_of
from gssl.figures import paper
from gssl.figures.standalone import Figure, standalone
from gssl.jobs.job import Watcher
from gssl.library.imports import Library
from gssl.runs import export

if TYPE_CHECKING:
    from pandas import DataFrame

ENDINGS = (*documents.DOCUMENTS, *(f".{kind}" for kind in paper.KINDS))


class SweepResult(list[dict[str, Any]], Reported):
    """A finished sweep, as the list of runs that `gssl sweep --json` prints."""

    def __init__(self, sweep: Sweep, outcome: SweepOutcome) -> None:
        super().__init__(outcome.rows())
        self._sweep = sweep
        self._results = aggregate_seeds(outcome.runs, outcome.failure)

    @property
    def failures(self) -> list[str]:
        """A line for each method and graph that failed, with the reason."""
        return documents.failure_lines(self._results)

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each run. Nested values get columns such as `scores.accuracy` and `settings.epochs`."""
        from pandas import json_normalize

        return json_normalize(list(self))

    def to_latex(self, path: str | Path | None = None, *, published: bool = False) -> str:
        """Returns the table for a paper, and also writes it to a `.tex` file if `path` is given."""
        if path is not None:
            export.check_destination(Path(path), [".tex"])
            self.save(path, published=published)
        return documents.as_latex(self._sweep, self._results, published).decode()

    def plot(self) -> Figure:
        """Draws the test scores: as curves if the sweep varies a number, and otherwise as bars."""
        return standalone(sweep_figure(self._results))

    def save(self, path: str | Path, *, published: bool = False) -> None:
        """Writes the table as `.tex` or `.csv`, a report as `.html`, or a two-column figure as `.pdf` or `.svg`."""
        path = Path(path)
        export.check_destination(path, ENDINGS)
        if write := documents.DOCUMENTS.get(path.suffix.lower()):
            export.write_file(path, lambda file: file.write(write(self._sweep, self._results, published)))
        else:
            self.plot().save(path, columns=2)

    def report(self, published: bool = False) -> Report:
        """Returns a row for each method and graph, with the findings and the protocol."""
        rows = [_cells(result, published) for result in self._results]
        below = [*findings(self._results), table.protocol(self._results, published)]
        chosen = Report(appendix.HEADER, appendix.rows(self._results), [appendix.caption(self._results)])
        return Report(list(rows[0]), [list(row.values()) for row in rows], (), below, chosen if chosen.rows else None)

    def _repr_html_(self) -> str:
        return replace(self.report(), above=[f"Failed: {line}" for line in self.failures]).html()


def _cells(result: AggregateResult, published: bool) -> dict[str, str]:
    def number(value: float | None, factor: float = 1, digits: int = 1) -> str:
        return "" if value is None else f"{factor * value:.{digits}f}"

    untrained, raw, figure = result.score("untrained"), result.score("raw"), table.published(result)
    majority = result.score("majority")
    return {
        "Method": result.method_title,
        "Graph": with_details(result.run.graph, [result.run.protocol]),
        "Score": result.metric[0],
        "Validation, %": number(result.validation, 100),
        "Test, %": result.text,
        "Untrained": number(untrained.mean if untrained else None, 100),
        "Raw": number(raw.mean if raw else None, 100),
        "Commonest class": number(majority.mean if majority else None, 100),
        "Cross-class cosine": number(result.cross_class_cosine, digits=2),
        "Seconds": number(result.seconds),
    } | ({"Published": str(figure[0]) if figure else ""} if published else {})


class VerdictResult(dict[str, Any], Reported):
    """The answers about a graph, as the dictionary that `gssl verdict --json` prints."""

    def __init__(self, outcome: SweepOutcome, progress: Watcher) -> None:
        results = aggregate_seeds(outcome.runs, outcome.failure)
        self._verdict, self._metric = verdict_of(results), results[0].metric[1]
        if self._verdict.obstacle:
            raise GsslError(self._verdict.obstacle)
        answers = self._verdict.answers
        super().__init__({key: {"helps": one.helps, "sentence": one.sentence} for key, one in answers.items()})
        self._advice: list[str] = []
        if advice := advice_of(self._verdict, Library()):
            advice.job.execute(progress)
            expected = advice.job.expected()
            self["advice"], self._advice = advice.as_dict(expected), advice.lines(expected)

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each candidate, with its validation score and its test score."""
        from pandas import DataFrame

        rows = [
            (one.title, one.group, one.validation, one.score.mean, one.score.spread, one.score.over, one.run_id)
            for one in self._verdict.candidates
        ]
        return DataFrame(rows, columns=["candidate", "group", "validation", "test", "std", "over", "run_id"])

    def plot(self) -> Figure:
        """Draws each candidate's test score."""
        return standalone(verdict_figure(self._verdict, self._metric), 150 + 36 * len(self._verdict.candidates))

    def report(self) -> Report:
        """Returns the candidates' scores, with the answers and the advice."""
        rows = [
            (one.title, one.group, f"{100 * one.validation:.1f}", one.score, one.score.over)
            for one in self._verdict.candidates
        ]
        if majority := self._verdict.majority:
            rows.append(("Commonest class", "", "", majority, majority.over))
        below = [answer.sentence for answer in self._verdict.answers.values()] + self._advice
        return Report(["Candidate", "", "Validation, %", f"Test {self._metric}, %", "± is over"], rows, below=below)
