"""`Predictions` holds a class and calibrated probabilities for every node, with the scores to expect of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, TYPE_CHECKING

import numpy as np

from gssl.analysis.score import Score
from gssl.runs import export
from gssl.settings import Record

if TYPE_CHECKING:
    from pandas import DataFrame


class HeldOutScore(Record):
    key: str
    name: str  # as it reads within a sentence
    score: Score
    commonest: float  # the score of always answering the commonest class


class Expectation(Record):
    """What held-out labels say of some predictions."""

    commonest_class: str
    held_out: int  # nodes
    scores: tuple[HeldOutScore, ...] = ()  # the main one first; none if labels are too few
    calibration_error: float | None = None
    rule: str = ""  # how classes follow from probabilities, unless the likeliest is taken

    @property
    def sentence(self) -> str:
        """Gives the main score to expect, beside that of always answering the commonest class."""
        if not self.scores:
            return "There are too few labels to hold some out, so no score is known and probabilities are uncalibrated."
        main = self.scores[0]
        return (
            f"Expect {main.name} {main.score.mean:.1%} ± {100 * main.score.spread:.1f}, as on {self.held_out:,} "
            f"held-out labels. Always answering {self.commonest_class!r} gives {main.commonest:.1%}."
        )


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
