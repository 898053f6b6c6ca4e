"""Each page of the dashboard has a folder here. Its jobs and figures import no Streamlit, so workers can use them."""

import pkgutil
from importlib import import_module
from typing import NamedTuple


class Page(NamedTuple):
    """A view's entry in the navigation. The folder's `__init__.py` declares it as `PAGE`."""

    order: int
    title: str
    icon: str  # the name of a Material symbol
    url: str


def pages() -> dict[str, Page]:
    """Finds every view's page, in the navigation's order. The view NAME is drawn by `pages/NAME.py`."""
    folders = (module.name for module in pkgutil.iter_modules(__path__) if module.ispkg)
    found = {name: import_module(f"{__name__}.{name}").PAGE for name in folders}
    return dict(sorted(found.items(), key=lambda item: item[1]))
