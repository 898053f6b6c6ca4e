"""Says which of gssl's own files decide a run's result, and so are part of its id."""

from gssl.methods import registry
from gssl.sources import Sources

# The layers that `training` imports, and the jobs that feed it.
_TRAINING = (
    *("training/", "tasks/", "methods/", "nn/", "analysis/", "data/", "store/", "settings.py"),
    *(f"runs/{name}.py" for name in ("train", "graph_jobs", "related_pairs", "simrank_jobs")),
)


def training_code(code: Sources) -> str:
    """Hashes the code that all methods share.

    Each method's own files are in its card's `sources`, and its presets reach a run's id as the settings they give.
    """
    presets = (path for path in code.hashes if path.startswith("methods/") and path.endswith(".toml"))
    return code.fingerprint(_TRAINING, without=(*registry.built_in(code).values(), *presets))
