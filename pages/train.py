"""What happens while this method learns?"""

import streamlit as st

from gssl.figures.curves import training_curves
from gssl.figures.projection import Cloud, projections
from gssl.figures.similarity import overlaid
from gssl.runs.graph_jobs import GraphBackdrop
from gssl.runs.result_jobs import main_metric
from gssl.ui.chart import chart
from gssl.ui.graph_picker import chosen_graph, graph_picker
from gssl.ui.run_view import Moment, chosen_run, sample_note, show_run
from gssl.ui.scores import headline, scores_panel
from gssl.ui.selection import find_run, selection
from gssl.ui.text import escape, say, title
from gssl.ui.train_form import current_request, method_picker, settings_and_button, start_training
from gssl.ui.waiting import need

HEIGHT = 390

title("What happens while this method learns?")
row = st.container(horizontal=True, vertical_alignment="bottom")
request = current_request(find_run(selection().run))
with row:
    graph_picker()
    card = method_picker(request)
graph = chosen_graph()
with row:
    preset_note = settings_and_button(request, card, graph)
if st.session_state.pop("train_now", False):
    start_training(request, graph)
run = chosen_run(graph)
backdrop = need(GraphBackdrop(graph=graph))


def draw(moment: Moment | None) -> None:
    picture = moment.picture if moment else backdrop.raw
    subject = f"<b>Embedding</b> · epoch {picture.epoch}" if moment else "<b>Raw features</b>"
    cloud = Cloud(
        subject + sample_note(graph, backdrop),
        picture.points,
        backdrop.labels,
        backdrop.node_ids,
        moment.extent if moment else None,
    )
    say(
        headline(moment)
        if moment
        else "These pictures show the raw features. Press Train to watch a method reshape them."
    )
    left, middle, right = st.columns([5, 4, 4])
    with left:
        chart(
            projections([cloud], backdrop.class_names, 1),
            "projection",
            "The nodes in two dimensions",
            HEIGHT,
            graph.digest,
        )
    with middle:
        figure = overlaid(picture.similarities if moment else None, backdrop.raw.similarities)
        chart(figure, "histogram", "Cosine similarity of linked and of random pairs", HEIGHT, graph.digest)
    with right:
        if moment and moment.run.spec.epochs:
            figure = training_curves(
                moment.history, moment.run.spec.epochs, picture.epoch, f"Validation {main_metric(moment.run.spec)[1]}"
            )
            chart(figure, "curves", "Loss and validation score by epoch", HEIGHT, moment.run.id)
        else:
            st.markdown(f"**{escape(card.title)}**")
            say(card.idea)


show_run(run, draw)
if run and run.entry.complete:
    for warning in run.warnings:
        st.warning(escape(warning))
    scores_panel(run)
with st.expander(f"About {escape(card.title)} and its {request.preset} preset"):
    say(card.idea)
    say(preset_note)
    if card.paper:
        st.caption(escape(f"{card.paper}. This implementation: {card.fidelity}."))
