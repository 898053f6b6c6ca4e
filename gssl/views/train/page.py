"""The Train page's Embedding view shows a run's projection, pair similarities and curves."""

import numpy as np
import streamlit as st

from gssl.analysis.pairs import RELATIONS
from gssl.data.stored import GraphRef
from gssl.figures.marks import Colouring
from gssl.figures.projection import ScatterPlot, SelectedNode, scatter_plots
from gssl.figures.similarity import histograms_by_relation, mean_cosines_sentence
from gssl.figures.theme import RAW
from gssl.figures.words import listed
from gssl.methods.card import Card
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.run import Run
from gssl.runs.scores import majority_phrase, score_jobs
from gssl.training.snapshot import GraphSample
from gssl.ui.chart import chart
from gssl.ui.embeddings import axis_limit, epoch_caption, sample_note
from gssl.ui.knn_homophily import HomophilyCurves
from gssl.ui.nodes import choose_node, inspecting
from gssl.ui.options import option
from gssl.ui.run_picker import chosen_split
from gssl.ui.selection import selection
from gssl.ui.text import escape, say
from gssl.ui.waiting import peek
from gssl.views.train.figures import training_curves
from gssl.views.train.validation import validation_curve

HEIGHT = 370
NOTE_HEIGHT = 38


def embedding_view(
    graph: GraphRef, sample: GraphSample, card: Card | None, run: Run | None, embedding: EmbeddingRef | None, notes: int
) -> None:
    """Shows the run's embedding or, until there is one, the raw features and the method's idea.

    The charts make room for the form's lines of `notes`, so that their legends stay on a screen of 720 pixels.
    """
    height = HEIGHT - NOTE_HEIGHT * notes if run else HEIGHT
    centred = option("centred", (False, True))
    subject = [run.spec.title, graph.name] if run else [graph.name]
    sentence_slot = st.container()
    embeddings = {run.spec.title: embedding} if run and embedding else {}
    four_across = embedding is not None and HomophilyCurves.applies_to(embedding) and not inspecting()
    left, middle, right, *last = st.columns([9, 8, 7, 7] if four_across else [5, 4, 4])
    homophily = HomophilyCurves.measure(embeddings)

    with sentence_slot:
        if run and embedding:
            score = (
                _test_sentence(run, embedding)
                or _validation_sentence(run, embedding)
                or _cosines_sentence(run, embedding, sample, centred)
            )
            say(f"{score} {homophily.sentence()}" if homophily else score)
        elif run:
            say("These charts show the raw features.")
        else:
            say("These charts show the raw features. Press Train to watch a method reshape them.")
    with left:
        figure = scatter_plots([_projection(graph, sample, embedding)], 1, axis_title="PCA")
        on_click = None if graph.graphs else choose_node
        chart(figure, "projection", "The embedding in two dimensions", height, graph.digest, on_click, subject=subject)
    with middle:
        learned = embedding.snapshot.similarities.of(centred) if embedding else None
        figure = histograms_by_relation(learned, sample.raw.similarities.of(centred), centred)
        alt = "Cosine similarity of linked and of random pairs"
        chart(figure, "histogram", alt, height, graph.digest, subject=subject)
    with right:
        if run and embedding and run.spec.epochs:
            validation = validation_curve(run, embedding.history.validation, chosen_split(run.spec))
            losses = embedding.history.losses
            figure = training_curves(run.spec, losses, validation, embedding.epochs, embedding.weights_epoch)
            chart(figure, "curves", "Loss and validation score by epoch", height, run.id, subject=subject)
        elif card:
            st.markdown(f"**{escape(card.title)}**")
            say(card.idea)
    if homophily:
        with last[0] if last else st.columns(2)[0]:
            homophily.draw(height)


def _projection(graph: GraphRef, sample: GraphSample, embedding: EmbeddingRef | None) -> ScatterPlot:
    title = f"<b>Embedding</b> · {epoch_caption(embedding)}" if embedding else "<b>Raw features</b>"
    novel_classes = embedding.run.novel_classes() if embedding and embedding.run else ()
    matches = np.flatnonzero(sample.node_ids == selection().node)
    return ScatterPlot(
        title + sample_note(graph, sample),
        embedding.snapshot.points if embedding else sample.raw.points,
        Colouring.by_class(sample.labels, sample.class_names, novel_classes),
        sample.node_ids,
        axis_limit=axis_limit(embedding) if embedding else None,
        click_values=sample.node_ids,
        selected=SelectedNode(selection().node, int(matches[0])) if len(matches) and not graph.graphs else None,
    )


def _test_sentence(run: Run, embedding: EmbeddingRef) -> str | None:
    """Gives the test score beside its baselines, once the final embedding has been scored."""
    if not embedding.final:
        return None
    key, metric = run.spec.metric
    jobs = score_jobs(run.spec, chosen_split(run.spec))
    scores = {subject: result for subject, job in jobs.items() if (result := peek(job)) is not None}
    if key not in scores.get("trained", {}):
        return None
    names = {"raw": "raw features", "untrained": "the same encoder untrained"}
    means = {subject: found[key].mean for subject, found in scores.items() if key in found}
    baselines = [f"{means[subject]:.1%} for {name}" for subject, name in names.items() if subject in means]
    if "majority" in means:
        baselines.append(majority_phrase(key, means["majority"]))
    against = f", against {listed(baselines)}" if baselines else ""
    return f"Test {metric} is {scores['trained'][key]}%{against}."


def _validation_sentence(run: Run, embedding: EmbeddingRef) -> str | None:
    """Tells how the validation score has moved since before training, if it has been measured."""
    epoch = embedding.weights_epoch
    curve = validation_curve(run, embedding.history.validation)
    scores = {int(at): score for at, score in curve.points if at <= epoch}
    if 0 not in scores:
        return None
    subject = f"Validation {run.spec.validation_metric}"
    if run.spec.task.uses_labels:
        subject += f" in the {curve.name}"
    if epoch == 0:
        return f"{subject} is {scores[0]:.1%} before training."
    latest = max(scores)
    if latest == 0:
        return None
    return f"{subject} was {scores[0]:.1%} before training and is {scores[latest]:.1%} at epoch {latest}."


def _cosines_sentence(run: Run, embedding: EmbeddingRef, sample: GraphSample, centred: bool) -> str:
    raw = sample.raw.similarities.of(centred)
    learned = embedding.snapshot.similarities.of(centred)
    relation = "linked" if raw.counts[RELATIONS.index("linked")].any() else "random"
    row = RELATIONS.index(relation)
    return mean_cosines_sentence(relation, {RAW: raw.means[row], run.spec.title: learned.means[row]}, centred)
