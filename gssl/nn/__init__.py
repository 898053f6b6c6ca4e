"""This package holds the layers, losses and augmentations that methods are built from.

They compute what their PyG namesakes do, but keep sparse features sparse and never make a step wait for a GPU.
The fused algebra behind them is in `gssl.nn.kernels`.
"""
