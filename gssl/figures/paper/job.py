"""A page has a worker draw a chart for a paper. The browser sends only numbers, never a figure of its own."""

import json
from typing import ClassVar, Literal

import numpy as np
from pydantic import FiniteFloat

from gssl.figures import paper
from gssl.jobs.job import Job, Watcher
from gssl.settings import Record

Direction = tuple[FiniteFloat, FiniteFloat, FiniteFloat]


class SaveRequest(Record):
    """The file that a visitor asks for, and how the visitor has changed the chart."""

    kind: Literal["pdf", "svg"]
    columns: Literal[1, 2]
    ranges: dict[str, tuple[FiniteFloat, FiniteFloat]]  # of the zoomed axes
    cameras: dict[str, tuple[Direction, Direction]]  # each turned scene's eye and upward direction
    hidden: list[int]  # the traces that were switched off in the legend


class SaveFigure(Job[np.ndarray]):
    """Gives the bytes of a chart's file."""

    activity: ClassVar[str] = "Drawing the figure"
    figure: str  # as JSON
    asked: SaveRequest
    token: str  # random, so that no two visitors share a result, which is deleted once it is read

    def compute(self, report: Watcher) -> np.ndarray:
        figure, asked = json.loads(self.figure), self.asked
        for name, part in figure["layout"].items():
            if name in asked.ranges and name.startswith(("xaxis", "yaxis")):
                part["range"] = asked.ranges[name]
            if name in asked.cameras and name.startswith("scene"):
                eye, up = (dict(zip("xyz", direction, strict=True)) for direction in asked.cameras[name])
                part["camera"] = {"eye": eye, "up": up}
        figure["data"] = [trace for index, trace in enumerate(figure["data"]) if index not in asked.hidden]
        return np.frombuffer(paper.render(json.dumps(figure), asked.kind, paper.column_width(asked.columns)), np.uint8)
