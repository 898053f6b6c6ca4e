"""Compare's first view: up to three methods on two graphs, live."""

import re
from functools import partial

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from gssl.data.stored import GraphRef
from gssl.experiments.headlines import Entrant, picks_sentence
from gssl.figures.marks import Colouring, shortened
from gssl.figures.projection import Cloud
from gssl.figures.theme import plain, series_colours
from gssl.jobs.job import about
from gssl.runs.estimate import estimate
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.run import Run
from gssl.runs.scores import score_jobs
from gssl.runs.spec import RunSpec, plan
from gssl.runs.wording import main_metric
from gssl.server import hosting
from gssl.server.runtime import jobs, visitor
from gssl.settings import show
from gssl.ui.chart import chart
from gssl.ui.graph_picker import dial, graph_box, named_graph
from gssl.ui.options import set_option
from gssl.ui.run_view import Moment, is_training, show_runs
from gssl.ui.selection import selection, training_runs
from gssl.ui.text import escape, say
from gssl.ui.training import start_runs
from gssl.ui.waiting import fetch_all, need
from gssl.views.compare import figures
from gssl.views.compare.controls import good_graphs, methods_picker
from gssl.views.compare.sweep_results import show_earlier_sweep

HEIGHT = 390
LONGEST_NAME = 20


def side_by_side(row: DeltaGenerator) -> None:
    names = []
    for key, label, default in zip(("first", "second"), ("Graph", "And"), good_graphs(), strict=True):
        names.append(name := selection().options.get(key) or default)
        with row:
            graph_box(label, key, name, partial(set_option, key), width=170)
            dial(f"{key}-dial", name, partial(set_option, key))
    graphs = list({graph.digest: graph for graph in map(named_graph, names)}.values())
    with row:
        methods = methods_picker(["raw", "dgmae", "graphmae"], graphs, most=3, one_task=True)
    specs = [[plan(method, graph, need, library=hosting.library()) for method in methods] for graph in graphs]
    every = [Run(spec) for own in specs for spec in own]
    joined = training_runs(visitor())  # pressing Train on another's run joins it, so that their Cancel cannot end it
    missing = [run.spec for run in every if not run.entry.complete and run.id not in {other.id for other in joined}]
    label = f"Train · {about(sum(estimate(spec, need).seconds for spec in missing))}" if missing else "Train"
    if row.button(label, key="train-all", type="primary", icon=":material/play_arrow:", disabled=not missing):
        start_runs(sorted((run.spec for run in every), key=lambda spec: estimate(spec, need).seconds))
        st.rerun()
    show_earlier_sweep()
    failed = {run.id for run in every if (ticket := jobs.ticket(run.entry)) and ticket.state == "failed"}
    show_runs(
        [run if run.entry.complete or is_training(run) or run.id in failed else None for run in every],
        partial(_draw, graphs, specs, bool(missing)),
    )
    _differences(specs)


def _short_names(graphs: list[GraphRef]) -> list[str]:
    """A row's heading has little room, so two forms of one graph are named by the options in which they differ."""
    parts = [re.split("[:,]", graph.name) for graph in graphs]
    if len(parts) == 1 or parts[0][0] != parts[1][0]:
        return [
            graph.name
            if len(graph.name) <= LONGEST_NAME
            else shortened(f"{own[0]}:…" if own[1:] else own[0], LONGEST_NAME)
            for graph, own in zip(graphs, parts, strict=True)
        ]
    shared = set(parts[0]) & set(parts[1])
    return [shortened(",".join(part for part in own if part not in shared) or own[0], LONGEST_NAME) for own in parts]


def _draw(graphs: list[GraphRef], specs: list[list[RunSpec]], can_train: bool, moments: list[Moment | None]) -> None:
    found = {moment.run.id: moment for moment in moments if moment}
    titles = [spec.title + " (labels)" * bool(spec.task.split) for spec in specs[0]]
    colours = dict(zip(titles, series_colours(titles), strict=True))
    scoring = {key: score_jobs(moment.run.spec)["trained"] for key, moment in found.items() if not moment.live}
    when = "" if all(moment.final for moment in found.values()) else " after training"  # the slider moves no score
    clouds, counts, rows, notes = [], [], [], []
    contests, names = {}, _short_names(graphs)
    for graph, name, own in zip(graphs, names, specs, strict=True):
        backdrop, shown = (
            need(GraphBackdrop(graph=graph)),
            dict(zip(titles, (found.get(spec.run_id) for spec in own), strict=True)),
        )
        colouring = Colouring.by_class(backdrop.labels, backdrop.class_names)
        pictures = {
            title: moment.picture if moment else backdrop.raw if spec.method == "raw" else None
            for (title, moment), spec in zip(shown.items(), own, strict=True)
        }
        for (title, moment), picture in zip(shown.items(), pictures.values(), strict=True):
            detail = " · not trained" if not picture else f" · {moment.caption}" if moment and not moment.final else ""
            lit = np.full(len(backdrop.labels), picture is not None)
            clouds.append(
                Cloud(
                    f"<b>{plain(shortened(title, 22))}</b>{detail}",
                    (picture or backdrop.raw).points,
                    colouring,
                    backdrop.node_ids,
                    moment.extent if moment and not moment.final else None,
                    lit=lit,
                )
            )
        counts.append(
            {title: picture.similarities.of(centred=False).counts[0] for title, picture in pictures.items() if picture}
        )
        key, metric = main_metric(own[0])
        done = [job.result() if (job := scoring.get(spec.run_id)) and job.done else {} for spec in own]
        rows.append((metric + when, {title: one.get(key) for title, one in zip(titles, done, strict=True)}))
        if all(key in one for one in done):
            contests[f"on {graph.name}"] = {
                title: Entrant(one["validation"].mean, one[key].mean, spec.method == "raw")
                for title, one, spec in zip(titles, done, own, strict=True)
            }
        sampled = len(backdrop.labels) < graph.nodes and not graph.graphs
        notes.append((name, f"{len(backdrop.labels):,} of {graph.nodes:,} nodes" * sampled))
    hint = " Press Train to fill them in." if can_train else ""
    say(picks_sentence(contests) or f"Each picture is one method on one graph, by PCA.{hint}")
    revision = " ".join(graph.digest for graph in graphs)
    charts = {
        "grid": (figures.cloud_grid(clouds, notes), "Each method's embedding of each graph, by PCA"),
        "grid-histograms": (figures.linked_histograms(counts, colours, names), "Cosine similarity of linked pairs"),
        "grid-scores": (figures.score_bars(rows, colours, names), "Test scores"),
    }
    columns = st.columns([2 * len(titles) + 1, 3, 2.6], gap="xsmall")
    for column, (key, (figure, alt)) in zip(columns, charts.items(), strict=True):
        with column:
            chart(figure, key, alt, HEIGHT, revision, subject=[*titles, *(graph.name for graph in graphs)])
    fetch_all(scoring, patience=0)


def _differences(specs: list[list[RunSpec]]) -> None:
    every = [spec for own in specs for spec in own if spec.settings and not spec.added_embedding]
    names = dict.fromkeys(name for spec in every for name in spec.settings)
    differing = [name for name in names if len({spec.settings[name] for spec in every if name in spec.settings}) > 1]
    if differing:
        with st.expander(f"The {len(differing)} settings that differ between these runs", icon=":material/difference:"):
            columns = {
                escape(f"{spec.title} on {spec.graph.name}"): [show(spec.settings.get(name, "")) for name in differing]
                for spec in every
            }
            st.table({"Setting": list(map(escape, differing))} | columns, border="horizontal", hide_index=True)
