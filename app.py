"""Assembles the dashboard. Start it with `gssl app` or `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from gssl import views
from gssl.server.lifespan import lifespan
from gssl.server.password import PasswordGate
from gssl.server.plotly_js import PLOTLY_ROUTE
from gssl.server.tab import TabScript
from gssl.server.visitors import VisitorCookie, note_presence
from gssl.store.paths import ASSETS
from gssl.ui.selection import read_url
from gssl.ui.text import refusals_shown


def main() -> None:
    st.set_page_config(page_title="gssl", page_icon=str(ASSETS / "icon.svg"), layout="wide")
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "style.css")
    pages = [
        st.Page(f"pages/{name}.py", title=page.title, icon=f":material/{page.icon}:", url_path=page.url)
        for name, page in views.pages().items()
    ]
    current = st.navigation(pages, position="top")  # the first page is the default
    note_presence()
    read_url()
    with refusals_shown():
        current.run()


middleware = [Middleware(PasswordGate), Middleware(VisitorCookie), Middleware(TabScript)]
app = st.App(main, lifespan=lifespan, routes=[PLOTLY_ROUTE], middleware=middleware)
