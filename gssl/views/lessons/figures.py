"""A step's `view` names a function here, which draws its figures from any graph and any finished runs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import plotly.graph_objects as go

from gssl.analysis.homophily import Statistics
from gssl.analysis.pairs import DIFFERENT_CLASS, RELATIONS, shown_classes
from gssl.analysis.score import Score
from gssl.figures.bars import labelled_bars
from gssl.figures.marks import Colouring
from gssl.figures.matrix import class_matrices
from gssl.figures.panels import panel_figure
from gssl.figures.projection import ScatterPlot, scatter_plots
from gssl.figures.similarity import histograms_by_kind, mean_cosines_sentence, present_kinds
from gssl.figures.theme import RAW, in_sentence, plain, series_colours
from gssl.figures.words import listed
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.node_table import ListNodes
from gssl.settings import split_options
from gssl.views.compare.figures import score_bars
from gssl.views.embeddings.jobs import Umap
from gssl.views.graph import figures as graph_figures
from gssl.views.graph.homophily_figures import homophily_sentence, measures_against_chance
from gssl.views.graph.jobs import DrawGraph, ShownStatistics
from gssl.views.lessons.class_signals import MeasureSignals, signal_bars, signals_sentence
from gssl.views.lessons.jobs import StepPlan, panels_at
from gssl.views.lessons.slips import Slip
from gssl.views.mixer import sentences as mixer_sentences
from gssl.views.mixer.figures import dial_chart, importance_bars, mix_pictures
from gssl.views.mixer.jobs import DrawMix, LeaveEachOut, TurnDial
from gssl.views.mixer.weights import BASELINE, BEST, on_sliders, parse_mix
from gssl.views.similarity.figures import classes_sentence
from gssl.views.similarity.jobs import MeasurePairs
from gssl.views.simrank import figures as simrank_figures
from gssl.views.train.figures import training_curves
from gssl.views.train.validation import validation_curve


@dataclass(frozen=True)
class Scene:
    """The figures of a step at one choice of its control."""

    figures: dict[str, go.Figure]  # by their description
    sentence: str  # stands in for the step's `result` if it has none
    page: str  # the page that shows this in full
    options: dict[str, str] = field(default_factory=dict)  # of that page's URL
    widths: tuple[float, ...] = ()  # of the figures, relative to each other
    height: int = 370

    @property
    def relative_widths(self) -> list[float]:
        return list(self.widths[: len(self.figures)]) or [1] * len(self.figures)


def graph(plan: StepPlan) -> Scene:
    """Draws the graph beside its homophily measures."""
    statistics = plan.get(ShownStatistics(graph=plan.graph))
    drawing = plan.get(DrawGraph.around(plan.graph, plan.get(ListNodes(graph=plan.graph)).typical))
    figure = graph_figures.graph_drawing(drawing, plan.graph.class_names(), plan.graph.nodes, None, legend=False)
    return Scene({"The graph": figure} | _measures(statistics), homophily_sentence(statistics), "graph", widths=(6, 5))


def compatibility(plan: StepPlan) -> Scene:
    """Draws the graph's class compatibility matrix beside its homophily measures."""
    statistics = plan.get(ShownStatistics(graph=plan.graph))
    titled = {"<b>Who links to whom</b>": statistics.compatibility}
    matrix = class_matrices(titled, statistics.class_names, "Node's class", "Neighbour's class", "share")
    figures = {"The compatibility matrix": matrix} | _measures(statistics)
    return Scene(figures, homophily_sentence(statistics), "graph", {"view": "Neighbours"})


def signals(plan: StepPlan) -> Scene:
    """Draws how well features and neighbours' classes tell the classes apart."""
    measured = plan.get(MeasureSignals(graph=plan.graph))
    figures = {"How well each signal tells the classes apart": signal_bars(measured)}
    return Scene(figures, signals_sentence(measured), "mixer", {"view": "Importance"})


def mix(plan: StepPlan) -> Scene:
    """Draws each of the step's mixes as the Mixer page does. That page opens on the last."""
    texts = plan.setup.mixes or (BASELINE, BEST)
    drawn = []
    for text in texts:
        weights = on_sliders(plan.best_mix().weights) if text == BEST else parse_mix(text)
        title = "The best mix" if text == BEST else mixer_sentences.mix_title(weights)
        drawn.append((title, plan.get(DrawMix(graph=plan.graph, weights=weights))))
    sentence = mixer_sentences.mix_sentence(plan.graph, drawn[-1][1], weights)
    return Scene({"Each mix's validation nodes": mix_pictures(drawn)}, sentence, "mixer", {"mix": texts[-1]})


