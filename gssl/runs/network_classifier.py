"""Predicts classes with a method that trains on labels."""

from collections.abc import Callable, Sequence
from dataclasses import astuple

import numpy as np

from gssl.analysis.mixer.calibration import Calibration
from gssl.analysis.mixer.mix import Nodes
from gssl.analysis.prediction import Classifier
from gssl.data.graph import Graph
from gssl.data.splits import Split
from gssl.errors import GsslError
from gssl.methods import registry
from gssl.methods.contract import BaseMethod, on_host
from gssl.methods.given import Given, Supervision
from gssl.methods.own import classes
from gssl.runs.simrank_jobs import SimRankDiagonal
from gssl.runs.spec import RunSpec
from gssl.store.files import Matrix
from gssl.tasks.base import Task
from gssl.training import loop
from gssl.training.device import using


class _Logits(Task):
    def output(self, method: BaseMethod, embedding: Matrix) -> np.ndarray:
        return on_host(method.predict())


class NetworkClassifier(Classifier[tuple[int, Calibration]]):
    """Chooses the number of epochs by early stopping, and is refitted for exactly the median of those numbers."""

    def __init__(self, graph: Graph, spec: RunSpec, check_cancelled: Callable[[], None]) -> None:
        super().__init__(graph)
        self._spec, self._check_cancelled = spec, check_cancelled
        self._task = _Logits(graph, spec.task)
        with classes.running(spec.code):
            self._method, card = registry.load(spec.method, wanted=spec.code)
        if sorted(card.sources.values()) != sorted(spec.code.values()):
            raise GsslError(f"The code of {spec.method} has been edited since this run. Train it again.")

    def choose(self, train: np.ndarray, validation: np.ndarray) -> tuple[int, Calibration]:
        epochs = self._spec.epochs
        if not len(validation):
            return epochs, Calibration()
        result = self._train(self._method, epochs, train, validation)
        logits = result.trained_outputs[0][validation].astype(np.float64)
        calibration = Calibration.fit(logits, self.graph.labels[validation], self.log_prior(train))
        return epochs if result.checkpoint_epoch is None else result.checkpoint_epoch, calibration

    def logits(self, choices: Sequence[tuple[int, Calibration]], train: np.ndarray, nodes: Nodes) -> np.ndarray:
        # The training nodes stand in for validation nodes, so they must decide neither a stop nor a checkpoint.
        never = {"keep": lambda *_, **__: None, "stopped": property(lambda _: False, lambda *_: None)}
        method = type(self._method.__name__, (self._method,), never)
        result = self._train(method, int(np.median([epochs for epochs, _ in choices])), train, train)
        calibration = Calibration(*np.mean([astuple(fit) for _, fit in choices], axis=0))
        return calibration(result.trained_outputs[0][nodes].astype(np.float64), self.log_prior(train))

    def _train(
        self, method: type[BaseMethod], epochs: int, train: np.ndarray, validation: np.ndarray
    ) -> loop.TrainingResult:
        spec, count, last = self._spec, self.graph.class_count, self._task.trials[0]
        split = Split(train, validation, train[:0])
        supervision = Supervision.of(self.graph.labels, split, count, count, self.scoring.rare)
        self._task.trials = [Given(last.graph, supervision, shared=last.shared)]
        with using(spec.device), classes.running(spec.code):
            return loop.train(
                method,
                spec.settings | ({"epochs": epochs} if spec.epochs else {}),
                self._task,
                spec.seed,
                spec.device,
                None,
                lambda *_: self._check_cancelled(),
                lambda decay: SimRankDiagonal(graph=spec.graph, decay=decay).get(),
            )
