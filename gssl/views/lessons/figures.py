"""A step's `scene` names a function here, which gives its figures and the numbers for its text."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.homophily import Statistics
from gssl.analysis.pairs import DIFFERENT_CLASS, RELATIONS
from gssl.analysis.panels import Panel
from gssl.analysis.score import Score
from gssl.analysis.simrank import DEFAULT_DECAY
from gssl.figures.bars import labelled_bars
from gssl.figures.marks import Colouring
from gssl.figures.matrix import class_matrices
from gssl.figures.panels import panel_figure
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.figures.similarity import histograms_by_kind
from gssl.figures.theme import ACCENT, RAW, plain, series_colours
from gssl.runs.graph_jobs import GraphStatistics, SampleGraph
from gssl.runs.node_table import ListNodes
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs
from gssl.views.compare import figures as compare_figures
from gssl.views.graph import figures as graph_figures
from gssl.views.graph.homophily_figures import measures_against_chance
from gssl.views.graph.jobs import DrawGraph, MeasureSignals
from gssl.views.lessons.jobs import StepPlan
from gssl.views.simrank import figures as simrank_figures
from gssl.views.simrank.jobs import RankNodes, SurveyRankings


@dataclass(frozen=True)
class Scene:
    """What a step shows once the student has answered."""

    figures: dict[str, go.Figure]  # by their description
    facts: dict[str, float]  # the numbers that the step's text can name
    page: str  # the page that shows this in full
    options: dict[str, str] = field(default_factory=dict)  # of that page's URL
    widths: tuple[float, ...] = ()  # of the figures, relative to each other
    height: int = 370


def scene_of(plan: StepPlan) -> Scene:
    """Makes the scene of a step whose runs have finished."""
    return SCENES[plan.step.scene](plan)


def measures(plan: StepPlan) -> Scene:
    """Shows the graph beside its homophily measures."""
    graph = plan.graph
    statistics = plan.get(GraphStatistics(graph=graph))
    drawing = plan.get(DrawGraph.around(graph, plan.get(ListNodes(graph=graph)).typical))
    figure = graph_figures.graph_drawing(drawing, statistics.class_names, graph.nodes, None, legend=False)
    figures = {"The graph": figure} | _measures_figure(statistics)
    return Scene(figures, _measures_facts(statistics), "graph", widths=(6, 5))


def compatibility(plan: StepPlan) -> Scene:
    """Shows the graph's class compatibility matrix beside its homophily measures."""
    statistics = plan.get(GraphStatistics(graph=plan.graph))
    titled = {"<b>Who links to whom</b>": statistics.compatibility}
    matrix = class_matrices(titled, statistics.class_names, "Node's class", "Neighbour's class", "share")
    figures = {"The compatibility matrix": matrix} | _measures_figure(statistics)
    return Scene(figures, _measures_facts(statistics), "graph", {"view": "Neighbours"})


def signals(plan: StepPlan) -> Scene:
    """Shows how well features and neighbours' classes tell the classes apart."""
    measured = plan.get(MeasureSignals(graph=plan.graph))
    facts = {name: series.y[0] for name, series in measured.table.series.items()} | {"chance": 1 / measured.classes}
    figure = graph_figures.signal_bars(measured.table, measured.classes)
    return Scene({"How well each signal tells the classes apart": figure}, facts, "graph", {"view": "Signals"})


def similar_nodes(plan: StepPlan) -> Scene:
    """Shows a typical node's most similar nodes by each measure."""
    graph = plan.graph
    top = int(plan.value)
    node = plan.get(ListNodes(graph=graph)).typical
    ranked = plan.get(RankNodes(graph=graph, run=None, node=node, decay=DEFAULT_DECAY))
    labels = ranked.subgraph.labels  # the node's own comes first
    facts = {measure: float(np.mean(labels[ranked.top(measure, top)] == labels[0])) for measure in ranked.rankings}
    figures = {
        "The node and its surroundings": simrank_figures.ring_drawing(ranked, top, graph.class_names()),
        "The top nodes of each kind": simrank_figures.ranked_lists(ranked, top, graph.class_names()),
    }
    return Scene(figures, facts, "simrank", {"top": plan.value}, widths=(1, 2))


