"""`Predictions` holds a class and calibrated probabilities for every node, with the scores to expect of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from gssl.analysis.score import Score
from gssl.errors import GsslError
from gssl.runs import export
from gssl.settings import Record

if TYPE_CHECKING:
    from pandas import DataFrame


class HeldOutScore(Record):
    key: str
    name: str  # as it reads within a sentence
    score: Score
    commonest: float  # the score of always answering the commonest class

    @property
    def title(self) -> str:
        return self.name[0].upper() + self.name[1:]


class Expectation(Record):
    """What held-out labels say of some predictions."""

    commonest_class: str
    held_out: int = 0  # nodes
    scores: tuple[HeldOutScore, ...] = ()  # the main one first; none if labels are too few
    calibration_error: float | None = None
    rare_class: str | None = None  # if the classes are imbalanced
    threshold: float | None = None  # the probability above which the rare one of two classes is predicted

    @property
    def sentence(self) -> str:
        """Gives the main score to expect, beside that of always answering the commonest class."""
        if not self.scores:
            return "There are too few labels to hold some out, so no score is known and probabilities are uncalibrated."
        main = self.scores[0]
        no_better = main.score.mean - 2 * main.score.spread <= main.commonest
        return (
            f"Expect {main.name} {main.score.mean:.1%} ± {100 * main.score.spread:.1f}, by cross-validation on "
            f"{self.held_out:,} labels. Always answering {self.commonest_class!r} gives {main.commonest:.1%}"
            f"{', so these predictions are not measurably better' * no_better}."
        )

    @property
    def notes(self) -> list[str]:
        """Says how classes follow from the probabilities, and how well those are calibrated."""
        notes = []
        if self.threshold is not None:
            notes.append(
                f"{self.rare_class!r} is predicted where its probability is above {self.threshold:.3g}, "
                "which gives it the best held-out F1."
            )
        elif self.rare_class is not None:
            notes.append("Classes are weighed for the best held-out macro-F1, so the likeliest may not be predicted.")
        if self.calibration_error is not None:
            notes.append(f"The held-out calibration error is {100 * self.calibration_error:.1f} points.")
        return notes

    def as_dict(self) -> dict[str, Any]:
        """Returns it in the form that `--json` prints."""
        return {
            "metric": self.scores[0].key if self.scores else None,
            "scores": {one.key: one.score.mean for one in self.scores},
            "spreads": {one.key: {"std": one.score.spread, "over": one.score.over} for one in self.scores},
            "baselines": {"majority": {one.key: one.commonest for one in self.scores}},
            **self.model_dump(exclude={"scores"}),
        }


@dataclass(frozen=True)
class NodePredictions:
    """The final model's answer for every node. It was fitted on all nodes that have a label."""

    ids: np.ndarray
    labels: np.ndarray  # -1 where there is none
    probabilities: np.ndarray  # (nodes, classes)
    predicted: np.ndarray
    runner_up: np.ndarray  # the likeliest of the other classes
    held_out: np.ndarray  # the class that was predicted without the node's own label; -1 if it was not held out
    contributions: dict[str, np.ndarray]  # the mixer's signals, each to the log odds of `predicted` against `runner_up`


@dataclass(frozen=True)
class Predictions:
    """The result of the job `Predict`."""

    nodes: NodePredictions
    class_names: list[str]
    expected: Expectation

    @property
    def fitted(self) -> np.ndarray:
        """Whether each node's label was used in fitting."""
        return self.nodes.labels >= 0

    @property
    def columns(self) -> list[str]:
        return ["node", "predicted", *(f"p_{name}" for name in self.class_names), "fitted"]

    def to_pandas(self) -> "DataFrame":
        """Returns a row for each node, with `columns`."""
        from pandas import DataFrame

        nodes = self.nodes
        predicted = export.class_column(self.class_names, nodes.predicted)
        values = [nodes.ids.tolist(), predicted, *nodes.probabilities.T, self.fitted]
        return DataFrame(dict(enumerate(values))).set_axis(self.columns, axis="columns")

    def write_csv(self, file: IO[bytes]) -> None:
        export.csv_rows(file, chain([self.columns], self._rows()))

    def write_parquet(self, file: IO[bytes]) -> None:
        self.to_pandas().to_parquet(file, index=False)

    def _rows(self) -> Iterator[list[object]]:
        nodes, names = self.nodes, [export.as_text(name) for name in self.class_names]
        rows = zip(nodes.ids.tolist(), nodes.predicted, nodes.probabilities, self.fitted.tolist(), strict=True)
        for node, predicted, probabilities, fitted in rows:
            yield [export.as_text(node), names[predicted], *(f"{p:.9g}" for p in probabilities.tolist()), fitted]


WRITERS = {".csv": Predictions.write_csv, ".parquet": Predictions.write_parquet}


def check_destination(path: Path, replace: bool) -> None:
    """Raises unless predictions can be written at `path`. Without `replace`, they overwrite only earlier ones."""
    export.check_destination(path, WRITERS)
    if not replace and path.exists() and path.stat().st_size and not _holds_predictions(path):
        raise GsslError(f"{path} exists and does not hold predictions. Choose another name, or add --replace.")


def _holds_predictions(path: Path) -> bool:
    import pandas as pd

    try:
        columns = list(pd.read_csv(path, nrows=0) if path.suffix.lower() == ".csv" else pd.read_parquet(path))
    except ValueError:
        return False
    return [*columns[:2], *columns[-1:]] == ["node", "predicted", "fitted"]
