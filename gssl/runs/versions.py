"""Says which of gssl's own files decide a run's result, and so are part of its id."""

from gssl.methods import registry
from gssl.sources import Sources
from gssl.tasks.spec import TaskSpec

# The layers that `training` imports, and the jobs that feed it.
_TRAINING = (
    *("training/", "methods/", "nn/", "analysis/", "data/", "store/", "settings.py"),
    *("tasks/__init__.py", "tasks/base.py", "tasks/spec.py"),
    *(f"runs/{name}.py" for name in ("train", "graph_jobs", "related_pairs", "simrank_jobs")),
)


def training_code(code: Sources, task: TaskSpec) -> str:
    """Hashes the code that all methods share, with the files of a task and of any task that it extends.

    Each method's own files are in its card's `sources`, and its presets reach a run's id as the settings they give.
    """
    presets = (path for path in code.hashes if path.startswith("methods/") and path.endswith(".toml"))
    task_files = (f"tasks/{name}.py" for kind in task.kind.__mro__ if (name := vars(kind).get("name")))
    return code.fingerprint((*_TRAINING, *task_files), without=(*registry.built_in(code).values(), *presets))
