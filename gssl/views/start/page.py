"""These are the three parts of the Start page: the homophily slider, DGMAE beside its control, and the ways on."""

import json
from pathlib import Path

import streamlit as st

from gssl.figures.theme import CLASS_COLOURS
from gssl.ui.chart import chart
from gssl.ui.options import option, set_option
from gssl.ui.text import say, title
from gssl.views.start.example import ABLATION_GRAPH, CONTROL, Ablation, Slider
from gssl.views.start.figures import ablation_bars, ablation_sentence, averaging_effect
from gssl.views.train.request import train_live

_SOURCES = {kind: Path(__file__).with_name(f"slider.{kind}").read_text("utf-8") for kind in ("html", "css", "js")}
_KEY = "start-slider"
FIRST_HOMOPHILY = 0.9


@st.fragment
def homophily_slider(slider: Slider) -> None:
    """Draws the slider and its panels. The browser redraws them by itself, and reports the value only for the URL."""
    homophilies = [step.homophily for step in slider.steps]

    def remember() -> None:
        if (homophily := st.session_state[_KEY]["moved"]) in homophilies:
            set_option("homophily", float(homophily), FIRST_HOMOPHILY)

    data = slider.model_dump() | {
        "position": homophilies.index(option("homophily", homophilies, FIRST_HOMOPHILY)),
        "effects": [averaging_effect(slider, step) for step in slider.steps],
        "accuracy_labels": [f"{step.accuracy:.0%}" for step in slider.steps],
        "colours": CLASS_COLOURS,
    }
    component = st.components.v2.component("gssl_start", html=_SOURCES["html"], css=_SOURCES["css"], js=_SOURCES["js"])
    # As text, since Streamlit would import pandas to see whether the lists are tables.
    component(key=_KEY, data={"json": json.dumps(data)}, on_moved_change=remember)
    st.caption(
        "Stored results on a synthetic graph with three classes and noisy features. The drawing has "
        f"{len(slider.labels)} nodes; the accuracy is measured on {slider.scored_nodes:,} that are generated alike."
    )


def dgmae_and_control(ablation: Ablation) -> None:
    """Shows the stored scores of DGMAE and its control, with a button that trains each."""
    text, bars = st.columns(2, gap="medium")
    with text:
        st.markdown(
            "Here the nodes are documents with noisy words, and each links only to two other classes of the five. "
            "DGMAE is a masked autoencoder with a second loss, of weight λ, that makes a node keep how it *differs* "
            "from its neighbours."
        )
        say(ablation_sentence(ablation))
        with st.container(horizontal=True):
            if st.button("Train DGMAE live", icon=":material/play_arrow:"):
                train_live(ABLATION_GRAPH)
            if st.button("Train the control live", icon=":material/play_arrow:"):
                train_live(ABLATION_GRAPH, **CONTROL)
    with bars:
        chart(ablation_bars(ablation), "start-ablation", "Test accuracy of DGMAE and its control", 230)
    st.caption(
        f"Stored linear probe results, with the standard deviation over {ablation.dgmae.over}. This synthetic graph "
        "was chosen on validation scores as one where the loss matters. On others, such as Cora, it adds little."
    )


def ways_on() -> None:
    """Offers the three ways on: learn, explore, or bring a graph."""
    learn, explore, bring = st.columns(3, border=True)
    with learn:
        st.markdown("**Learn**  \nFollow one training step on a graph that you can edit, or take a short lesson.")
        with st.container(horizontal=True, height="stretch", vertical_alignment="bottom"):
            _go("How it works", "walkthrough", "account_tree", primary=True)
            _go("Lessons", "lessons", "school")
    with explore:
        st.markdown("**Explore**  \nMeasure a benchmark graph's homophily, or watch any method train on it.")
        with st.container(horizontal=True, height="stretch", vertical_alignment="bottom"):
            _go("Look at a graph", "graph", "hub")
            _go("Train", "train", "play_arrow")
    with bring:
        st.markdown("**Bring your own graph**  \nUpload its edges and nodes, and use every page on it.")
        with st.container(horizontal=True, height="stretch", vertical_alignment="bottom"):
            _go("Add a graph", "library", "upload_file")


def heading() -> None:
    """Draws the page's title, with the way to the Mixer page beside it."""
    with st.container(horizontal=True, vertical_alignment="center"):
        title("When does averaging a node's neighbours help?")
        _go("Mix a graph's signals yourself", "mixer", "tune", primary=True)


def _go(label: str, page: str, icon: str, primary: bool = False) -> None:
    if st.button(label, icon=f":material/{icon}:", type="primary" if primary else "secondary"):
        set_option("view", "")  # the page's first view is the one that the button promises
        st.switch_page(f"pages/{page}.py")
