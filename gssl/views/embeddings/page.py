"""The Embeddings page has three views: the projection, the classifier's errors, and the projection's quality."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from gssl.analysis.pairs import shown_classes
from gssl.analysis.projection import aligned
from gssl.figures.projection import ScatterPlot, SelectedNode, scatter_plots
from gssl.figures.theme import in_sentence
from gssl.figures.words import listed
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.node_table import NodeTable
from gssl.training.snapshot import GraphSample
from gssl.ui.chart import chart
from gssl.ui.embeddings import (
    LIVE_AXIS_LIMIT,
    Embeddings,
    axis_limit,
    chart_subject,
    classes_note,
    epochs_note,
    item_noun,
    sample_note,
    with_epoch,
)
from gssl.ui.knn_homophily import HomophilyCurves
from gssl.ui.nodes import choose_position, inspecting
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch, fetch_all
from gssl.views.embeddings import figures, ranking, side_panel
from gssl.views.embeddings.colours import TOO_FEW_LABELS, no_predictions_note
from gssl.views.embeddings.controls import PointStyle, ProjectionJob, colouring, prediction_jobs
from gssl.views.embeddings.frames import frames_to_show
from gssl.views.embeddings.jobs import (
    FEWEST_POINTS,
    LocateNode,
    Pca,
    Predict,
    Projection,
    ShownNeighbours,
    SingularValues,
)

HEIGHT = 385
RANKING_HEIGHT = 340
SIDE_CHART_HEIGHT = 270


def projection_view(
    embeddings: Embeddings,
    projection_job: ProjectionJob,
    style: PointStyle,
    sample: GraphSample,
    table: NodeTable,
    node: int | None,
) -> None:
    """Shows each embedding's projection. Until it is computed, the last frame or the snapshot's PCA stands in."""
    first_name, first = next(iter(embeddings.items()))
    graph = first.graph
    lasso_key = f"lassoed-{graph.digest}"
    lassoed = np.isin(sample.shown_nodes, st.session_state.get(lasso_key, []))
    highlighted = lassoed if lassoed.any() else np.ones_like(lassoed)
    if style.highlighted_class >= 0:
        highlighted = highlighted & (sample.labels == style.highlighted_class)

    top = st.container()
    left, right = st.columns([5, 1 if inspecting() and not lassoed.any() else 2], gap="medium")
    plots: dict[str, ScatterPlot] = {}
    with right:  # where progress bars and notes appear
        frames, job = frames_to_show(embeddings, projection_job, len(sample.shown))
        projection = type(job) if job else Pca
        for name, embedding in embeddings.items():
            points = frames[name].points
            title = figures.projection_title(name, projection.title, frames[name].epoch, frames[name].preserved)
            if name == first_name:
                title += sample_note(graph, sample)
            else:
                points = aligned(points, plots[first_name].points)
            plots[name] = ScatterPlot(
                title,
                points,
                colouring(style.colour_by, name, embeddings, sample, table),
                sample.node_ids,
                axis_limit=_axis_limit(embedding, points, from_snapshot=job is None),
                click_values=sample.shown_nodes,
                highlighted=highlighted,
                edges=(table.shown_edges, sample.labels) if style.show_edges else None,
                selected=None if node is None else _selected(node, embedding, points, projection, sample, table),
            )

        points = plots[first_name].points
        if lassoed.any():
            side_panel.lassoed_nodes(graph, sample, table, sample.shown_nodes[lassoed], lasso_key)
        else:
            _hint_and_curve(embeddings, projection, points.shape[1], sample, node)
            if all(frame.current for frame in frames.values()):
                drawn = {name: plot.points for name, plot in plots.items()}
                side_panel.downloads(embeddings, drawn, projection.title, sample, table)

    with top:
        epoch = frames[first_name].epoch
        subject = f"{first_name} at {epoch}" if epoch else first_name
        say(figures.projection_sentence(subject, points, sample.labels, item_noun(graph)))
    with left:
        chart(
            scatter_plots(list(plots.values()), len(plots), shared_axes=True),
            "projections",
            f"The {item_noun(graph)}s, by {projection.title}",
            HEIGHT,
            revision=f"{graph.digest} {projection.title} {points.shape}",
            on_click=None if graph.graphs else partial(choose_position, table),
            on_lasso=lambda nodes: st.session_state.update({lasso_key: nodes}),
            subject=chart_subject(embeddings),
        )


def errors_view(embeddings: Embeddings, table: NodeTable, class_names: Sequence[str]) -> None:
    """Shows each embedding's test accuracy by kind of node, its confusion matrix, and how it finds a rare class."""
    if len(class_names) < 2:
        say("Errors are wrong classes, so this view needs labels of at least two classes.")
        return
    jobs = {}
    for name, job in prediction_jobs(_finished(embeddings)).items():
        if job.possible:
            jobs[name] = job
        else:
            say(no_predictions_note(name))
    results = fetch_all(jobs)
    if not results:
        return
    predictions = {name: own for name, own in results.items() if own.tests.size}
    if not predictions:
        say(TOO_FEW_LABELS)
        return

    embeddings = {name: embeddings[name] for name in predictions}
    name, first = next(iter(embeddings.items()))
    noun = item_noun(first.graph)
    subject = chart_subject(embeddings)
    classes = shown_classes(table.labels, len(class_names))
    rankings = {name: own.ranking for name, own in predictions.items() if own.ranking}
    if name in rankings and (first.graph.rare is not None or len(class_names) == 2):
        say(ranking.ranking_sentence(with_epoch(name, first), rankings[name], class_names, noun))
        left, right = st.columns(2, gap="medium")
        with left:
            figure = ranking.precision_recall(rankings, class_names)
            chart(figure, "precision-recall", "The precision-recall curve", RANKING_HEIGHT, subject=subject)
        with right:
            figure = ranking.top_k(rankings, class_names)
            chart(figure, "top-k", "How many of the top k are right", RANKING_HEIGHT, subject=subject)
    say(figures.errors_sentence(with_epoch(name, first), predictions[name], table, noun))
    left, right = st.columns([2, 1], gap="medium") if len(predictions) == 1 else (st.container(), st.container())
    with left:
        figure = figures.accuracy_bars(predictions, table, class_names, noun)
        chart(figure, "accuracies", "Test accuracy by group", HEIGHT, subject=subject)
    with right:
        figure = figures.confusion_matrices(predictions, table.labels, class_names, classes)
        chart(figure, "confusion", "The confusion matrix", HEIGHT, subject=subject)
    classifiers = [_classifier(name, jobs[name]) for name in embeddings]
    caption = (
        f"The test {noun}s of all splits, by {listed(classifiers)}. {epochs_note(embeddings)} "
        f"Pale bars rest on fewer than {figures.FEWEST_TEST_NODES} {noun}s. "
        f"{classes_note(len(classes), len(class_names))}"
    )
    st.caption(escape(caption))


