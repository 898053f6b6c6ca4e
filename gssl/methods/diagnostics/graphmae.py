"""GraphMAE's panel shows how uniformly the embeddings spread."""

import numpy as np
from torch import Tensor

from gssl.analysis import panels
from gssl.analysis.projection import principal_components
from gssl.data.matrices import unit_rows

MAX_NODES = 1500


def unit_circle(embedding: Tensor) -> panels.Panel:
    """Returns a circular histogram of the embeddings' angles in their first two principal components."""
    sample = embedding[:: 1 + len(embedding) // MAX_NODES].numpy(force=True)
    x, y = principal_components(unit_rows(sample), 2)[0].T
    angles = np.degrees(np.arctan2(y, x))
    note = "Directions of the embeddings in their two principal axes. A ring is uniform; a spike is a cluster."
    return panels.histogram("Spread on the unit circle", {"nodes": angles}, (-180, 180), note, "circle")
