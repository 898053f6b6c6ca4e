"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from gssl.store.paths import ASSETS
from gssl.ui import server
from gssl.ui.selection import read_url
from gssl.ui.tab import TabScript
from gssl.ui.text import refusals_shown

# file, title, icon, URL
PAGES = (
    ("start", "Start", "home", "welcome"),
    ("lessons", "Lessons", "school", "learn"),
    ("graph", "Graph", "hub", "homophily"),
    ("train", "Train", "play_circle", "training"),
    ("similarity", "Similarity", "bar_chart", "pairs"),
    ("simrank", "SimRank", "share", "neighbours"),
    ("embeddings", "Embeddings", "scatter_plot", "projection"),
    ("compare", "Compare", "compare_arrows", "comparison"),
    ("library", "Library", "upload_file", "data"),
)


def main() -> None:
    st.set_page_config(page_title="gssl", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "style.css")
    pages = [
        st.Page(f"pages/{file}.py", title=title, icon=f":material/{icon}:", url_path=url, default=file == "start")
        for file, title, icon, url in PAGES
    ]
    page = st.navigation(pages, position="top")
    server.note_presence()
    read_url()
    with refusals_shown():
        page.run()


app = st.App(
    main, lifespan=server.lifespan, routes=server.ROUTES, middleware=[*server.MIDDLEWARE, Middleware(TabScript)]
)
