"""`Result` is what `gssl.train` returns."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.analysis.score import Score
from gssl.api.display import Report, Reported
from gssl.api.graphs import GraphLike
from gssl.api.progress import watching
from gssl.data.matrices import dense
from gssl.errors import GsslError
from gssl.importing.request import Note
from gssl.jobs.job import Job, Watcher
from gssl.runs import export, reproduce
from gssl.runs.class_notes import class_notes
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.predict import Predict
from gssl.runs.run import Run
from gssl.runs.scores import Subject, protocol_note, score_titles, subject_titles

if TYPE_CHECKING:
    from pandas import DataFrame

    from gssl.figures.standalone import Figure


@dataclass(frozen=True, repr=False)
class Result(Reported):
    """A finished run, with its scores and its embedding."""

    run: Run
    cached: bool
    split: str | None
    probe: str | None
    all_scores: dict[Subject, dict[str, Score]]
    notes: tuple[Note, ...] = ()  # on how an added embedding was read

    @property
    def run_id(self) -> str:
        return self.run.id

    @property
    def device(self) -> str:
        return self.run.spec.device.partition(":")[0]

    @property
    def seconds(self) -> float:
        """The time that training took, also when the run comes from the store."""
        return self.run.outcome.seconds

    @property
    def scores(self) -> dict[str, float]:
        return {name: score.mean for name, score in self.all_scores["trained"].items()}

    @property
    def baselines(self) -> dict[str, dict[str, float]]:
        """The same scores for the `raw` features, the method's `untrained` encoder, and the `majority` class."""
        others = {subject: scores for subject, scores in self.all_scores.items() if subject != "trained"}
        return {subject: {name: score.mean for name, score in scores.items()} for subject, scores in others.items()}

    @property
    def mix(self) -> dict[str, float] | None:
        """Each signal's mean share over the splits, if the method mixes signals."""
        return self.run.outcome.mix

    @cached_property
    def embedding(self) -> np.ndarray:
        """The (nodes, dimensions) embedding, with a row for each of `node_ids`."""
        return dense(self.run.embedding())

    @cached_property
    def node_ids(self) -> list[str]:
        return self.run.node_ids().tolist()

    @cached_property
    def predictions(self) -> "DataFrame":
        """Every node's class and probabilities, as `gssl.predict` gives them for this run. All labels are fitted."""
        with watching(None) as watch:
            return Predict.of(self.run.spec.graph, self.run.spec).get(watch).to_pandas()

    def save(self, path: str | Path) -> None:
        """Writes the embedding by node id to a `.csv`, `.parquet`, or `.zip` for TensorBoard's Projector."""
        export.write_embedding(self.run, Path(path))

    def embed(self, graph: GraphLike, *, device: str = "auto") -> np.ndarray:
        """Embeds another graph, which has the same features, with this run's weights."""
        from gssl.api.embedding import embed

        return embed(self.run, graph, device)[1]

    def plot(
        self, name: str, *beside: "Result", epoch: int | None = None, progress: Watcher | None = None, **options: object
    ) -> "Figure":
        """Returns one of the dashboard's charts, such as "projection", "similarity" or "curves", as a Plotly figure.

        Other results on the same graph are drawn `beside` this one. With `epoch`, it shows the nearest snapshot.
        The figure's `save` writes a PDF or SVG for a paper.
        """
        from gssl.ui.embeddings import distinct_names
        from gssl.views.plots import Source, draw

        graph, last = self.run.spec.graph, self.run.last_epoch
        if not all(isinstance(other, Result) and other.run.spec.graph.digest == graph.digest for other in beside):
            raise GsslError(f"Only other results on {graph.name} can be drawn beside this one. Give options by name.")
        if epoch is not None and epoch not in range(last + 1):
            raise GsslError(f"epoch must be a whole number from 0 to {last}, not {epoch!r}.")
        fraction = 1 if epoch is None else epoch / max(last, 1)
        runs = [result.run for result in (self, *beside)]
        if gone := next((run for run in runs if not run.entry.complete), None):
            raise GsslError(f"The run {gone.id} is no longer in the store. Train it again.")
        names = distinct_names(runs, reserved=())
        embeddings = {names[run.id]: EmbeddingRef(graph, run, run.epoch_near(fraction)) for run in runs}
        with watching(progress) as watch:
            return draw(str(name), Source(embeddings, partial(Job.get, watch=watch), self.split), **options)

    def as_dict(self) -> dict[str, Any]:
        """Returns the result in the form that `gssl train --json` prints."""
        spreads = {
            name: {"std": score.spread, "over": score.over} for name, score in self.all_scores["trained"].items()
        }
        scoring = {"split": self.split, "probe": self.probe, "scores": self.scores, "spreads": spreads}
        return (
            export.summary(self.run)
            | {"cached": self.cached, "command": reproduce.command(self.run.spec, self.split)}
            | scoring
            | {"baselines": self.baselines, "class_notes": class_notes(self.run.spec, self.split)}
            | ({"notes": [note.model_dump(mode="json") for note in self.notes]} if self.notes else {})
        )

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each score of the trained embedding and of its baselines, with its mean and spread."""
        from pandas import DataFrame

        rows = [
            (subject, name, score.mean, score.spread, score.over)
            for subject, scores in self.all_scores.items()
            for name, score in scores.items()
        ]
        return DataFrame(rows, columns=["embedding", "score", "mean", "std", "over"])

    def report(self) -> Report:
        """Returns the scores beside their baselines, as a notebook and `gssl train` show them."""
        run, spec = self.run, self.run.spec
        how = "from the store; it took" if self.cached else "trained in"
        above = [f"{run.label} on {spec.graph.name}: {how} {self.seconds:.1f} s on {self.device} (run {run.id})"]
        above += [spec.edges_note, *run.warnings]
        if self.mix:
            largest = sorted(self.mix.items(), key=lambda item: -item[1])
            listed = ", ".join(f"{name} {share:.0%}" for name, share in largest if share >= 0.005)
            above.append(f"{'Mix' if spec.task.uses_labels else 'Default mix'}: {listed}")
        notes = class_notes(spec, self.split)
        if not self.scores:
            return Report([], [], above, ["No scores: they need enough labels, of at least two classes.", *notes])
        header = ["Score, %", *(subject_titles(spec)[subject] for subject in self.all_scores), "± is over"]
        rows = [
            (score_titles(spec)[name], *(scores.get(name, "") for scores in self.all_scores.values()), score.over)
            for name, score in self.all_scores["trained"].items()
        ]
        return Report(header, rows, above, [protocol_note(spec, self.split, self.probe), *notes])

    def __repr__(self) -> str:
        scores = ", ".join(f"{name}={value:.3f}" for name, value in self.scores.items())
        return f"Result({self.run.label} on {self.run.spec.graph.name}, run_id={self.run_id!r}, {scores})"