def survey(plan: StepPlan) -> Scene:
    """Shows, for the whole graph, how often a node's most similar nodes share its class."""
    top = int(plan.value)
    surveyed = plan.get(SurveyRankings(graph=plan.graph, run=None, decay=DEFAULT_DECAY))
    facts = dict(zip(surveyed.kinds.tolist(), surveyed.shares[:, top - 1].tolist(), strict=True))
    figures = {"Same-class share against k": simrank_figures.share_curves(surveyed, top)}
    return Scene(figures, facts | {"chance": surveyed.chance}, "simrank", {"view": "Whole graph", "top": plan.value})


def scores(plan: StepPlan) -> Scene:
    """Shows each run's projection beside the test scores."""
    runs = plan.runs_by_title()
    sample = plan.get(SampleGraph(graph=plan.graph))
    colouring = Colouring.by_class(sample.labels, sample.class_names)
    plots = [
        ScatterPlot(f"<b>{plain(title)}</b>", run.snapshot(run.last_epoch).points, colouring, sample.node_ids)
        for title, run in runs.items()
    ]
    test_scores = _test_scores(plan)
    _, metric = next(iter(plan.specs.values())).metric
    colours = dict(zip(runs, series_colours(runs), strict=True))
    figures = {
        "Each method's embedding, by PCA": scatter_plots(plots, len(plots), legend=False),
        "Test scores": compare_figures.score_bars([(metric, test_scores)], colours),
    }
    return Scene(figures, _score_facts(plan, test_scores), "embeddings", widths=(len(runs), 1.2), height=290)


def discovery(plan: StepPlan) -> Scene:
    """Shows each run's confusion matrix in category discovery. The runs must have one choice of known classes."""
    test_scores = _test_scores(plan)
    shares = {}
    for title, run in plan.runs_by_title().items():
        panel = _panels(run, run.last_epoch)["Where each class ends up"]
        shares[f"<b>{plain(title)}</b> · {test_scores[title]}%"] = [row.y for row in panel.series.values()]
    figure = class_matrices(shares, panel.categories, "True class", "Placed in", "share")
    facts = _score_facts(plan, test_scores)
    return Scene({"Where each method places each class": figure}, facts, "train", {"view": "Inside the method"})


def pairs(plan: StepPlan) -> Scene:
    """Shows pairs of different classes by centred cosine, since a shared offset raises every plain cosine."""
    runs = plan.runs_by_title()
    snapshots = {RAW: plan.get(SampleGraph(graph=plan.graph)).raw}
    snapshots |= {title: run.snapshot(plan.epoch(run)) for title, run in runs.items()}
    facts: dict[str, float] = {}
    means, linked_counts = {}, {}
    for name, (title, snapshot) in zip(["raw", *plan.specs], snapshots.items(), strict=True):
        centred = snapshot.similarities.of(centred=True)
        means[title] = dict(zip(RELATIONS, centred.means[:, DIFFERENT_CLASS].tolist(), strict=True))
        linked_counts[title] = centred.counts[RELATIONS.index("linked")]
        facts |= {f"{name} {relation}": mean for relation, mean in means[title].items()}

    bars = labelled_bars("Pairs of different classes", "Mean centred cosine", ".2f", means, series_colours(means))
    histogram = histograms_by_kind(linked_counts, [DIFFERENT_CLASS], centred=True)
    histogram.layout["annotations"][0]["text"] = "<b>The linked ones, pair by pair</b>"
    figures = {
        "Mean centred cosine of linked and of random pairs": bars,
        "Centred cosine of the linked pairs": histogram,
    }
    epoch = plan.epoch(next(iter(runs.values())))
    return Scene(figures, facts, "similarity", {"epoch": str(epoch), "centred": "true"})