def mix_importance(plan: StepPlan) -> Scene:
    """Draws each signal's score alone, its share of the best mix, and what is lost without it."""
    arguments = plan.get(LeaveEachOut(graph=plan.graph)), plan.best_mix().weights, mixer_sentences.signal_titles()
    figures = {"What each signal is worth": importance_bars(plan.graph, *arguments)}
    return Scene(figures, mixer_sentences.importance_sentence(*arguments), "mixer", {"view": "Importance"})


def mix_dial(plan: StepPlan) -> Scene:
    """Draws the best mix at each homophily. The edges that cross classes keep the graph's `structure`."""
    structure = float(split_options(plan.graph.name)[1].get("structure", 0))
    stops = plan.get(TurnDial(graph=plan.graph, structure=structure))
    figures = {"The best mix along the homophily dial": dial_chart(plan.graph, stops)}
    options = {"view": "Dial", "pattern": str(round(structure))}
    return Scene(figures, mixer_sentences.dial_sentence(stops), "mixer", options)


def simrank_node(plan: StepPlan) -> Scene:
    """Draws a typical node's most similar nodes by each measure."""
    arguments = plan.node_rankings(), plan.setup.top, plan.graph.class_names()
    figures = {
        "The node and its surroundings": simrank_figures.ring_drawing(*arguments),
        "The top nodes of each kind": simrank_figures.ranked_lists(*arguments),
    }
    sentence = simrank_figures.node_sentence(*arguments)
    return Scene(figures, sentence, "simrank", {"top": str(plan.setup.top)}, widths=(1, 2))


def simrank_graph(plan: StepPlan) -> Scene:
    """Draws, for the whole graph, how often a node's most similar nodes share its class."""
    survey, top = plan.survey(), plan.setup.top
    figures = {"Same-class share against k": simrank_figures.share_curves(survey, top)}
    options = {"view": "Whole graph", "top": str(top)}
    return Scene(figures, simrank_figures.survey_sentence(survey, top), "simrank", options)


def pca(plan: StepPlan) -> Scene:
    """Draws each embedding's principal components."""
    embeddings = _embeddings(plan)
    figure = _projections(plan, {title: embedding.snapshot.points for title, embedding in embeddings.items()})
    return Scene({"Each embedding, by PCA": figure}, _cosines_sentence(embeddings), "embeddings", _epoch_option(plan))


def umap(plan: StepPlan) -> Scene:
    """Draws each embedding by UMAP."""
    embeddings = _embeddings(plan)
    figure = _projections(plan, {title: plan.get(Umap.of(embedding)).points for title, embedding in embeddings.items()})
    options = _epoch_option(plan) | {"projection": "umap"}
    return Scene({"Each embedding, by UMAP": figure}, _cosines_sentence(embeddings), "embeddings", options)


def scores(plan: StepPlan) -> Scene:
    """Draws each run's final embedding beside the test scores."""
    runs = plan.runs_by_title()
    points = {title: run.snapshot(run.last_epoch).points for title, run in runs.items()}
    test_scores = _test_scores(plan)
    _, metric = next(iter(plan.specs.values())).metric
    colours = dict(zip(runs, series_colours(runs), strict=True))
    figures = {
        "Each method's embedding, by PCA": _projections(plan, points, legend=False),
        "Test scores": score_bars([(metric, test_scores)], colours),
    }
    return Scene(figures, _scores_sentence(plan), "embeddings", widths=(len(runs), 1.2), height=290)


def confusion(plan: StepPlan) -> Scene:
    """Draws each run's confusion matrix of the validation nodes in category discovery."""
    shares = {}
    for title, run in plan.runs_by_title().items():
        panel = panels_at(run, run.last_epoch)["Where each class ends up"]
        shares[f"<b>{plain(title)}</b> · validation nodes"] = [row.y for row in panel.series.values()]
    figures = {
        "Where each method places each class": class_matrices(
            shares, panel.categories, "True class", "Placed in", "share"
        )
    }
    return Scene(figures, _scores_sentence(plan), "train", {"view": "Inside the method"})


