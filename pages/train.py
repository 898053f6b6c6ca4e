"""The Train page asks what happens while a method learns."""

import streamlit as st

from gssl.runs.embedding import EmbeddingRef
from gssl.runs.graph_jobs import SampleGraph
from gssl.ui.graph_picker import chosen_graph, graph_if_loaded, graph_picker
from gssl.ui.methods import plugin_faults, working_cards
from gssl.ui.options import views
from gssl.ui.run_picker import chosen_run
from gssl.ui.run_view import show_runs
from gssl.ui.selection import find_run, selection
from gssl.ui.text import escape
from gssl.ui.waiting import need
from gssl.views.inspector.panel import inspector
from gssl.views.train import form, inside, page, tuning
from gssl.views.train.request import current_request
from gssl.views.train.scores import scores_panel
from gssl.views.train.searching import VIEW, linked_search

QUESTIONS = {
    "Embedding": "What happens while this method learns?",
    "Inside the method": "How does this method work?",
    VIEW: "Which settings work best?",
}
request = current_request(find_run(selection().run), linked_search())
with st.container(horizontal=True, vertical_alignment="center"):
    view = views(QUESTIONS)
    if view != VIEW:
        form.tune_button(request)
row = st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall")
with row:
    graph_picker()
    loaded = graph_if_loaded(selection().graph)
    card = form.method_picker(request, loaded)
graph = chosen_graph()
if loaded is None:
    st.rerun()  # another visitor's job has just loaded it, after the form was drawn without it
plugin_faults()
notes_slot = st.container(gap="xxsmall")
with notes_slot:
    settings = form.preset_and_settings(request, card, graph, row)
if view == VIEW:
    tuning.tuning_view(request, graph, row)
    st.stop()
with notes_slot:
    planned = form.train_button(request, card, graph, row)
tuning.other_search()
run = chosen_run(graph)
notes = form.notes(request, stated=run is not None and run.id == planned)
for note in notes:
    notes_slot.caption(escape(note))
if view != "Embedding" and run and run.spec.method != card.name:  # this view is about the method in the form
    run = None
if view == "Embedding":
    inspector(graph)
sample = need(SampleGraph(graph=graph))
card_on_view = working_cards().get(run.spec.method) if run else card


def draw(embeddings: list[EmbeddingRef | None]) -> None:
    (embedding,) = embeddings
    if view == "Embedding":
        page.embedding_view(graph, sample, card_on_view, run, embedding, len(notes))
        return
    inside.explanation(card, run.spec.settings if run else settings)
    if run is None:
        st.caption("Press Train to see its diagnostics here.")
    elif embedding:
        inside.diagnostics(card, run, embedding)


show_runs([run], draw, predict=True)
if run and run.spec.edges_note:
    st.caption(run.spec.edges_note)
if run and run.entry.complete:
    for warning in run.warnings:
        st.warning(escape(warning))
    scores_panel(run)
