"""These jobs compute a walkthrough in a worker: the stages of one step, and a whole training."""

import sys
from typing import ClassVar

from gssl.errors import GsslError
from gssl.jobs.job import Job, Progress, Result, Watcher, unwatched
from gssl.library import eviction
from gssl.methods import plugins, registry
from gssl.methods.card import Card
from gssl.store.entry import Entry
from gssl.store.files import fingerprint
from gssl.views.walkthrough.explainer import Explainer
from gssl.views.walkthrough.explainers import built_in
from gssl.views.walkthrough.plugin_explainer import PluginExplainer, names_stages
from gssl.views.walkthrough.schema import Training, Walkthrough
from gssl.views.walkthrough.state import State

KEPT_RESULTS = 400  # a class makes thousands in an hour, and each is quickly made again


def offered(cards: dict[str, Card]) -> dict[str, Explainer]:
    """Returns the built-in explainers by name, and then one for each other method in `cards` that names stages."""
    # A method that an explained one extends, as HeteGCD does SimGCD, names only the stages that they share.
    explained = {*built_in(), *(source for name in built_in() if name in cards for source in cards[name].sources)}
    names = [name for name in cards if name not in explained]
    return built_in() | {name: PluginExplainer(cards[name]) for name in names if names_stages(cards[name])}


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
        """The state's explainer. For a plugin this imports torch, so only a worker asks for it."""
        name = self.state.method
        if name in built_in():
            return built_in()[name]
        explainer = PluginExplainer(registry.load(name, dict(self.state.sources))[1])
        if explainer.sources != self.state.sources:
            raise GsslError(f"The plugin {name} was edited while this job waited. Ask for it again.")
        return explainer

    @property
    def entry(self) -> Entry:
        return Entry.at("derived", "other", fingerprint("walkthrough"), super().entry.folder.name)

    def make(self, entry: Entry, report: Watcher) -> None:
        super().make(entry, report)
        eviction.keep_latest(entry.folder.parent, KEPT_RESULTS)

    def result(self) -> Result:
        self.entry.touch()  # so that a state which is in use stays
        return super().result()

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
    most_steps: ClassVar[int] = sys.maxsize

    def compute(self, report: Watcher) -> Training:
        from gssl.views.walkthrough.training import train

        explainer = self.explainer
        steps = min(explainer.steps, self.most_steps)
        return train(explainer, self.state, steps, lambda: report(Progress(message=self.activity)))


class StartTraining(Train):
    """Gives the first frames of `Train` at once, so that they can play while the others are computed."""

    lane: ClassVar[str] = Explain.lane
    most_steps: ClassVar[int] = 24  # two seconds of frames