def similarity(plan: StepPlan) -> Scene:
    """Draws the centred cosines of linked nodes, within and across classes."""
    embeddings = _embeddings(plan, with_raw=True)
    counts = _linked_counts(embeddings)
    figure = histograms_by_kind(counts, present_kinds(counts[RAW]), centred=True)
    options = _epoch_option(plan) | {"centred": "true"}
    return Scene({"Centred cosine of linked pairs": figure}, _cosines_sentence(embeddings), "similarity", options)


def cross_class(plan: StepPlan) -> Scene:
    """Draws the centred cosines of nodes in different classes, linked and at random."""
    embeddings = _embeddings(plan, with_raw=True)
    means = {}
    for title, embedding in embeddings.items():
        by_relation = embedding.snapshot.similarities.of(centred=True).means[:, DIFFERENT_CLASS]
        means[title] = dict(zip(RELATIONS, by_relation.tolist(), strict=True))
    bars = labelled_bars("Pairs of different classes", "Mean centred cosine", ".2f", means, series_colours(means))
    histogram = histograms_by_kind(_linked_counts(embeddings), [DIFFERENT_CLASS], centred=True)
    histogram.layout["annotations"][0]["text"] = "<b>The linked ones, pair by pair</b>"
    figures = {"Mean centred cosine of linked and random pairs": bars, "Centred cosine of the linked pairs": histogram}
    return Scene(figures, _cosines_sentence(embeddings), "similarity", _epoch_option(plan) | {"centred": "true"})


def class_similarity(plan: StepPlan) -> Scene:
    """Draws each embedding's mean centred cosine between every two classes."""
    embeddings = _embeddings(plan, with_raw=True)
    sample = plan.get(SampleGraph(graph=plan.graph))
    names = [sample.class_names[label] for label in shown_classes(sample.labels, len(sample.class_names))]
    means = {title: plan.get(MeasurePairs.of(embedding)).classes[1] for title, embedding in embeddings.items()}
    titled = {f"<b>{plain(title)}</b>": values for title, values in means.items()}
    figures = {"Mean cosine between two classes": class_matrices(titled, names, "Class", "Class", "mean cosine")}
    main = next(iter(plan.runs_by_title()), RAW)
    options = _epoch_option(plan) | {"view": "Classes", "centred": "true"}
    return Scene(figures, classes_sentence(main, means[main], names), "similarity", options)


def curves(plan: StepPlan) -> Scene:
    """Draws a run's losses and its validation score by epoch."""
    ((title, run),) = plan.runs_by_title().items()
    sentence = _scores_sentence(plan) if plan.scores(run.spec) else f"{title} trained for {run.last_epoch} epochs."
    plan.scores(run.spec, "untrained")  # the validation curve starts from this score
    history = run.history()
    validation = validation_curve(run, history.validation, plan.setup.split)
    figure = training_curves(run.spec, history.losses, validation, run.last_epoch, plan.epoch(run))
    return Scene({"Loss and validation score": figure}, sentence, "train", _epoch_option(plan))


def diagnostics(plan: StepPlan) -> Scene:
    """Draws those of a run's diagnostics that the step's `panels` name."""
    ((title, run),) = plan.runs_by_title().items()
    epoch = plan.epoch(run)
    figures = {panel.title: panel_figure(panel, epoch, titled=True) for panel in plan.panels()}
    sentence = f"This is {title} at epoch {epoch} of {run.last_epoch}."
    return Scene(figures, sentence, "train", {"view": "Inside the method"} | _epoch_option(plan))


class View(NamedTuple):
    """A view's function, and what it needs of a step."""

    draw: Callable[[StepPlan], Scene]
    fewest_methods: int = 0
    most_methods: int = 6
    needs_classes: bool = True
    needs_edges: bool = True  # between the nodes of one graph


VIEWS = {
    "graph": View(graph, needs_classes=False),
    "compatibility": View(compatibility),
    "signals": View(signals),
    "mix": View(mix),
    "mix-importance": View(mix_importance),
    "mix-dial": View(mix_dial),
    "simrank-node": View(simrank_node, needs_classes=False),
    "simrank-graph": View(simrank_graph),
    "pca": View(pca, needs_classes=False, needs_edges=False),
    "umap": View(umap, needs_classes=False, needs_edges=False),
    "similarity": View(similarity, needs_classes=False),
    "cross-class": View(cross_class),
    "class-similarity": View(class_similarity, needs_edges=False),
    "scores": View(scores, 1, needs_classes=False, needs_edges=False),
    "confusion": View(confusion, 1),
    "curves": View(curves, 1, 1, needs_classes=False, needs_edges=False),
    "diagnostics": View(diagnostics, 1, 1, needs_classes=False, needs_edges=False),
}


