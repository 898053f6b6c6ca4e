"""Inside a method: its idea, loss and paper, and whatever diagnostics it recorded."""

from collections.abc import Mapping

import streamlit as st

from gssl.analysis.panels import Panel, until
from gssl.figures.panels import panel_figure
from gssl.methods.card import Card
from gssl.settings import Value
from gssl.ui.chart import chart
from gssl.ui.run_view import Moment
from gssl.ui.text import escape, say

HEIGHT = 240


def explanation(card: Card, settings: Mapping[str, Value]) -> None:
    """The formulas are those that these settings run."""
    words, facts = st.columns(2, gap="medium")
    with words:
        say(card.idea)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.badge(
                "Uses labels" if card.uses_labels else "No labels", color="orange" if card.uses_labels else "violet"
            )
            if card.fidelity:
                st.badge(card.fidelity.capitalize(), color="gray")
            if card.paper:
                with st.popover(
                    f"Paper: {escape(card.paper.venue.partition(':')[0])} {card.paper.year}", type="tertiary"
                ):
                    say(card.paper.title)
                    st.code(card.paper.bibtex, language=None, wrap_lines=True)
    if lines := card.running_formulas(settings):
        facts.markdown("\n\n".join(f"${line}$" for line in lines))


def diagnostics(card: Card, moment: Moment) -> None:
    """All of one epoch: the curves end there too."""
    if moment.is_checkpoint:
        st.caption(
            f"These panels show epoch {moment.shown_epoch} of {moment.picture.epoch}, "
            "the checkpoint that the method kept and is scored by."
        )
    curves = moment.history.panels()
    panels = (
        [loss.model_copy(update={"note": card.reading}) for loss in curves[:1]] + moment.picture.panels + curves[1:]
    )
    with st.grid(3, min_column_width=320, gap="medium"):
        for panel in panels:
            with st.container(gap="xxsmall"):
                st.markdown(f"**{escape(panel.title)}**")
                _draw(until(panel, moment.shown_epoch), moment)
                if panel.note:
                    st.caption(escape(panel.note))


def _draw(panel: Panel, moment: Moment) -> None:
    if panel.kind == "table":
        cells = {
            escape(name): ["n/a" if y is None else f"{y:.2f}" for y in row.y] for name, row in panel.series.items()
        }
        columns = dict(zip(map(escape, panel.categories), map(list, zip(*cells.values(), strict=True)), strict=True))
        st.table({"": list(cells)} | columns, border="horizontal", hide_index=True)
    elif panel.kind == "curve" and not any(line.y for line in panel.series.values()):
        st.caption(f"There is no value by epoch {moment.shown_epoch}.")
    elif panel.series:
        figure, subject = panel_figure(panel, moment.shown_epoch), [moment.run.spec.title, moment.run.spec.graph.name]
        chart(figure, f"panel-{panel.title}", panel.title, HEIGHT, moment.run.id, subject=subject)
