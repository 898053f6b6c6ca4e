"""A sweep runs methods on graphs with several seeds. This package runs and summarises sweeps, and tunes."""

VERDICT_SEEDS = 3  # with fewer, the variation between seeds is too uncertain for most answers
USUAL_TRIALS, MOST_TRIALS = 30, 1000
FRESH_SEEDS = 3  # on which the winner of a search is scored
