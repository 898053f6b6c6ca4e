"""The Start page shows why heterophily breaks graph learning. It draws shipped results, so it needs no worker."""

import streamlit as st

from gssl.ui.chart import chart
from gssl.ui.options import set_option
from gssl.ui.text import say, title
from gssl.views.lessons.text import lessons
from gssl.views.start.example import HETEROPHILIC, shipped_example
from gssl.views.start.figures import example_figure, example_sentence
from gssl.views.train.request import train_live

example = shipped_example()
with st.container(horizontal=True, vertical_alignment="center"):
    title("What happens when linked nodes are not alike?")
    if st.button("Train DGMAE live", icon=":material/play_arrow:"):
        train_live(HETEROPHILIC)
    if st.button("Begin the first lesson", type="primary", icon=":material/school:"):
        set_option("lesson", next(iter(lessons())))
        set_option("step", "")
        st.switch_page("pages/lessons.py")
say(example_sentence(example))
alt = "Raw features, GraphMAE and DGMAE on a homophilic and a heterophilic graph"
chart(example_figure(example), "start-example", alt, 480)
st.caption(
    f"Stored results for two synthetic graphs with the same {len(example.labels):,} documents and different links. "
    "Each point is a node, placed by UMAP and coloured by its class. Accuracy is a linear probe's, "
    f"± over {example.results[HETEROPHILIC]['raw'].accuracy.over}."
)
