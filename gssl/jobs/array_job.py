"""`Job` stores arrays by itself, so import that."""

from gssl.jobs.job import Job as ArrayJob

__all__ = ["ArrayJob"]
