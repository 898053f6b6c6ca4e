"""Chooses the weights of the signals on validation labels, and cross-fits the score of that choice."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gssl.analysis.logistic import logistic_path
from gssl.analysis.mixer.calibration import Prior, fit_factors, log_frequencies, log_losses, newton_step
from gssl.analysis.mixer.ridge import LEAVE_ONE_OUT_UP_TO, Ridge
from gssl.analysis.mixer.signals import Signals, Weights
from gssl.analysis.probe import C_VALUES
from gssl.analysis.scoring import Scoring
from gssl.data.matrices import column_moments
from gssl.store.files import Matrix

START, OWN_START, LARGEST_WEIGHT = 0.15, 1.0, 50.0
PRIOR_WIDTH = 2.0  # the standard deviation of each log weight around its start
MOST_STEPS, LONGEST_STEP, SMALLEST_GAIN = 6, 1.5, 0.2
FEW_VALIDATION_NODES = 400  # with fewer, the training nodes' leave-one-out scores help to choose
MOST_VALUES = 30_000  # validation nodes times classes, in choosing
CALIBRATION = Prior(np.array([5.0, 1.0]), np.array([0.01, 1.0]))  # for the ridge scores and the log class frequencies
BLEND = Prior(np.array([0.7, 0.3]), np.array([20.0, 20.0]))  # for the logits of the mix and of the probe
PROBE_ALONE = Prior(np.ones(1), np.full(1, 0.1))
TIE = 1.0  # the probe stands alone if its summed log-loss is lower than the blend's by more than this
UNSEEN_CLASS = -5.0  # the probe's logit for a class without training nodes

Nodes = np.ndarray | slice


@dataclass(frozen=True)
class Choice:
    """All that validation labels decide.

    The logits are `of_ridge` × the ridge scores + `of_prior` × the log class frequencies + `of_probe` × the logits of
    the raw features' probe.
    """

    weights: dict[str, float]
    of_ridge: float
    of_prior: float
    of_probe: float = 0.0
    probe: int = 0  # a position in C_VALUES


@dataclass(frozen=True)
class Fit:
    """The mixer's result on one split."""

    choice: Choice
    logits: np.ndarray  # (nodes, classes), calibrated; the validation nodes' rows are cross-fitted
    validation: float

    @property
    def weights(self) -> dict[str, float]:
        return self.choice.weights


class _Step(NamedTuple):
    loss: float
    log_weights: np.ndarray
    factors: np.ndarray  # as in CALIBRATION
    logits: np.ndarray
    onwards: np.ndarray  # the Gauss-Newton step from here


