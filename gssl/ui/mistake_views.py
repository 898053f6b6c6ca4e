"""The Embeddings page's views of errors, and of how far a picture can be trusted."""

from collections.abc import Callable, Sequence

import streamlit as st

from gssl.figures import mistakes
from gssl.figures.matrix import class_matrices
from gssl.figures.theme import plain
from gssl.runs.embedding_jobs import FEWEST_POINTS, Predict, Projection, SingularValues
from gssl.runs.portrait_jobs import NodeTable
from gssl.ui.chart import chart
from gssl.ui.representations import Representation
from gssl.ui.scores import chosen_split
from gssl.ui.text import say
from gssl.ui.waiting import fetch_all

HEIGHT = 385


def prediction_job(shown: Representation) -> Predict:
    return Predict(graph=shown.graph, run=shown.spec, split=chosen_split(shown.spec) if shown.spec else None)


def _finished(shown: dict[str, Representation]) -> dict[str, Representation]:
    if any(one.live for one in shown.values()):
        st.caption("A run appears here once it has finished.")
    return {name: one for name, one in shown.items() if not one.live}


def errors(shown: dict[str, Representation], table: NodeTable, class_names: Sequence[str]) -> None:
    if len(class_names) < 2:
        return say("Errors are wrong classes, so this view needs labels of at least two classes.")
    if not (found := fetch_all({name: prediction_job(one) for name, one in _finished(shown).items()})):
        return
    if not (found := {name: predicted for name, predicted in found.items() if predicted.tests.size}):
        return say("There are too few labels to train a classifier and test it.")
    say(mistakes.mistakes_sentence(*next(iter(found.items())), table))
    left, right = st.columns([2, 1], gap="medium") if len(found) == 1 else (st.container(), st.container())
    with left:
        chart(mistakes.accuracy_bars(found, table, class_names), "accuracies", "Test accuracy by kind of node", HEIGHT)
    with right:
        matrices = {
            f"<b>Confusion</b> · {plain(name)}": one.confusion(table.labels, len(class_names))
            for name, one in found.items()
        }
        chart(
            class_matrices(matrices, class_names, "True class", "Predicted class", "share"),
            "confusion",
            "The confusion matrix",
            HEIGHT,
        )
    st.caption(
        "The test nodes of all folds, after training. Classes come from a linear probe, "
        "or from the method itself if it uses labels. "
        f"Pale bars rest on fewer than {mistakes.FEWEST_TO_JUDGE} nodes."
    )


def trust(shown: dict[str, Representation], project: Callable[[Representation], Projection]) -> None:
    if not (shown := _finished(shown)):
        return
    name, first = next(iter(shown.items()))
    if (count := len(first.picture.points)) < FEWEST_POINTS:
        return say(f"With fewer than {FEWEST_POINTS} nodes there are no neighbourhoods to preserve.")
    values = fetch_all({name: SingularValues(**one.request) for name, one in shown.items()})
    if not values or not (projected := fetch_all({name: project(one) for name, one in shown.items()})):
        return
    kind, preserved = project(first).title, {name: found.preserved for name, found in projected.items()}
    say(mistakes.trust_sentence(name, kind, preserved[name], values[name]))
    left, right = st.columns(2, gap="large")
    with left:
        chart(mistakes.preserved_curves(preserved, kind), "preserved", "Neighbours preserved by the projection", HEIGHT)
    with right:
        chart(mistakes.spectra(values), "spectra", "Singular values of the embedding", HEIGHT)
    st.caption(
        f"Among {count:,} of {first.graph.graphs or first.graph.nodes:,} points; neighbours go by cosine. "
        "The effective rank is how many "
        "equally strong dimensions would spread the nodes as evenly. Near 1, the embedding has collapsed."
    )
