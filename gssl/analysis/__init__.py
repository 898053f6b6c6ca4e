"""This package measures graphs and embeddings. It takes NumPy and SciPy arrays, and never imports torch."""
