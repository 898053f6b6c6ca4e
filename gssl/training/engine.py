"""The version of the code that all methods share."""

# Raise this when kernels, layers or the loop change results; tests/test_golden.py notices.
ENGINE = 2
