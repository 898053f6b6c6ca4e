"""`python -m benchmarks` times gssl and checks its accuracy, each beside what one would otherwise use."""
