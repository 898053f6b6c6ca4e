"""The Compare page shows which method suits which kind of graph."""

import streamlit as st

from gssl.ui.methods import plugin_faults
from gssl.ui.options import views
from gssl.views.compare import page
from gssl.views.compare.controls import drop_unknown_graphs
from gssl.views.compare.side_by_side import side_by_side
from gssl.views.compare.verdict import verdict_view

VIEWS = {
    "Side by side": ("Which method suits which kind of graph?", side_by_side),
    "Dial or setting": ("How does the score move with homophily, or a setting?", page.curves_view),
    "Table": ("How do the methods rank across graphs?", page.table_view),
    "Verdict": ("Does the graph help, does training help, and what should you use?", verdict_view),
}

view = views({name: question for name, (question, _) in VIEWS.items()})
drop_unknown_graphs()
VIEWS[view][1](st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"))
plugin_faults()
