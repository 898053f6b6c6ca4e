"""The mixer classifies nodes without training a network, and shows which kinds of information a graph rewards.

`signals` computes label-free matrices for a graph. `ridge` fits a classifier to any weighted mix of them on training
labels, and `mix` chooses the weights on validation labels, with the help of `calibration`.
"""
