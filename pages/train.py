"""What happens while this method learns?"""

import numpy as np
import streamlit as st

from gssl.figures.marks import Colouring
from gssl.figures.projection import Cloud, Focus, projections
from gssl.figures.similarity import overlaid
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_if_loaded, graph_picker
from gssl.ui.nodes import choose_node
from gssl.ui.options import option, views
from gssl.ui.run_picker import chosen_run
from gssl.ui.run_view import Moment, sample_note, show_runs
from gssl.ui.selection import find_run, selection
from gssl.ui.text import escape, say
from gssl.ui.waiting import need
from gssl.views.train.figures import training_curves
from gssl.views.train.form import (
    current_request,
    method_picker,
    plugin_faults,
    settings_and_button,
    working_cards,
)
from gssl.views.train.inside import diagnostics, explanation
from gssl.views.train.scores import chosen_split, headline, scores_panel
from gssl.views.train.validation import validation_curve

HEIGHT = 385

view = views({"Embedding": "What happens while this method learns?", "Inside the method": "How does this method work?"})
row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
request = current_request(find_run(selection().run))
with row:
    graph_picker()
    card = method_picker(request, graph_if_loaded(selection().graph))
graph = chosen_graph()
plugin_faults()
settings = settings_and_button(request, card, graph, row)
run = chosen_run(graph)
if view != "Embedding" and run and run.spec.method != card.name:  # this view is about the method in the form
    run = None
backdrop = need(GraphBackdrop(graph=graph))
marked = np.flatnonzero((backdrop.node_ids == selection().node) & (not graph.graphs))
shown = working_cards().get(run.spec.method) if run else card  # of the run on view, or else of the next one
subject = [run.spec.title, graph.name] if run else [graph.name]


def draw_inside(moments: list[Moment | None]) -> None:
    (moment,) = moments
    explanation(card, run.spec.settings if run else settings)
    if moment:
        diagnostics(card, moment)
    elif not run:
        st.caption("Press Train to see its diagnostics here.")


def draw_embedding(moments: list[Moment | None]) -> None:
    (moment,) = moments
    picture = moment.picture if moment else backdrop.raw
    title = f"<b>Embedding</b> · {moment.caption}" if moment else "<b>Raw features</b>"
    cloud = Cloud(
        title + sample_note(graph, backdrop),
        picture.points,
        Colouring.by_class(backdrop.labels, backdrop.class_names, moment.run.novel_classes() if moment else ()),
        backdrop.node_ids,
        moment.extent if moment else None,
        positions=backdrop.node_ids,
        focus=next((Focus(selection().node, int(place)) for place in marked), None),
    )
    say(
        headline(moment)
        if moment
        else "These pictures show the raw features." + ("" if run else " Press Train to watch a method reshape them.")
    )
    left, middle, right = st.columns([5, 4, 4])
    with left:
        on_click = None if graph.graphs else choose_node
        chart(
            projections([cloud], 1),
            "projection",
            "The embedding in two dimensions",
            HEIGHT,
            graph.digest,
            on_click,
            subject=subject,
        )
    with middle:
        centred = option("centred", (False, True))
        figure = overlaid(
            picture.similarities.of(centred) if moment else None, backdrop.raw.similarities.of(centred), centred
        )
        chart(
            figure,
            "histogram",
            "Cosine similarity of linked and of random pairs",
            HEIGHT,
            graph.digest,
            subject=subject,
        )
    with right:
        if moment and moment.run.spec.epochs:
            last = moment.run.spec.epochs if moment.live else moment.run.outcome.frames[-1]
            curve = validation_curve(moment.run, moment.history.validation, chosen_split(moment.run.spec))
            figure = training_curves(moment.run.spec, moment.history.losses, curve, last, moment.shown_epoch)
            chart(figure, "curves", "Loss and validation score by epoch", HEIGHT, moment.run.id, subject=subject)
        elif shown:
            st.markdown(f"**{escape(shown.title)}**")
            say(shown.idea)


show_runs([run], draw_embedding if view == "Embedding" else draw_inside)
if run and run.entry.complete:
    for warning in run.warnings:
        st.warning(escape(warning))
    scores_panel(run)