def check_fit(plan: StepPlan) -> None:
    """Raises a Slip if the step's view cannot show its graph or its runs."""
    name, graph, specs = plan.setup.view, plan.graph, plan.specs.values()
    if not name:
        return
    if VIEWS[name].needs_classes and graph.classes < 2:
        raise Slip(f"The view {name} needs two classes, and {graph.name} has {graph.classes}.", "view")
    if VIEWS[name].needs_edges and (graph.graphs or not graph.edges):
        raise Slip(f"The view {name} needs a single graph with edges, which {graph.name} is not.", "view")
    tasks = sorted({spec.task.name for spec in specs})
    if name == "confusion" and tasks != ["discovery"]:
        raise Slip('The view confusion needs task = "discovery".', "view")
    if name == "scores" and graph.classes < 2 and tasks != ["links"]:
        raise Slip(f'{graph.name} has too few classes for scores. Try task = "links".', "view")
    if name == "scores" and len(tasks) > 1:
        raise Slip(
            f"These methods are scored on different tasks ({', '.join(tasks)}). Choose one with task.", "methods"
        )
    if name in ("curves", "diagnostics") and not all(spec.epochs for spec in specs):
        raise Slip(f"The view {name} needs a method that trains.", "methods")


def scene_of(plan: StepPlan) -> Scene:
    """Draws the view of a step whose runs have finished."""
    return VIEWS[plan.setup.view].draw(plan)


def _measures(statistics: Statistics) -> dict[str, go.Figure]:
    if statistics.measures["edge"].value is None:
        return {}
    figure = measures_against_chance(statistics, ("edge", "adjusted", "label_informativeness"))
    return {"Each homophily measure beside its chance value": figure}


def _embeddings(plan: StepPlan, with_raw: bool = False) -> dict[str, EmbeddingRef]:
    """Returns the runs' embeddings at the step's `progress` by title. Without runs, it returns the raw features."""
    plan.get(SampleGraph(graph=plan.graph))  # which holds the raw features' snapshot
    embeddings = {RAW: EmbeddingRef(plan.graph)} if with_raw or not plan.specs else {}
    return embeddings | {
        title: EmbeddingRef(plan.graph, run, plan.epoch(run)) for title, run in plan.runs_by_title().items()
    }


def _epoch_option(plan: StepPlan) -> dict[str, str]:
    first = next(iter(plan.runs_by_title().values()), None)
    return {"epoch": str(plan.epoch(first))} if first else {}


def _projections(plan: StepPlan, points: dict[str, np.ndarray], legend: bool = True) -> go.Figure:
    sample = plan.get(SampleGraph(graph=plan.graph))
    colouring = Colouring.by_class(sample.labels, sample.class_names)
    plots = [ScatterPlot(f"<b>{plain(title)}</b>", own, colouring, sample.node_ids) for title, own in points.items()]
    return scatter_plots(plots, len(plots), legend=legend)


def _linked_counts(embeddings: dict[str, EmbeddingRef]) -> dict[str, np.ndarray]:
    return {
        title: embedding.snapshot.similarities.of(centred=True).counts[RELATIONS.index("linked")]
        for title, embedding in embeddings.items()
    }


def _cosines_sentence(embeddings: dict[str, EmbeddingRef]) -> str:
    graph = next(iter(embeddings.values())).graph
    relation = "linked" if graph.edges and not graph.graphs else "random"
    means = {
        title: embedding.snapshot.similarities.of(centred=True).means[RELATIONS.index(relation)]
        for title, embedding in embeddings.items()
    }
    return mean_cosines_sentence(relation, means, centred=True)


def _test_scores(plan: StepPlan) -> dict[str, Score]:
    """Returns each run's main test score by the run's title."""
    found = {}
    for title, run in plan.runs_by_title().items():
        score = plan.scores(run.spec).get(run.spec.metric[0])
        if score is None:
            raise Slip(f"{plan.graph.name} has too few labels to score {title}.", "view")
        found[title] = score
    return found


def _scores_sentence(plan: StepPlan) -> str:
    _, metric = next(iter(plan.specs.values())).metric
    each = [f"{score.mean:.1%} for {in_sentence(title)}" for title, score in _test_scores(plan).items()]
    return f"Test {metric} is {listed(each)}."
