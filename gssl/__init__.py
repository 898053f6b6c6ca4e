"""See how graph self-supervised learning behaves under homophily and heterophily."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gssl import sources as sources  # first, so that it sees the package before any of it is imported

if TYPE_CHECKING:
    from gssl.api.graphs import load as load
    from gssl.api.graphs import simrank as simrank
    from gssl.api.graphs import stats as stats
    from gssl.api.importing import add_embedding as add_embedding
    from gssl.api.importing import import_graph as import_graph
    from gssl.api.predictions import predict as predict
    from gssl.api.result import Result as Result
    from gssl.api.sweeps import sweep as sweep
    from gssl.api.training import train as train
    from gssl.data.graph import Graph as Graph
    from gssl.errors import GsslError as GsslError
    from gssl.methods.plugins import add_plugin as add_plugin

__version__ = "0.1.0"
_MODULES = {
    "Graph": "data.graph",
    "GsslError": "errors",
    "Result": "api.result",
    "add_embedding": "api.importing",
    "add_plugin": "methods.plugins",
    "import_graph": "api.importing",
    "load": "api.graphs",
    "open_run": "api.models",
    "pack": "api.models",
    "predict": "api.predictions",
    "simrank": "api.graphs",
    "stats": "api.graphs",
    "sweep": "api.sweeps",
    "train": "api.training",
    "tune": "api.tuning",
    "unpack": "api.models",
    "verdict": "api.sweeps",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    """Imports each name on first use, so that `gssl --help` does not wait for NumPy."""
    if name not in _MODULES:
        raise AttributeError(f"module 'gssl' has no attribute {name!r}")
    return getattr(import_module(f"gssl.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
