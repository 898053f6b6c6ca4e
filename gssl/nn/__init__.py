"""Sparse kernels, layers and losses shared by all methods."""
