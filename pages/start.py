"""What is heterophily, and why does it break graph learning? Drawn from shipped results, so it needs no worker."""

import streamlit as st

from gssl.figures.contrast import contrast_figure, contrast_sentence
from gssl.runs.contrast import HETEROPHILIC, shipped_contrast
from gssl.ui.chart import chart
from gssl.ui.selection import selection
from gssl.ui.text import say, title
from gssl.ui.train_form import Request

contrast = shipped_contrast()
with st.container(horizontal=True, vertical_alignment="center"):
    title("What happens when linked nodes are not alike?")
    for method, label in (("graphmae", "Watch GraphMAE fail"), ("dgmae", "Train DGMAE live")):
        if st.button(label, type="primary" if method == "dgmae" else "secondary", icon=":material/play_arrow:"):
            selection().choose_graph(HETEROPHILIC)
            st.session_state.update(request=Request(method), train_now=True)
            st.switch_page("pages/train.py")
say(contrast_sentence(contrast))
chart(
    contrast_figure(contrast),
    "contrast",
    "Raw features, GraphMAE and DGMAE on a homophilic and a heterophilic graph",
    480,
)
st.caption(
    "Stored results for two synthetic graphs with the same 750 documents and different links. Each point is a node, "
    "placed by UMAP and coloured by its class. Accuracy is a linear probe's, ± over 10 splits."
)
