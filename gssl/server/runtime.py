"""Import these from `gssl.server.visitors` and `gssl.server.workers`."""

from gssl.server.visitors import poll_seconds, shared, visitor
from gssl.server.workers import jobs

__all__ = ["jobs", "poll_seconds", "shared", "visitor"]
