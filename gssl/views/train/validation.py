"""Joins a run's validation score by epoch to the scores in its table."""

from dataclasses import dataclass

import numpy as np

from gssl.runs.run import Run
from gssl.runs.scores import score_jobs, scoring_splits


@dataclass(frozen=True)
class ValidationCurve:
    name: str  # of what it follows
    points: np.ndarray  # (points, 2): epoch and score
    result: tuple[int, float] | None  # the epoch that is scored, and the table's score once there is one


def validation_curve(run: Run, checks: np.ndarray, split: str | None = None) -> ValidationCurve:
    """Joins the `checks` made during training, on the default split, to the table's scores on `split`.

    Without labels they are quick estimates, and give way to the exact scores before and after training.
    A method with labels is watched on its first split only, while the table has the mean of all.
    """
    spec, points = run.spec, dict(checks.tolist())
    if spec.task.uses_labels:
        name = f"first {spec.task.kind.trial_name}"
    else:
        name = next((f"{split} split" for split in scoring_splits(spec)), "validation")
    if not run.entry.complete:
        return ValidationCurve(name, checks, None)
    kept = run.outcome.frames[-1] if run.outcome.chosen_epoch is None else run.outcome.chosen_epoch

    def scores(split: str | None) -> dict[int, float]:
        jobs = score_jobs(spec, split)
        ends = {0: jobs.get("untrained"), kept: jobs["trained"]}
        found = {epoch: job.result().get("validation") for epoch, job in ends.items() if job and job.done}
        return {epoch: score.mean for epoch, score in found.items() if score}

    if not spec.task.uses_labels:
        points |= scores(None)
    result = scores(split).get(kept)
    joined = np.array(sorted(points.items())).reshape(-1, 2)
    return ValidationCurve(name, joined, None if result is None else (kept, result))
