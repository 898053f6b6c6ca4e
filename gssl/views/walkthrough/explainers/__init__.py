"""Each file here is the explainer of one built-in walkthrough. A file whose name starts with `_` holds shared parts."""

import pkgutil
from functools import cache
from importlib import import_module

from gssl.views.walkthrough.explainer import Explainer


@cache
def built_in() -> dict[str, Explainer]:
    """Returns the built-in explainers by name, in the order for lists."""
    found = []
    for file in pkgutil.iter_modules(__path__):
        if not file.name.startswith("_"):
            module = import_module(f"{__name__}.{file.name}")
            classes = (value for value in vars(module).values() if isinstance(value, type))
            (kind,) = (kind for kind in classes if issubclass(kind, Explainer) and kind.__module__ == module.__name__)
            found.append(kind(file.name.replace("_", "-")))
    return {explainer.name: explainer for explainer in sorted(found, key=lambda explainer: explainer.order)}
