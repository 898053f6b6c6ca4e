"""The Start page shows what homophily does to message passing. It draws shipped results, so it needs no worker."""

import streamlit as st

from gssl.ui.text import title
from gssl.views.start import page
from gssl.views.start.example import shipped_example

example = shipped_example()
page.heading()
st.markdown("Message passing averages the features of each node's neighbours. Drag the slider to rewire the graph.")
page.homophily_slider(example.slider)
title("Can a model learn from neighbours that differ?")
page.dgmae_and_control(example.ablation)
title("Where next?")
page.ways_on()