def trust_view(embeddings: Embeddings, projection_job: ProjectionJob, sample: GraphSample) -> None:
    """Shows how many nearest neighbours the projection preserves, and each embedding's singular values."""
    embeddings = _finished(embeddings)
    if not embeddings:
        return
    name, first = next(iter(embeddings.items()))
    noun = item_noun(first.graph)
    if len(sample.shown) < FEWEST_POINTS:
        say(f"With fewer than {FEWEST_POINTS} {noun}s there are no neighbourhoods to preserve.")
        return
    singular_values = fetch_all({name: SingularValues.of(embedding) for name, embedding in embeddings.items()})
    if not singular_values:
        return
    projected = fetch_all({name: projection_job(embedding) for name, embedding in embeddings.items()})
    if not projected:
        return

    title = projection_job(first).title
    preserved = {name: own.preserved for name, own in projected.items()}
    subject = chart_subject(embeddings)
    say(figures.trust_sentence(with_epoch(name, first), title, preserved[name], singular_values[name], noun))
    left, right = st.columns(2, gap="large")
    with left:
        figure = figures.preserved_curves(preserved, title)
        chart(figure, "preserved", "Neighbours preserved by the projection", HEIGHT, subject=subject)
    with right:
        chart(figures.spectra(singular_values), "spectra", "Singular values of the embedding", HEIGHT, subject=subject)
    total = first.graph.graphs or first.graph.nodes
    st.caption(
        f"{escape(epochs_note(embeddings))} Among {len(sample.shown):,} of {total:,} {noun}s; "
        "neighbours go by cosine, and ties count as kept. The effective rank is how many equally strong dimensions "
        f"would spread the {noun}s as evenly. Near 1 or below, the embedding has collapsed."
    )


