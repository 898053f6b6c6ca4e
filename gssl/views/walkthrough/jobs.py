"""These jobs compute a walkthrough in a worker: the stages of one step, and a whole training."""

from typing import ClassVar

from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Result, Watcher, unwatched
from gssl.methods import plugins
from gssl.methods.card import Card
from gssl.views.walkthrough.explainer import Explainer
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.schema import Training, Walkthrough
from gssl.views.walkthrough.state import State

FIRST_STEPS = 30


def offered(cards: dict[str, Card]) -> dict[str, Explainer]:
    """Returns the built-in explainers by name, and then one for each plugin in `cards` that names stages."""
    return built_in()


def warm_up() -> None:
    """Takes a step of each built-in walkthrough, so that a worker's first job is as quick as its later ones."""
    import torch

    torch.set_num_threads(1)  # more only slow such small tensors
    for explainer in built_in().values():
        Explain(state=explainer.state()).compute(unwatched)


class _WalkthroughJob(Job[Result]):
    lane: ClassVar[str] = "walkthrough"  # only for jobs that take a fraction of a second
    state: State

    @property
    def explainer(self) -> Explainer:
        return built_in()[self.state.method]

    def explain(self, error: Exception) -> GsslError | None:
        return plugins.blame(error)


class Explain(_WalkthroughJob[Walkthrough]):
    """Records one training step, and gives all its stages with every node's arithmetic."""

    activity: ClassVar[str] = "Taking a training step"

    def compute(self, report: Watcher) -> Walkthrough:
        from gssl.views.walkthrough.recording import record

        explainer = self.explainer
        return Walkthrough(
            title=explainer.title,
            graph=self.state.graph.drawn(),
            formula=explainer.formula,
            stages=tuple(explainer.stages(record(explainer, self.state))),
            note=explainer.note,
        )


class Train(_WalkthroughJob[Training]):
    """Trains a method beside its control, and gives all frames."""

    lane: ClassVar[str] = "walkthrough-training"
    activity: ClassVar[str] = "Training"

    @property
    def steps(self) -> int:
        return self.explainer.steps

    def compute(self, report: Watcher) -> Training:
        from gssl.views.walkthrough.training import train

        return train(self.explainer, self.state, self.steps, lambda: report(Progress(message=self.activity)))


class StartTraining(Train):
    """Gives the first frames of `Train` at once, so that they can play while the others are computed."""

    lane: ClassVar[str] = Explain.lane

    @property
    def steps(self) -> int:
        return min(FIRST_STEPS, self.explainer.steps)