class Mixer:
    """Holds what one split needs to score any mix quickly. It reads `labels` only at the nodes given.

    With the raw `features`, the chosen mix is blended with their logistic probe. To refit a `Choice` on all labels,
    make a mixer that has them all as `train` and no `validation` nodes, and call its `predict`.
    """

    def __init__(
        self,
        signals: Signals,
        labels: np.ndarray,
        train: np.ndarray,
        validation: np.ndarray,
        classes: int,
        features: Matrix | None = None,
        rare: int | None = None,
    ) -> None:
        self._scoring = Scoring(classes, rare)
        self._signals, self._features, self._train, self._validation = signals, features, train, validation
        self._known, self._truth = labels[train], labels[validation]
        sizes = np.bincount(self._known, minlength=classes)
        self._log_prior = log_frequencies(self._known, classes)
        importance = sizes[self._known] ** -0.5  # halfway to balanced classes, so that a tiny one cannot dominate
        targets = (self._known[:, None] == np.arange(classes)).astype(np.float32)
        self._ridge = Ridge(list(signals.values()), train, targets, importance / importance.mean())

        # Choices are made on the first validation nodes in a shuffled order, whose even and odd places are the folds.
        self._order = np.random.default_rng(0).permutation(len(validation))
        chosen = self._order[: max(MOST_VALUES // classes, 300)]
        self._judged, self._rows = validation[chosen], self._rows_at(validation[chosen])
        self._leave_one_out = len(train) <= LEAVE_ONE_OUT_UP_TO and len(validation) < FEW_VALIDATION_NODES
        self._answers = np.concatenate([self._truth[chosen], self._known[: len(train) * self._leave_one_out]])
        self._at_start: dict[str, np.ndarray] = {}

    # Any weights

    def logits(self, weights: Weights, nodes: Nodes = slice(None)) -> np.ndarray:
        """Returns the logits of a mix, (nodes, classes), calibrated on the validation nodes."""
        coefficients = self._coefficients(weights)
        terms = self._with_prior(self._ridge.scores(self._rows, coefficients))
        factors, _ = fit_factors(terms, self._answers[: len(self._judged)], CALIBRATION)
        return factors[0] * self._ridge.scores(self._rows_at(nodes), coefficients) + factors[1] * self._log_prior

    def validation_logits(self, weights: Weights) -> np.ndarray:
        """Returns the `logits` of the validation nodes."""
        return self.logits(weights, self._validation)

    def validation(self, weights: Weights) -> float:
        """Returns the validation score of a mix. That of `best()` is optimistic, unlike `cross_fitted()`."""
        return self._scoring.validation(self._truth, self.validation_logits(weights))

    # The chosen weights

    def best(self) -> dict[str, float]:
        """Returns the weight of each signal in the mix that validation chooses."""
        return self.choose().weights

    def cross_fitted_logits(self, without: str = "") -> np.ndarray:
        """Returns the validation nodes' logits, each half's under the choices made on the other half."""
        logits = np.zeros((len(self._validation), len(self._log_prior)))
        for fold in (0, 1):
            held_out = self._order[fold::2]
            if len(held_out):
                logits[held_out] = self.predict(self.choose(without, fold), self._validation[held_out])
        return logits

    def cross_fitted(self, without: str = "") -> float:
        """Returns the score of `cross_fitted_logits`, which leaves out the signal `without`."""
        return self._scoring.validation(self._truth, self.cross_fitted_logits(without))

    def fit(self) -> Fit:
        """Chooses on all validation nodes, and predicts every node."""
        choice = self.choose()
        logits = self.predict(choice).astype(np.float32)
        logits[self._validation] = self.cross_fitted_logits()
        return Fit(choice, logits, self._scoring.validation(self._truth, logits[self._validation]))

    def predict(self, choice: Choice, nodes: Nodes = slice(None)) -> np.ndarray:
        """Returns the logits under a choice, (nodes, classes). Their softmax is calibrated."""
        return sum(self.contributions(choice, nodes).values(), choice.of_prior * self._log_prior)

    def contributions(self, choice: Choice, nodes: Nodes) -> dict[str, np.ndarray]:
        """Returns what each signal adds to the logits, (nodes, classes). The probe counts towards `own`."""
        coefficients, parts = choice.of_ridge * self._coefficients(choice.weights), {}
        for name, rows, columns in zip(self._signals, self._rows_at(nodes), self._ridge.columns, strict=True):
            parts[name] = rows @ coefficients[columns] - self._ridge.mean[columns] @ coefficients[columns]
        if choice.of_probe:
            parts["own"] = parts["own"] + choice.of_probe * self._probe_logits(choice.probe, nodes)
        return parts

    def choose(self, without: str = "", held_out: int | None = None) -> Choice:
        """Makes all choices on the validation nodes, or on those outside the fold `held_out`."""
        places = np.arange(len(self._answers))
        judged = places < len(self._judged)
        used = places[~judged | (places % 2 != held_out)]
        weights, step = self._search(without, used)
        of_ridge, of_prior = map(float, step.factors)
        places = used[judged[used]]
        if self._features is None or without == "own" or not len(places):
            return Choice(weights, of_ridge, of_prior)

        labels, path = self._answers[places], self._judged_by_probes[:, places]
        probe = int(np.argmax([self._scoring.selection(labels, logits) for logits in path]))
        terms = np.array([step.logits[: len(places)], path[probe]])
        blend, alone = fit_factors(terms, labels, BLEND)[0], fit_factors(terms[1:], labels, PROBE_ALONE)[0][0]
        if (
            log_losses(alone * path[probe], labels).sum()
            < log_losses(np.tensordot(blend, terms, 1), labels).sum() - TIE
        ):
            return Choice(dict.fromkeys(weights, 0.0) | {"own": OWN_START}, 0.0, 0.0, float(alone), probe)
        return Choice(weights, float(blend[0]) * of_ridge, float(blend[0]) * of_prior, float(blend[1]), probe)

    def _search(self, without: str, used: np.ndarray) -> tuple[dict[str, float], _Step]:
        """Lowers the log-loss at the places `used` by Gauss-Newton steps on the log weights, under their prior."""
        labels, on = self._answers[used], np.array([name != without for name in self._signals])
        start = np.log([OWN_START if name == "own" else START for name in self._signals])
        prior = Prior(start, np.full(len(start), PRIOR_WIDTH**-2))
        joint = Prior(np.append(start, CALIBRATION.mean), np.append(prior.precision, CALIBRATION.precision))

        def judge(log_weights: np.ndarray, scores: np.ndarray) -> _Step:
            terms = self._with_prior(scores[0, used])
            factors, loss = fit_factors(terms, labels, CALIBRATION)
            logits, slopes = np.tensordot(factors, terms, 1), np.concatenate([factors[0] * scores[1:, used], terms])
            onwards = newton_step(logits, slopes, labels, np.append(log_weights, factors), joint)[: len(start)]
            return _Step(loss + prior.penalty(log_weights), log_weights, factors, logits, onwards)

        if without not in self._at_start:  # the folds share it
            self._at_start[without] = self._linearised(on * np.exp(start))
        best, radius = judge(start, self._at_start[without]), LONGEST_STEP
        for _ in range(MOST_STEPS):
            log_weights = np.minimum(best.log_weights + best.onwards.clip(-radius, radius), np.log(LARGEST_WEIGHT))
            tried = judge(log_weights, self._linearised(on * np.exp(log_weights)))
            gain = best.loss - tried.loss
            best, radius = (tried, radius) if gain > 0 else (best, radius / 2)
            if abs(gain) < SMALLEST_GAIN:
                break
        return dict(zip(self._signals, (on * np.exp(best.log_weights)).tolist(), strict=True)), best

    def _linearised(self, weights: np.ndarray) -> np.ndarray:
        """Returns the scores for `_answers` and their derivatives by the log weights, (1 + signals, nodes, classes)."""
        solution = self._ridge.solve(weights, derivatives=True, leave_one_out=self._leave_one_out)
        scores = self._ridge.scores(self._rows, solution.coefficients)
        return (scores if solution.left_out is None else np.concatenate([scores, solution.left_out])).swapaxes(0, 1)

    def _coefficients(self, weights: Weights) -> np.ndarray:
        return self._ridge.solve(np.array([weights.get(name, 0) for name in self._signals])).coefficients[:, 0]

    def _rows_at(self, nodes: Nodes) -> list[Matrix]:
        return [signal[nodes] for signal in self._signals.values()]

    def _with_prior(self, scores: np.ndarray) -> np.ndarray:
        return np.array([scores, np.broadcast_to(self._log_prior, scores.shape)])

    # The probe by which raw features are scored

    @cached_property
    def _probes(self) -> tuple[np.ndarray, np.ndarray]:
        assert self._features is not None
        return probe_path(self._features, self._train, self._known, len(self._log_prior))

    def _probe_logits(self, probe: int, nodes: Nodes) -> np.ndarray:
        assert self._features is not None
        return self._features[nodes] @ self._probes[0][probe] + self._probes[1][probe]

    @cached_property
    def _judged_by_probes(self) -> np.ndarray:
        return np.array([self._probe_logits(probe, self._judged) for probe in range(len(C_VALUES))])


def probe_path(x: Matrix, train: np.ndarray, labels: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Fits a logistic probe to the `labels` of `train` for each of `C_VALUES`.

    It returns the weights (Cs, columns, classes) and the intercepts (Cs, classes).
    """
    scale = float(column_moments(x)[1].sum() or 1) ** -0.5
    seen, targets = np.unique(labels, return_inverse=True)
    found = logistic_path(x[train].astype(np.float64) * scale, targets, C_VALUES)
    weights = np.zeros((*found[0].shape[:2], classes))
    intercepts = np.full((len(C_VALUES), classes), UNSEEN_CLASS)
    weights[:, :, seen], intercepts[:, seen] = scale * found[0], found[1]
    return weights, intercepts
