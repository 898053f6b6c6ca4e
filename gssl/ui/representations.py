"""Raw features and runs alike, as the things that Similarity and Embeddings put side by side."""

from dataclasses import dataclass
from typing import Any

from gssl.data.stored import GraphRef
from gssl.figures.theme import RAW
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
    def request(self) -> dict[str, Any]:
        """The fields of a `RepresentationJob`."""
        return {"graph": self.graph, "run": self.spec, "epoch": self.picture.epoch}


def representations(graph: GraphRef, backdrop: Backdrop, moments: list[Moment | None]) -> dict[str, Representation]:
    """By name. None stands for the raw features."""
    names = distinct_names([moment.run for moment in moments if moment], short=True)
    return {
        names[moment.run.id] if moment else RAW: Representation(
            graph, moment.picture if moment else backdrop.raw, moment
        )
        for moment in moments
    }
