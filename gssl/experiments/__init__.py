"""A sweep runs methods on graphs with several seeds. This package reads, plans, runs and summarises sweeps."""

VERDICT_SEEDS = 3  # with fewer, the variation between seeds is too uncertain for most answers
