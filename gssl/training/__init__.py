"""This package holds the one training loop, and the snapshots that it records."""

import os

# Read when torch loads. Its idle threads spin for milliseconds by default, which on a laptop that also
# runs a browser keeps the working thread off the processor.
os.environ.setdefault("GOMP_SPINCOUNT", "5000")
