"""What a step reveals, once its runs have finished: the pages' own figures, and the numbers for its text."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.pairs import KIND_TITLES, RELATIONS
from gssl.analysis.panels import Panel
from gssl.analysis.score import Score
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.figures import similarity as similarity_figures
from gssl.figures.bars import labelled_bars
from gssl.figures.marks import Colouring
from gssl.figures.matrix import class_matrices
from gssl.figures.panels import panel_figure
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.figures.theme import ACCENT, RAW, plain, series_colours
from gssl.runs.graph_jobs import GraphBackdrop, GraphStatistics
from gssl.runs.node_table import ListNodes
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs
from gssl.runs.wording import main_metric
from gssl.views.compare import figures as compare_figures
from gssl.views.graph import figures as graph_figures
from gssl.views.graph.homophily_figures import measures_against_chance
from gssl.views.graph.jobs import DrawGraph, ObserveSignals
from gssl.views.lessons.staging import Stage
from gssl.views.simrank import figures as simrank_figures
from gssl.views.simrank.jobs import FindLookalikes, SurveyLookalikes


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
    defined = {name: one for name, one in measures.items() if one.value is not None}
    return {name: one.value for name, one in defined.items()} | {
        f"{name} by chance": one.chance for name, one in defined.items()
    }


def measures(stage: Stage) -> Scene:
    graph, statistics = stage.graph, stage.get(GraphStatistics(graph=stage.graph))
    drawing = stage.get(DrawGraph.around(graph, stage.get(ListNodes(graph=graph)).typical))
    figures = {
        "The graph": graph_figures.graph_drawing(drawing, statistics.class_names, graph.nodes, None, legend=False),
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
    facts = {name: series.y[0] for name, series in found.table.series.items()} | {"chance": 1 / found.classes}
    return Scene(
        {"How well each signal tells the classes apart": graph_figures.signal_bars(found.table, found.classes)},
        facts,
        "graph",
        {"view": "Signals"},
    )


def _titled_runs(stage: Stage) -> dict[str, Run]:
    runs = [Run(spec) for spec in stage.specs.values()]
    titles = [run.spec.title for run in runs]
    return {
        f"{title} ({name})" if titles.count(title) > 1 else title: run
        for name, title, run in zip(stage.specs, titles, runs, strict=True)
    }


def _test_scores(stage: Stage) -> tuple[dict[str, float], dict[str, Score]]:
    """Give the means by the names of their facts, and the scores by their runs' titles."""
    found = {
        title: stage.get(score_jobs(run.spec)["trained"])[main_metric(run.spec)[0]]
        for title, run in _titled_runs(stage).items()
    }
    return {name: score.mean for name, score in zip(stage.specs, found.values(), strict=True)}, found


def scores(stage: Stage) -> Scene:
    runs, backdrop = _titled_runs(stage), stage.get(GraphBackdrop(graph=stage.graph))
    (facts, found), (_, metric) = _test_scores(stage), main_metric(next(iter(stage.specs.values())))
    clouds = [
        ScatterPlot(
            f"<b>{plain(title)}</b>",
            run.picture(run.outcome.frames[-1]).points,
            Colouring.by_class(backdrop.labels, backdrop.class_names),
            backdrop.node_ids,
        )
        for title, run in runs.items()
    ]
    figures = {
        "Each method's embedding, by PCA": scatter_plots(clouds, len(clouds), None, legend=False),
        "Test scores": compare_figures.score_bars(
            [(metric, found)], dict(zip(runs, series_colours(runs), strict=True))
        ),
    }
    return Scene(figures, facts, "embeddings", widths=(len(runs), 1.2), height=290)


def _panels(run: Run, epoch: int) -> dict[str, Panel]:
    return {panel.title: panel for panel in [*run.picture(epoch).panels, *run.history().panels()]}


def discovery(stage: Stage) -> Scene:
    """Show where each method puts the test nodes of each class. The runs must have one choice of known classes."""
    facts, found = _test_scores(stage)
    panels = {
        f"<b>{plain(title)}</b> · {found[title]}%": _panels(run, run.epoch_near(1))["Where each class ends up"]
        for title, run in _titled_runs(stage).items()
    }
    shares = {title: [row.y for row in panel.series.values()] for title, panel in panels.items()}
    matrices = class_matrices(shares, next(iter(panels.values())).categories, "True class", "Placed in", "share")
    return Scene({"Where each method places each class": matrices}, facts, "train", {"view": "Inside the method"})


def _epoch(stage: Stage, run: Run) -> int:
    return run.epoch_near(float(stage.value) if stage.step.control.replays else 1)


