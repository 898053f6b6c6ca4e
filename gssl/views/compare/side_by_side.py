"""Compare's first view trains up to three methods on two graphs, and shows them live in a grid."""

import re
from collections.abc import Collection, Mapping
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.analysis.pairs import RELATIONS
from gssl.analysis.score import Score
from gssl.data.stored import GraphRef
from gssl.experiments.findings import MethodScores, picks_sentence
from gssl.figures.marks import Colouring, shortened
from gssl.figures.projection import ScatterPlot
from gssl.figures.theme import plain, series_colours
from gssl.jobs.job import about
from gssl.methods.card import marked_title
from gssl.runs.edges import weights_note
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.estimate import estimate
from gssl.runs.graph_jobs import SampleGraph
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs
from gssl.runs.spec import RunSpec, plan
from gssl.server import visitors
from gssl.server.visitors import visitor
from gssl.server.workers import jobs
from gssl.settings import show
from gssl.training.snapshot import GraphSample, Snapshot
from gssl.ui.chart import chart
from gssl.ui.embeddings import axis_limit, epoch_caption
from gssl.ui.graph_picker import graph_box, graph_options_popover, named_graph
from gssl.ui.methods import trained_elsewhere
from gssl.ui.options import set_option
from gssl.ui.run_view import is_training, show_runs
from gssl.ui.selection import selection, training_runs
from gssl.ui.text import escape, say
from gssl.ui.training import start_runs
from gssl.ui.waiting import fetch_all, need, peek
from gssl.views.compare import figures
from gssl.views.compare.controls import default_graphs, methods_picker
from gssl.views.compare.selecting import inspect_selected, selectable
from gssl.views.compare.sweep_results import show_earlier_sweep

HEIGHT = 390
LONGEST_NAME = 20


def side_by_side(row: DeltaGenerator) -> None:
    """Shows the view, with its controls in `row`."""
    with row:
        graph_names = [
            _graph_control(key, label, default)
            for key, label, default in zip(("first", "second"), ("Graph", "And"), default_graphs(), strict=True)
        ]
    graphs = list({graph.digest: graph for graph in map(named_graph, graph_names)}.values())
    stored = trained_elsewhere(graphs)
    with row:
        default = ["raw", "dgmae", next(iter(stored), "graphmae")]
        titles = {method: specs[0].title for method, specs in stored.items()}
        methods = methods_picker(default, graphs, most=3, one_task=True, more=titles)
    library = visitors.library()
    grid = [
        [stored[name][index] if name in stored else plan(name, graph, need, library=library) for name in methods]
        for index, graph in enumerate(graphs)
    ]
    runs = [Run(spec) for specs in grid for spec in specs]
    can_train = _train_button(row, [run for run in runs if run.spec.method not in stored])
    show_earlier_sweep()
    inspect_selected()
    show_runs([run if _was_started(run) else None for run in runs], partial(_draw, graphs, grid, can_train))
    _notes([run for run in runs if _was_started(run)], stored)
    _differing_settings([run.spec for run in runs])


def _notes(runs: list[Run], stored: Collection[str]) -> None:
    """Says which runs come from outside this server, and what each makes of the edges' directions and weights."""
    notes = [
        f"{run.label} on {run.spec.graph.name} was trained outside this dashboard"
        + (", and its code has changed since." if run.outdated else ".")
        for run in runs
        if run.spec.method in stored
    ]
    for graph in dict.fromkeys(run.spec.graph.name for run in runs if run.spec.direction):
        specs = (run.spec for run in runs if run.spec.graph.name == graph and run.spec.direction and not run.baseline)
        if ways := [f"{spec.direction} for {spec.title}" for spec in specs]:
            notes.append(f"{graph} is directed, and the edge direction is {', '.join(ways)}.")
    if weights := weights_note((run.label, run.spec.graph.name, run.spec.edge_weights) for run in runs):
        notes.append(weights)
    if notes:
        st.caption(escape(" ".join(notes)))


def _graph_control(key: str, label: str, default: str) -> str:
    name = selection().options.get(key) or default
    graph_box(label, key, name, partial(set_option, key), width=170)
    graph_options_popover(f"{key}-dial", name, partial(set_option, key))
    return name


def _train_button(row: DeltaGenerator, runs: list[Run]) -> bool:
    """Shows the button that trains the missing runs, the quickest first, and returns whether it can be pressed."""

    def seconds(spec: RunSpec) -> float:
        return estimate(spec, need).seconds

    # Another visitor's run counts as missing: pressing Train joins it, so that their Cancel cannot end it.
    joined = {run.id for run in training_runs(visitor())}
    missing = [run.spec for run in runs if not run.entry.complete and run.id not in joined]
    label = f"Train · {about(sum(map(seconds, missing)))}" if missing else "Train"
    if row.button(label, key="train-all", type="primary", icon=":material/play_arrow:", disabled=not missing):
        start_runs(sorted((run.spec for run in runs), key=seconds))
        st.rerun()
    return bool(missing)


def _was_started(run: Run) -> bool:
    ticket = jobs.ticket(run.entry)
    return run.entry.complete or is_training(run) or (ticket is not None and ticket.state == "failed")


