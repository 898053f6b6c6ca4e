"""Many runs at once: a sweep's file, its runs, who does them, and what they add up to."""

VERDICT_SEEDS = 3  # with fewer, the variation between seeds is too uncertain for most answers