def _hint_and_curve(
    embeddings: Embeddings,
    projection: type[Projection],
    dimensions: int,
    sample: GraphSample,
    node: int | None,
) -> None:
    """Tells how to select, and shows the runs' kNN homophily. Beside the inspector there is room only for a note."""
    if node is not None and node not in sample.shown_nodes:
        st.caption(escape(_undrawn_note(embeddings, projection)))
    if inspecting():
        return
    st.caption(_mouse_hint(dimensions, clickable=not next(iter(embeddings.values())).graph.graphs))
    if homophily := HomophilyCurves.measure(embeddings):
        homophily.draw(SIDE_CHART_HEIGHT)


def _axis_limit(embedding: EmbeddingRef, points: np.ndarray, from_snapshot: bool) -> float | None:
    """Returns a limit that keeps the axes still from epoch to epoch, unless an island of UMAP lies beyond it."""
    if embedding.final:
        return None
    return axis_limit(embedding) if from_snapshot else max(LIVE_AXIS_LIMIT, float(abs(points).max()))


def _selected(
    node: int,
    embedding: EmbeddingRef,
    points: np.ndarray,
    projection: type[Projection],
    sample: GraphSample,
    table: NodeTable,
) -> SelectedNode | None:
    """Finds the selected node and its neighbours among the points, or returns None while that is not possible."""
    neighbours = fetch(ShownNeighbours(graph=embedding.graph, node=node))
    if neighbours is None:
        return None
    node_id = str(table.ids[node])
    if node in sample.shown_nodes:
        return SelectedNode(node_id, int(np.searchsorted(sample.shown_nodes, node)), neighbours)
    located = fetch(LocateNode.of(embedding, node=node)) if embedding.has_all_rows else None
    return SelectedNode(node_id, located.place(points, projection.linear), neighbours) if located else None


def _mouse_hint(dimensions: int, clickable: bool) -> str:
    hint = "**Drag** to turn the projection." if dimensions == 3 else "**Lasso** some points to see what they are."
    return f"{hint} **Click** a point to inspect it." if clickable else hint


def _undrawn_note(embeddings: Embeddings, projection: type[Projection]) -> str:
    notes = ["The selected node is not among the drawn nodes."]
    unplaced = [name for name, embedding in embeddings.items() if not embedding.has_all_rows]
    if len(unplaced) < len(embeddings):
        where = "where PCA puts it" if projection.linear else "the median of its nearest neighbours among them"
        notes.append(f"The ring marks {where}.")
    if unplaced:
        notes.append(f"Under {listed(unplaced)} its place at this epoch is not recorded.")
    return " ".join(notes)


def _finished(embeddings: Embeddings) -> Embeddings:
    """Leaves out the runs that are still training, and says so."""
    if any(embedding.live for embedding in embeddings.values()):
        st.caption("A run appears here once it has finished.")
    return {name: embedding for name, embedding in embeddings.items() if not embedding.live}


def _classifier(name: str, job: Predict) -> str:
    classifier = f"{name}'s own classes" if job.uses_labels else f"a linear probe on {in_sentence(name)}"
    return f"{classifier} ({job.split or job.graph.splits[0]} split)"
