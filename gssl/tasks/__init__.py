"""A task decides what a method may see of a graph, and scores what comes out. None imports torch."""
