"""Raw features and runs alike, as the things that Similarity and Embeddings put side by side."""

from dataclasses import dataclass
from typing import Any

from gssl.data.stored import GraphRef
from gssl.figures.theme import RAW
from gssl.figures.words import listed
from gssl.runs.export import file_stem
from gssl.runs.graph_jobs import Backdrop
from gssl.runs.spec import RunSpec
from gssl.training.pictures import Picture
from gssl.ui.run_picker import distinct_names
from gssl.ui.run_view import Moment


@dataclass(frozen=True)
class Representation:
    graph: GraphRef
    picture: Picture
    moment: Moment | None = None

    @property
    def spec(self) -> RunSpec | None:
        return self.moment.run.spec if self.moment else None

    @property
    def live(self) -> bool:
        return bool(self.moment and self.moment.live)

    @property
    def noun(self) -> str:
        """What a row stands for."""
        return "graph" if self.graph.graphs else "node"

    @property
    def when(self) -> str:
        """The epoch, unless it is simply the end of training."""
        moment = self.moment
        return "" if not moment or (moment.final and moment.shown_epoch == self.picture.epoch) else moment.caption

    def dated(self, name: str) -> str:
        return f"{name} at {self.when}" if self.when else name

    def file_stem(self, name: str, content: str) -> str:
        return file_stem(name, self.graph.name, self.when, content)

    @property
    def request(self) -> dict[str, Any]:
        """The fields of a `RepresentationJob`."""
        return {"graph": self.graph, "run": self.spec, "epoch": self.picture.epoch}


def subject(shown: dict[str, Representation]) -> list[str]:
    """What a chart of these is about, for the names of its files."""
    return [*(one.dated(name) for name, one in shown.items()), next(iter(shown.values())).graph.name]


def epochs_note(shown: dict[str, Representation]) -> str:
    """Runs of different lengths stand at different epochs, and the slider can name only one."""
    states = [one.dated(name) for name, one in shown.items() if one.when]
    return f"This is {listed(states)}." if states else ""


def classes_note(shown: int, classes: int) -> str:
    return f"Only the {shown} largest of {classes:,} classes are shown." if shown < classes else ""


def representations(graph: GraphRef, backdrop: Backdrop, moments: list[Moment | None]) -> dict[str, Representation]:
    """By name. None stands for the raw features."""
    names = distinct_names([moment.run for moment in moments if moment], short=True)
    return {
        names[moment.run.id] if moment else RAW: Representation(
            graph, moment.picture if moment else backdrop.raw, moment
        )
        for moment in moments
    }
