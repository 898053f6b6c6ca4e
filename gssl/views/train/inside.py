"""The view "Inside the method" shows a method's idea, loss and paper, and the diagnostics that it recorded."""

from collections.abc import Mapping

import streamlit as st

from gssl.analysis.panels import Panel, until
from gssl.figures.panels import panel_figure
from gssl.methods.card import Card
from gssl.runs.embedding import EmbeddingRef
from gssl.runs.run import Run
from gssl.settings import Value
from gssl.ui.chart import chart
from gssl.ui.text import escape, say

HEIGHT = 240


def explanation(card: Card, settings: Mapping[str, Value]) -> None:
    """Shows the method's idea, badges and paper, beside the formulas that these settings run."""
    words, formulas = st.columns(2, gap="medium")
    with words:
        say(card.idea)
        with st.container(horizontal=True, vertical_alignment="center"):
            if card.uses_labels:
                st.badge("Uses labels", color="orange")
            else:
                st.badge("No labels", color="violet")
            if card.fidelity:
                st.badge(card.fidelity.capitalize(), color="gray")
            if card.paper:
                venue = card.paper.venue.partition(":")[0]
                with st.popover(f"Paper: {escape(venue)} {card.paper.year}", type="tertiary"):
                    say(card.paper.title)
                    st.code(card.paper.bibtex, language=None, wrap_lines=True)
    if lines := card.running_formulas(settings):
        formulas.markdown("\n\n".join(f"${line}$" for line in lines))


def diagnostics(card: Card, run: Run, embedding: EmbeddingRef) -> None:
    """Shows the loss, the snapshot's panels and the method's other curves, all up to the embedding's epoch."""
    epoch = embedding.weights_epoch
    if embedding.is_checkpoint:
        st.caption(
            f"These panels show epoch {epoch} of {embedding.epoch}, "
            "the checkpoint that the method kept and is scored by."
        )
    curves = embedding.history.panels()
    loss = [panel.model_copy(update={"note": card.reading}) for panel in curves[:1]]
    with st.grid(3, min_column_width=320, gap="medium"):
        for panel in [*loss, *embedding.snapshot.panels, *curves[1:]]:
            with st.container(gap="xxsmall"):
                st.markdown(f"**{escape(panel.title)}**")
                _draw(until(panel, epoch), run, epoch)
                if panel.note:
                    st.caption(escape(panel.note))


def _draw(panel: Panel, run: Run, epoch: int) -> None:
    if panel.kind == "table":
        columns = {"": [escape(name) for name in panel.series]}
        for index, category in enumerate(panel.categories):
            values = [row.y[index] for row in panel.series.values()]
            columns[escape(category)] = ["n/a" if value is None else f"{value:.2f}" for value in values]
        st.table(columns, border="horizontal", hide_index=True)
    elif panel.kind == "curve" and not any(line.y for line in panel.series.values()):
        st.caption(f"There is no value by epoch {epoch}.")
    elif panel.series:
        subject = [run.spec.title, run.spec.graph.name]
        chart(panel_figure(panel, epoch), f"panel-{panel.title}", panel.title, HEIGHT, run.id, subject=subject)
