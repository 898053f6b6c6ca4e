"""What a step reveals, once its runs have finished: the pages' own figures, and the numbers for its text."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.panels import Panel
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.figures import grid, portrait, similarity, simrank
from gssl.figures.homophily import measures_against_chance
from gssl.figures.marks import Colouring
from gssl.figures.matrix import class_matrices
from gssl.figures.panels import panel_figure
from gssl.figures.projection import Cloud, projections
from gssl.figures.theme import RAW, plain, series_colours
from gssl.lessons.staging import Stage
from gssl.runs.graph_jobs import GraphBackdrop, GraphStatistics
from gssl.runs.lookalike_jobs import FindLookalikes, SurveyLookalikes
from gssl.runs.portrait_jobs import DrawGraph, ListNodes, ObserveSignals
from gssl.runs.run import Run
from gssl.runs.score_jobs import score_jobs
from gssl.runs.wording import main_metric


@dataclass(frozen=True)
class Scene:
    figures: dict[str, go.Figure]  # by their description
    facts: dict[str, float]
    page: str  # the one that shows this in full, with these options
    options: dict[str, str] = field(default_factory=dict)
    widths: tuple[float, ...] = ()
    height: int = 370


def _measured(stage: Stage) -> dict[str, float]:
    measures = stage.get(GraphStatistics(graph=stage.graph)).measures
    return {name: one.value for name, one in measures.items()} | {
        f"{name} by chance": one.chance for name, one in measures.items()
    }


def measures(stage: Stage) -> Scene:
    graph, statistics = stage.graph, stage.get(GraphStatistics(graph=stage.graph))
    drawing = stage.get(DrawGraph.around(graph, stage.get(ListNodes(graph=graph)).typical))
    figures = {
        "The graph": portrait.graph_drawing(drawing, statistics.class_names, graph.nodes, None, legend=False),
        "Each homophily measure beside its chance value": measures_against_chance(
            statistics, ("edge", "adjusted", "label_informativeness")
        ),
    }
    return Scene(figures, _measured(stage), "graph", widths=(6, 5))


def links(stage: Stage) -> Scene:
    statistics = stage.get(GraphStatistics(graph=stage.graph))
    matrix = class_matrices(
        {"<b>Who links to whom</b>": statistics.compatibility},
        statistics.class_names,
        "Node's class",
        "Neighbour's class",
        "share",
    )
    figures = {"The compatibility matrix": matrix, **dict(list(measures(stage).figures.items())[1:])}
    return Scene(figures, _measured(stage), "graph", {"view": "Neighbours"})


def signals(stage: Stage) -> Scene:
    found = stage.get(ObserveSignals(graph=stage.graph))
    facts = {name: series.y[0] for name, series in found.table.series.items()} | {"chance": 1 / stage.graph.classes}
    return Scene(
        {"How well each signal tells the classes apart": portrait.signal_bars(found.table, stage.graph.classes)},
        facts,
        "graph",
        {"view": "Signals"},
    )


def _titled_runs(stage: Stage) -> dict[str, Run]:
    runs = [Run(spec) for spec in stage.specs.values()]
    titles = [run.spec.title for run in runs]
    return {
        title + " without" * (title in titles[:index]): run
        for index, (title, run) in enumerate(zip(titles, runs, strict=True))
    }


def scores(stage: Stage) -> Scene:
    runs, backdrop = _titled_runs(stage), stage.get(GraphBackdrop(graph=stage.graph))
    key, metric = main_metric(next(iter(stage.specs.values())))
    found = {title: stage.get(score_jobs(run.spec)["trained"])[key] for title, run in runs.items()}
    clouds = [
        Cloud(
            f"<b>{plain(title)}</b>",
            run.picture(run.outcome.frames[-1]).points,
            Colouring.by_class(backdrop.labels, backdrop.class_names, run.novel_classes()),
            backdrop.node_ids,
        )
        for title, run in runs.items()
    ]
    figures = {
        "Each method's embedding, by PCA": projections(clouds, len(clouds), None, legend=False),
        "Test scores": grid.score_bars([(metric, found)], dict(zip(runs, series_colours(runs), strict=True))),
    }
    facts = {name: score.mean for name, score in zip(stage.specs, found.values(), strict=True)}
    return Scene(figures, facts, "embeddings", widths=(len(runs), 1.2), height=290)


def _epoch(stage: Stage, run: Run) -> int:
    return run.frame_at(float(stage.value) if stage.step.control.replays else 1)


def pairs(stage: Stage) -> Scene:
    runs = _titled_runs(stage)
    pictures = {RAW: stage.get(GraphBackdrop(graph=stage.graph)).raw} | {
        title: run.picture(_epoch(stage, run)) for title, run in runs.items()
    }
    found = {title: picture.similarities.of(centred=False) for title, picture in pictures.items()}
    counts = {title: one.counts[0] for title, one in found.items()}
    figure = similarity.compared(counts, similarity.present_kinds(counts[RAW]), False, None, None)
    facts = {name: float(one.means[0, 1]) for name, one in zip(["raw", *stage.specs], found.values(), strict=True)}
    return Scene(
        {"Cosine similarity of linked pairs": figure},
        facts,
        "similarity",
        {"epoch": str(_epoch(stage, next(iter(runs.values()))))},
    )


def lookalikes(stage: Stage) -> Scene:
    graph, top, names = stage.graph, int(stage.value), stage.graph.class_names()
    found = stage.get(
        FindLookalikes(graph=graph, run=None, node=stage.get(ListNodes(graph=graph)).typical, decay=DEFAULT_DECAY)
    )
    labels = found.piece.labels
    facts = {
        kind: float(np.mean(labels[ranking.places[:top]] == labels[0])) for kind, ranking in found.rankings.items()
    }
    figures = {
        "The node and its surroundings": simrank.ring_drawing(found, top, names),
        "The top nodes of each kind": simrank.ranked_lists(found, top, names),
    }
    return Scene(figures, facts, "simrank", {"top": stage.value}, (1, 2))


def survey(stage: Stage) -> Scene:
    found, top = stage.get(SurveyLookalikes(graph=stage.graph, run=None, decay=DEFAULT_DECAY)), int(stage.value)
    facts = dict(zip(found.kinds.tolist(), found.shares[:, top - 1].tolist(), strict=True)) | {"chance": found.chance}
    return Scene(
        {"Same-class share against k": simrank.share_curves(found, top)},
        facts,
        "simrank",
        {"view": "Whole graph", "top": stage.value},
    )


def _panel_facts(panel: Panel, epoch: int) -> dict[str, float]:
    """A bar by its category, a histogram's mean, and a curve's value at `epoch` and at its start."""
    facts: dict[str, float] = {}
    for name, series in panel.series.items():
        x, y = np.array(series.x, float), np.array(series.y, float)
        if panel.categories:
            facts |= dict(zip(panel.categories, y.tolist(), strict=True))
        elif panel.kind == "histogram":
            facts[name] = float(x @ y)
        elif panel.kind == "curve":
            facts |= {name: float(y[np.abs(x - epoch).argmin()]), f"{name} at first": float(y[0])}
    return facts


def inside(stage: Stage) -> Scene:
    (run,) = _titled_runs(stage).values()
    epoch = _epoch(stage, run)
    every = {panel.title: panel for panel in [*run.picture(epoch).panels, *run.history().panels()]}
    panels = [every[title] for title in stage.step.panels]
    facts = {name: value for panel in panels for name, value in _panel_facts(panel, epoch).items()}
    figures = {panel.title: panel_figure(panel, epoch, titled=True) for panel in panels}
    return Scene(figures, facts, "train", {"view": "Inside the method", "epoch": str(epoch)})


SCENES: dict[str, Callable[[Stage], Scene]] = {
    scene.__name__: scene for scene in (measures, links, signals, scores, pairs, lookalikes, survey, inside)
}


def reveal(stage: Stage) -> Scene:
    return SCENES[stage.step.scene](stage)
