"""The dashboard's entry point: `streamlit run app.py`."""

import streamlit as st
from starlette.middleware import Middleware

from gssl import views
from gssl.server import runtime
from gssl.server.tab import TabScript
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
    runtime.note_presence()
    read_url()
    with refusals_shown():
        current.run()


app = st.App(
    main, lifespan=runtime.lifespan, routes=runtime.ROUTES, middleware=[*runtime.MIDDLEWARE, Middleware(TabScript)]
)
