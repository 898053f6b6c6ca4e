"""Guided lessons: their text lies in `assets/lessons`, and their numbers and figures come from real runs."""
