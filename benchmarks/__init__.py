"""Timings and accuracy checks, each beside its peer: `python -m benchmarks`."""