def _draw(
    graphs: list[GraphRef], grid: list[list[RunSpec]], can_train: bool, at_epoch: list[EmbeddingRef | None]
) -> None:
    """Draws a row for each graph: each method's projection, then their histograms, then their test scores."""
    embeddings = {embedding.run.id: embedding for embedding in at_epoch if embedding and embedding.run}
    finished = [embedding.run for embedding in embeddings.values() if embedding.run and not embedding.live]
    scoring = {run.id: score_jobs(run.spec)["trained"] for run in finished}
    scores = {run_id: result for run_id, job in scoring.items() if (result := peek(job)) is not None}
    # The slider moves no score.
    when = "" if all(embedding.final for embedding in embeddings.values()) else " after training"
    titles = [marked_title(spec.title, spec.task.uses_labels) for spec in grid[0]]
    graph_names = _short_names(graphs)

    plots, histograms, bars, headings = [], [], [], []
    candidates = {}
    for graph, graph_name, row in zip(graphs, graph_names, grid, strict=True):
        sample = need(SampleGraph(graph=graph))
        specs = dict(zip(titles, row, strict=True))
        counts = {}
        for title, spec in specs.items():
            embedding = embeddings.get(spec.run_id)
            snapshot = embedding.snapshot if embedding else sample.raw if spec.method == "raw" else None
            plots.append(_plot(title, embedding, snapshot, sample))
            if snapshot:
                counts[title] = snapshot.similarities.of(centred=False).counts[RELATIONS.index("linked")]
        histograms.append(counts)

        key, metric = row[0].metric
        bars.append((metric + when, {title: scores.get(spec.run_id, {}).get(key) for title, spec in specs.items()}))
        if all(key in scores.get(spec.run_id, {}) for spec in row):
            candidates[f"on {graph.name}"] = {
                title: _candidate(spec, scores[spec.run_id], key) for title, spec in specs.items()
            }
        sampled = len(sample.shown) < graph.nodes and not graph.graphs
        headings.append((graph_name, f"{len(sample.shown):,} of {graph.nodes:,} nodes" if sampled else ""))

    hint = " Press Train to fill them in." if can_train else ""
    say(picks_sentence(candidates) or f"Each projection is one method on one graph, by PCA.{hint}")
    colours = dict(zip(titles, series_colours(titles), strict=True))
    linked_cosines = figures.linked_histograms(histograms, colours, graph_names)
    plots, choose = selectable(plots, graphs, [spec.run_id for row in grid for spec in row])
    charts = [
        ("grid", figures.projection_grid(plots, headings), "Each method's embedding of each graph, by PCA"),
        ("grid-histograms", linked_cosines, "Cosine similarity of linked pairs"),
        ("grid-scores", figures.score_bars(bars, colours, graph_names), "Test scores"),
    ]
    revision = " ".join(graph.digest for graph in graphs)
    columns = st.columns([2 * len(titles) + 1, 3, 2.6], gap="xsmall")
    for column, (key, figure, alt) in zip(columns, charts, strict=True):
        with column:
            on_click = choose if key == "grid" else None
            chart(figure, key, alt, HEIGHT, revision, on_click, subject=[*titles, *(graph.name for graph in graphs)])
    fetch_all(scoring, patience=0)


def _plot(title: str, embedding: EmbeddingRef | None, snapshot: Snapshot | None, sample: GraphSample) -> ScatterPlot:
    """Plots a method's snapshot. Without one, the raw features stand in faintly."""
    title = f"<b>{plain(shortened(title, 22))}</b>"
    limit = None
    if snapshot is None:
        title += " · not trained"
    elif embedding and not embedding.final:
        title += f" · {epoch_caption(embedding)}"
        limit = axis_limit(embedding)
    return ScatterPlot(
        title,
        (snapshot or sample.raw).points,
        Colouring.by_class(sample.labels, sample.class_names),
        sample.node_ids,
        axis_limit=limit,
        highlighted=np.full(len(sample.shown), snapshot is not None),
    )


def _candidate(spec: RunSpec, scores: Mapping[str, Score], metric: str) -> MethodScores:
    return MethodScores(scores["validation"].mean, scores[metric].mean, spec.method == "raw")


def _short_names(graphs: list[GraphRef]) -> list[str]:
    """Names the graphs for the rows' headings. Two forms of one graph are named by the options that differ."""
    parts = [re.split("[:,]", graph.name) for graph in graphs]
    if len(parts) == 2 and parts[0][0] == parts[1][0]:
        shared = set(parts[0]) & set(parts[1])
        names = [",".join(part for part in own if part not in shared) or own[0] for own in parts]
    else:
        names = [
            f"{base}:…" if options and len(graph.name) > LONGEST_NAME else graph.name
            for graph, (base, *options) in zip(graphs, parts, strict=True)
        ]
    return [shortened(name, LONGEST_NAME) for name in names]


def _differing_settings(specs: list[RunSpec]) -> None:
    specs = [spec for spec in specs if spec.settings and not spec.added_embedding]
    names = dict.fromkeys(name for spec in specs for name in spec.settings)
    differing = [name for name in names if len({spec.settings[name] for spec in specs if name in spec.settings}) > 1]
    if differing:
        with st.expander(f"The {len(differing)} settings that differ between these runs", icon=":material/difference:"):
            columns = {
                escape(f"{spec.title} on {spec.graph.name}"): [show(spec.settings.get(name, "")) for name in differing]
                for spec in specs
            }
            st.table({"Setting": list(map(escape, differing))} | columns, border="horizontal", hide_index=True)
