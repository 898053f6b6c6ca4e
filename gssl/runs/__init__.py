"""A run is one training of a method on a graph. This package identifies, trains, reads and scores it."""
