"""A graph's profile holds statistics that need no labels. The `quick` presets choose their settings from it."""

import numpy as np

from gssl.analysis.projection import principal_components
from gssl.data.graph import Graph
from gssl.data.matrices import rows_summing_to_one, unit_rows


def smoothness(graph: Graph) -> float:
    """Returns Moran's I of the top four principal components of the unit-length features.

    It is high when neighbours have similar features.
    """
    components, _ = principal_components(unit_rows(graph.inputs), 4)
    neighbour_means = rows_summing_to_one(graph.adjacency) @ components
    total = float(np.square(components[graph.degrees > 0]).sum())
    return float((components * neighbour_means).sum()) / total if total > 1e-9 else 0.0


def profile(graph: Graph) -> dict[str, float]:
    """Returns the statistics that the rules of a `quick` preset can test, by name."""
    inputs = graph.inputs
    return {
        "nodes": graph.node_count,
        "graphs": len(graph.collection.labels) if graph.collection else 0,
        "edges": graph.adjacency.nnz // 2,
        "degree": graph.adjacency.nnz / graph.node_count,
        "features": inputs.shape[1],
        "density": float((inputs != 0).sum() / (inputs.shape[0] * inputs.shape[1])),
        "largest_value": float(max(inputs.max(), -inputs.min())),
        "smallest_value": float(inputs.min()),
        "smoothness": round(smoothness(graph), 3),
    }
