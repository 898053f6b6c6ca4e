"""This panel shows how GREET's discriminator scores the edges. Class labels are used for display only."""

import numpy as np

from gssl.analysis import panels


def edge_weight_panel(weights: np.ndarray, end_labels: np.ndarray) -> panels.Panel:
    """Returns a histogram of the edges' `weights` (edges,), grouped by the classes (2, edges) of their ends."""
    first, second = end_labels
    known = (first >= 0) & (second >= 0)
    groups = {
        "same class": weights[known & (first == second)],
        "different class": weights[known & (first != second)],
        "class unknown": weights[~known],
    }
    note = "Edges on the right go to the low-pass channel, and those on the left to the high-pass channel."
    return panels.histogram("The discriminator's edge weights", groups, (0, 1), note, x_title="Homophily probability w")