def diagnostics(plan: StepPlan) -> Scene:
    """Shows those of one run's diagnostics that the step's `panels` name."""
    (run,) = plan.runs_by_title().values()
    epoch = plan.epoch(run)
    panels = _panels(run, epoch)
    figures = {}
    facts: dict[str, float] = {}
    for title in plan.step.panels:
        figures[title] = panel_figure(panels[title], epoch, titled=True)
        facts |= _panel_facts(panels[title], epoch)
    return Scene(figures, facts, "train", {"view": "Inside the method", "epoch": str(epoch)})


def discriminator(plan: StepPlan) -> Scene:
    """Shows which pairs CaliGCL's discriminator accepts, and which it was trained on."""
    (run,) = plan.runs_by_title().values()
    panels = _panels(run, run.last_epoch)
    histogram = panels["The discriminator's scores"]
    (threshold,) = histogram.marks.values()
    accepted = {
        name: float(np.array(bins.y)[np.array(bins.x) > threshold].sum()) for name, bins in histogram.series.items()
    }
    same_class = _panel_facts(panels["Same-class share of the positive pairs"], run.last_epoch)["training positives"]
    trained_on = {"same class": same_class, "different class": 1 - same_class}
    figures = {
        title: labelled_bars(title, "Share of pairs", ".1%", {"pairs": shares}, [ACCENT], most=1)
        for title, shares in {"Pairs that it accepts": accepted, "Its training positives": trained_on}.items()
    }
    facts = accepted | {f"training {name}": share for name, share in trained_on.items()}
    return Scene(figures, facts, "train", {"view": "Inside the method"}, widths=(3, 2))


SCENES: dict[str, Callable[[StepPlan], Scene]] = {
    scene.__name__: scene
    for scene in (
        *(measures, compatibility, signals, similar_nodes, survey),  # of the graph alone
        *(scores, discovery, pairs, diagnostics, discriminator),  # of runs
    )
}


def _measures_figure(statistics: Statistics) -> dict[str, go.Figure]:
    figure = measures_against_chance(statistics, ("edge", "adjusted", "label_informativeness"))
    return {"Each homophily measure beside its chance value": figure}


def _measures_facts(statistics: Statistics) -> dict[str, float]:
    facts: dict[str, float] = {}
    for name, measure in statistics.measures.items():
        values = {name: measure.value, f"{name} by chance": measure.chance}
        facts |= {fact: value for fact, value in values.items() if value is not None}
    return facts


def _test_scores(plan: StepPlan) -> dict[str, Score]:
    """Returns each run's main test score by the run's title."""
    return {
        title: plan.get(score_jobs(run.spec)["trained"])[run.spec.metric[0]]
        for title, run in plan.runs_by_title().items()
    }


def _score_facts(plan: StepPlan, test_scores: dict[str, Score]) -> dict[str, float]:
    return {name: score.mean for name, score in zip(plan.specs, test_scores.values(), strict=True)}


def _panels(run: Run, epoch: int) -> dict[str, Panel]:
    return {panel.title: panel for panel in [*run.snapshot(epoch).panels, *run.history().panels()]}


def _panel_facts(panel: Panel, epoch: int) -> dict[str, float]:
    """Returns a bar's height by its category, and a curve's value at `epoch` and at its start by its name."""
    facts: dict[str, float] = {}
    for name, series in panel.series.items():
        x, y = np.array(series.x, float), np.array(series.y, float)
        if panel.categories:
            facts |= dict(zip(panel.categories, y.tolist(), strict=True))
        elif panel.kind == "curve":
            facts |= {name: float(y[np.abs(x - epoch).argmin()]), f"{name} at first": float(y[0])}
    return facts
