"""The Embeddings page's views of errors, and of how far a picture can be trusted."""

from collections.abc import Callable, Sequence

import numpy as np
import streamlit as st

from gssl.analysis.pairs import shown_classes
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import plain, spoken
from gssl.figures.words import listed
from gssl.runs.node_table import NodeTable
from gssl.ui.chart import chart
from gssl.ui.representations import Representation, classes_note, epochs_note, subject
from gssl.ui.text import escape, say
from gssl.ui.waiting import fetch_all
from gssl.views.embeddings import figures
from gssl.views.embeddings.jobs import FEWEST_POINTS, Predict, Projection, SingularValues
from gssl.views.train.scores import chosen_split

HEIGHT = 385


def prediction_jobs(shown: dict[str, Representation]) -> dict[str, Predict]:
    """The raw features are tested on the same split as the run beside them."""
    splits = {name: chosen_split(one.spec) for name, one in shown.items() if one.spec}
    beside = next(iter(splits.values()), None)
    return {name: Predict(**one.request, split=splits.get(name, beside)) for name, one in shown.items()}


def _finished(shown: dict[str, Representation]) -> dict[str, Representation]:
    if any(one.live for one in shown.values()):
        st.caption("A run appears here once it has finished.")
    return {name: one for name, one in shown.items() if not one.live}


def unrecorded(name: str) -> str:
    return f"{name} has predictions only for its first and last epoch."


def errors(shown: dict[str, Representation], table: NodeTable, class_names: Sequence[str]) -> None:
    if len(class_names) < 2:
        return say("Errors are wrong classes, so this view needs labels of at least two classes.")
    jobs = prediction_jobs(_finished(shown))
    for name in [name for name, job in jobs.items() if not job.possible]:
        say(unrecorded(name))
        del jobs[name]
    if not (found := fetch_all(jobs)):
        return
    if not (found := {name: predicted for name, predicted in found.items() if predicted.tests.size}):
        return say("There are too few labels to train a classifier and test it.")
    shown, (name, predicted) = {name: shown[name] for name in found}, next(iter(found.items()))
    say(figures.mistakes_sentence(shown[name].dated(name), predicted, table, shown[name].noun))
    classes = shown_classes(table.labels, len(class_names))
    left, right = st.columns([2, 1], gap="medium") if len(found) == 1 else (st.container(), st.container())
    with left:
        figure = figures.accuracy_bars(found, table, class_names, shown[name].noun)
        chart(figure, "accuracies", "Test accuracy by group", HEIGHT, subject=subject(shown))
    with right:
        among, names = np.ix_(classes, classes), [class_names[label] for label in classes]
        matrices = {
            f"<b>Confusion</b> · {plain(title)}": one.confusion(table.labels, len(class_names))[among]
            for title, one in found.items()
        }
        figure = class_matrices(matrices, names, "True class", "Predicted class", "share")
        chart(figure, "confusion", "The confusion matrix", HEIGHT, subject=subject(shown))
    note = _errors_note(shown, jobs)
    st.caption(escape(f"{note} {classes_note(len(classes), len(class_names))}"))


def _errors_note(shown: dict[str, Representation], jobs: dict[str, Predict]) -> str:
    first, sources = next(iter(shown.values())), []
    for name in shown:
        job = jobs[name]
        classifier = f"{name}'s own classes" if job.uses_labels else f"a linear probe on {spoken(name)}"
        sources.append(f"{classifier} ({job.split or first.graph.splits[0]} split)")
    return (
        f"The test {first.noun}s of all folds, by {listed(sources)}. {epochs_note(shown)} "
        f"Pale bars rest on fewer than {figures.FEWEST_TO_JUDGE} {first.noun}s."
    )


def trust(shown: dict[str, Representation], project: Callable[[Representation], Projection]) -> None:
    if not (shown := _finished(shown)):
        return
    name, first = next(iter(shown.items()))
    if (count := len(first.picture.points)) < FEWEST_POINTS:
        return say(f"With fewer than {FEWEST_POINTS} {first.noun}s there are no neighbourhoods to preserve.")
    values = fetch_all({name: SingularValues(**one.request) for name, one in shown.items()})
    if not values or not (projected := fetch_all({name: project(one) for name, one in shown.items()})):
        return
    kind, preserved = project(first).title, {name: found.preserved for name, found in projected.items()}
    say(figures.trust_sentence(first.dated(name), kind, preserved[name], values[name], first.noun))
    left, right = st.columns(2, gap="large")
    with left:
        figure = figures.preserved_curves(preserved, kind)
        chart(figure, "preserved", "Neighbours preserved by the projection", HEIGHT, subject=subject(shown))
    with right:
        chart(figures.spectra(values), "spectra", "Singular values of the embedding", HEIGHT, subject=subject(shown))
    st.caption(
        f"{escape(epochs_note(shown))} Among {count:,} of {first.graph.graphs or first.graph.nodes:,} {first.noun}s; "
        "neighbours go by cosine, and ties count as kept. The effective rank is how many equally strong dimensions "
        f"would spread the {first.noun}s as evenly. Near 1 or below, the embedding has collapsed."
    )
