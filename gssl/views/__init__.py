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
    modules = {name: import_module(f"{__name__}.{name}") for name in folders}
    found = {name: module.PAGE for name, module in modules.items() if hasattr(module, "PAGE")}
    return dict(sorted(found.items(), key=lambda item: item[1]))
