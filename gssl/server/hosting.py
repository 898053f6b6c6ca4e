"""Import these from `gssl.server.limits`, `gssl.server.visitors` and `gssl.server.workers`."""

from gssl.runs.spec import RunSpec
from gssl.server.limits import EDGES_PER_NODE, MOST_IMPORTS, MOST_KEPT, UPLOAD_MB, admit_run
from gssl.server.limits import current_limits as limits
from gssl.server.visitors import library, own_run, owner
from gssl.server.workers import room

__all__ = [
    "EDGES_PER_NODE",
    "MOST_IMPORTS",
    "MOST_KEPT",
    "UPLOAD_MB",
    "admit_run",
    "library",
    "limits",
    "owner",
    "room",
]


def claim(spec: RunSpec) -> None:
    own_run(spec.run_id)
