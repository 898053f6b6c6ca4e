"""Graphs: the `Graph` type, the catalogue, the synthetic dials and splits."""
