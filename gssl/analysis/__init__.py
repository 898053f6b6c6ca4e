"""What can be measured on a graph or an embedding. NumPy and SciPy in, plain values out."""
