"""Which method, for which kind of graph?"""

import streamlit as st

from gssl.ui import sweep_views
from gssl.ui.compare_controls import drop_unknown_graphs
from gssl.ui.options import views
from gssl.ui.side_by_side import side_by_side
from gssl.ui.train_form import plugin_faults

VIEWS = {
    "Side by side": ("Which method suits which kind of graph?", side_by_side),
    "Dial or setting": ("How does the score move with homophily, or a setting?", sweep_views.curves),
    "Table": ("How do the methods rank across graphs?", sweep_views.table),
    "Verdict": ("Does the graph help, and does training help?", sweep_views.verdict_view),
}

view = views({name: question for name, (question, _) in VIEWS.items()})
drop_unknown_graphs()
VIEWS[view][1](st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"))
plugin_faults()
