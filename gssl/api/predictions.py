"""`gssl.predict` gives every node a class, and says what score to expect."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gssl.api.display import Report, Reported
from gssl.api.embedding import stored_run
from gssl.api.graphs import GraphLike, reference
from gssl.api.progress import watching
from gssl.data.stored import GraphRef
from gssl.errors import GsslError
from gssl.jobs.job import Job, Watcher
from gssl.library.imports import Library
from gssl.runs import export
from gssl.runs.own_class import MethodLike, name_and_settings
from gssl.runs.predict import Predict
from gssl.runs.predictions import WRITERS, Predictions, check_destination
from gssl.runs.run import Run
from gssl.runs.spec import RunSpec, plan
from gssl.runs.unused import unused, unused_sentence
from gssl.store.files import is_fingerprint
from gssl.store.ownership import HOST, Ownership
from gssl.tasks.nodes import NodeClassification

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, repr=False)
class PredictionResult(Reported):
    """Every node's class and probabilities, with the scores to expect."""

    spec: RunSpec
    found: Predictions

    @property
    def predictions(self) -> "DataFrame":
        """A row for each node, with `node`, `predicted`, `p_CLASS` for each class, and `fitted`."""
        return self.found.to_pandas()

    def to_pandas(self) -> "DataFrame":
        """Returns `predictions`."""
        return self.predictions

    @property
    def scores(self) -> dict[str, float]:
        """The scores on held-out labels. There are none if labels are too few."""
        return {one.key: one.score.mean for one in self.found.expected.scores}

    def save(self, path: str | Path, *, replace: bool = False) -> None:
        """Writes a `.csv` or `.parquet` file. One that holds anything but predictions needs `replace`."""
        path = Path(path)
        check_destination(path, replace)
        export.write_file(path, partial(WRITERS[path.suffix.lower()], self.found))

    def as_dict(self) -> dict[str, Any]:
        """Returns the summary that `gssl predict --json` prints."""
        spec, found = self.spec, self.found
        return {
            "graph": spec.graph.name,
            "method": spec.method,
            "settings": spec.settings,
            "nodes": len(found.fitted),
            "fitted": int(found.fitted.sum()),
            "predicted": self._counts(np.ones_like(found.fitted)),
            **found.expected.as_dict(),
            "unused": unused(spec, Library()),
        }

    def report(self) -> Report:
        """Returns the held-out scores, beside those of always answering the commonest class."""
        spec, fitted, expected = self.spec, self.found.fitted, self.found.expected
        above = [
            f"{Run(spec).label} on {spec.graph.name}, fitted on all {fitted.sum():,} labels, "
            f"predicts {len(fitted):,} nodes."
        ]
        if not fitted.all():
            counts = sorted(self._counts(~fitted).items(), key=lambda item: -item[1])
            listed = ", ".join(f"{count:,} as {name!r}" for name, count in counts[:5] if count)
            more = ", …" * any(count for _, count in counts[5:])
            above.append(f"The {(~fitted).sum():,} without a label: {listed}{more}.")
        header = ["Score, %", "Held out", f"Always {expected.commonest_class!r}"]
        rows = [(one.title, one.score, f"{100 * one.commonest:.1f}") for one in expected.scores]
        below = [expected.sentence, *expected.notes, unused_sentence(unused(spec, Library()))]
        return Report(header, rows, above, below)

    def _counts(self, nodes: np.ndarray) -> dict[str, int]:
        names = self.found.class_names
        counts = np.bincount(self.found.nodes.predicted[nodes], minlength=len(names))
        return dict(zip(names, counts.tolist(), strict=True))

    def __repr__(self) -> str:
        scores = "".join(f", {name}={value:.3f}" for name, value in self.scores.items())
        return f"PredictionResult({Run(self.spec).label} on {self.spec.graph.name}{scores})"


def predict(
    graph: GraphLike,
    method: MethodLike = "mixer",
    *,
    preset: str = "quick",
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    device: str = "auto",
    progress: Watcher | None = None,
    **more_settings: object,
) -> PredictionResult:
    """Predicts every node's class, from a model that is fitted on all labels. The table is the result's `predictions`.

    `method` and the options are those of `gssl.train`. It may also be the id of a stored run on this graph.
    """
    name, settings = name_and_settings(method, {**(settings or {}), **more_settings})
    with watching(progress) as watch:
        ref = reference(graph, watch)
        Predict.of(ref)  # refuses a graph without classes in its own words, before a method does
        if is_fingerprint(name):
            spec = _stored_spec(name, ref, as_trained=(preset, settings, seed) == ("quick", {}, 0))
        else:
            get, task = partial(Job.get, watch=watch), NodeClassification.name
            spec = plan(name, ref, get, preset=preset, settings=settings, task=task, seed=seed, device=device)
        job = Predict.of(ref, spec)
        found = job.get(watch)
    if job.training:
        Ownership(job.training.spec.run_id).add(HOST)  # so that no visitor of a shared server can delete it
    return PredictionResult(spec, found)


def _stored_spec(run_id: str, graph: GraphRef, as_trained: bool) -> RunSpec:
    spec = stored_run(run_id).spec
    if spec.graph.digest != graph.digest:
        raise GsslError(f"The run {run_id} belongs to {spec.graph.name}, not to {graph.name}.")
    if not as_trained:
        raise GsslError(f"The run {run_id} has its own preset, settings and seed. To change them, name its method.")
    return spec