def pairs(stage: Stage) -> Scene:
    """Show pairs of different classes by centred cosine, since a shared offset raises every plain cosine."""
    runs, different = _titled_runs(stage), KIND_TITLES.index("different class")
    pictures = {RAW: stage.get(GraphBackdrop(graph=stage.graph)).raw} | {
        title: run.picture(_epoch(stage, run)) for title, run in runs.items()
    }
    found = {title: picture.similarities.of(centred=True) for title, picture in pictures.items()}
    means = {title: dict(zip(RELATIONS, one.means[:, different].tolist(), strict=True)) for title, one in found.items()}
    linked = {title: one.counts[RELATIONS.index("linked")] for title, one in found.items()}
    histogram = similarity_figures.histograms_by_kind(linked, [different], True)
    histogram.layout["annotations"][0]["text"] = "<b>The linked ones, pair by pair</b>"
    figures = {
        "Mean centred cosine of linked and of random pairs": labelled_bars(
            "Pairs of different classes", "Mean centred cosine", ".2f", means, series_colours(means)
        ),
        "Centred cosine of the linked pairs": histogram,
    }
    facts = {
        f"{name} {relation}": mean
        for name, by_relation in zip(["raw", *stage.specs], means.values(), strict=True)
        for relation, mean in by_relation.items()
    }
    options = {"epoch": str(_epoch(stage, next(iter(runs.values())))), "centred": "true"}
    return Scene(figures, facts, "similarity", options)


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
        "The node and its surroundings": simrank_figures.ring_drawing(found, top, names),
        "The top nodes of each kind": simrank_figures.ranked_lists(found, top, names),
    }
    return Scene(figures, facts, "simrank", {"top": stage.value}, (1, 2))


def survey(stage: Stage) -> Scene:
    found, top = stage.get(SurveyLookalikes(graph=stage.graph, run=None, decay=DEFAULT_DECAY)), int(stage.value)
    facts = dict(zip(found.kinds.tolist(), found.shares[:, top - 1].tolist(), strict=True)) | {"chance": found.chance}
    return Scene(
        {"Same-class share against k": simrank_figures.share_curves(found, top)},
        facts,
        "simrank",
        {"view": "Whole graph", "top": stage.value},
    )


def _panel_facts(panel: Panel, epoch: int) -> dict[str, float]:
    """Give a bar by its category, and a curve's value at `epoch` and at its start."""
    facts: dict[str, float] = {}
    for name, series in panel.series.items():
        x, y = np.array(series.x, float), np.array(series.y, float)
        if panel.categories:
            facts |= dict(zip(panel.categories, y.tolist(), strict=True))
        elif panel.kind == "curve":
            facts |= {name: float(y[np.abs(x - epoch).argmin()]), f"{name} at first": float(y[0])}
    return facts


def inside(stage: Stage) -> Scene:
    (run,) = _titled_runs(stage).values()
    epoch = _epoch(stage, run)
    every = _panels(run, epoch)
    panels = [every[title] for title in stage.step.panels]
    facts = {name: value for panel in panels for name, value in _panel_facts(panel, epoch).items()}
    figures = {panel.title: panel_figure(panel, epoch, titled=True) for panel in panels}
    return Scene(figures, facts, "train", {"view": "Inside the method", "epoch": str(epoch)})


def discriminator(stage: Stage) -> Scene:
    """Show which pairs CaliGCL's discriminator accepts, and what it learned from."""
    (run,) = _titled_runs(stage).values()
    every = _panels(run, run.epoch_near(1))
    judged, positives = every["The discriminator's scores"], every["Are its positives classmates?"]
    (threshold,) = judged.marks.values()
    accepted = {
        name: float(np.array(bins.y)[np.array(bins.x) > threshold].sum()) for name, bins in judged.series.items()
    }
    taught = _panel_facts(positives, 0)["taught"]
    sources = {"same class": taught, "different class": 1 - taught}
    figures = {
        title: labelled_bars(title, "Share of pairs", ".1%", {"pairs": shares}, [ACCENT], most=1)
        for title, shares in (("Pairs that it accepts", accepted), ("The links that it learned from", sources))
    }
    facts = accepted | {f"taught {name}": share for name, share in sources.items()}
    return Scene(figures, facts, "train", {"view": "Inside the method"}, (3, 2))


SCENES: dict[str, Callable[[Stage], Scene]] = {
    scene.__name__: scene
    for scene in (measures, links, signals, scores, discovery, pairs, lookalikes, survey, inside, discriminator)
}


def reveal(stage: Stage) -> Scene:
    return SCENES[stage.step.scene](stage)
