"""Ablations and other readings of a paper, kept apart so that a method's own file shows only its main path."""
