"""See how graph self-supervised learning behaves under homophily and heterophily."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gssl import sources as sources  # first, so that it sees the package before any of it is imported

if TYPE_CHECKING:
    from gssl.api import Result, add_embedding, import_graph, load, simrank, stats, sweep, train
    from gssl.data.graph import Graph
    from gssl.errors import GsslError
    from gssl.methods.plugins import add_plugin

__version__ = "0.1.0"
__all__ = [
    "Graph",
    "GsslError",
    "Result",
    "add_embedding",
    "add_plugin",
    "import_graph",
    "load",
    "simrank",
    "stats",
    "sweep",
    "train",
]


def __getattr__(name: str) -> Any:
    """Imports the interface on first use, so that `gssl --help` does not wait for NumPy."""
    if name not in __all__:
        raise AttributeError(f"module 'gssl' has no attribute {name!r}")
    return getattr(import_module("gssl.api"), name)
