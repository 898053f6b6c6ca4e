"""Which of gssl's own files decide a run, and which decide everything else in the store."""

from gssl.methods import registry
from gssl.sources import Sources

# The layers from `training` down, which is all that it can import, and the jobs that feed it.
_TRAINING = (
    *("training/", "methods/", "nn/", "analysis/", "data/", "store/", "settings.py"),
    *(f"runs/{name}.py" for name in ("train_job", "graph_jobs", "pair_jobs", "simrank_jobs")),
)
_IMPORTING = "data/importing/"  # the graph's digest stands for it


def training_code(code: Sources) -> str:
    """Hashes the code that all methods share. Each method's own files are in its card's `sources`."""
    return code.fingerprint(_TRAINING, without=(_IMPORTING, *registry.built_in(code).values()))


def job_code(code: Sources) -> str:
    """Hashes all that a worker may run. Derived results are cheap, so any change to it makes them anew."""
    return code.fingerprint((*_TRAINING, "runs/"))
