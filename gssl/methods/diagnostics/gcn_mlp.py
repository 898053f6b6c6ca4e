"""These panels show whether GCN-MLP's two encoders agree for a good reason, and which of them fills the embedding."""

from torch import Tensor

from gssl.analysis import panels
from gssl.nn.losses import normalise_rows


def all_panels(z_graph: Tensor, z_features: Tensor, graph_share: float) -> list[panels.Panel]:
    """Returns the panels of one snapshot, from the (nodes, hidden) outputs of the GCN and of the MLP."""
    first, second = normalise_rows(z_graph), normalise_rows(z_features)
    cosines = {"same node": (first * second).sum(dim=1).mean(), "any two nodes": first.mean(dim=0) @ second.mean(dim=0)}
    note = "Nothing in the loss keeps the nodes apart. If both lines approach 1, the embedding has collapsed."
    agreement = panels.curve("Agreement of the GCN and the MLP", cosines, note, "Mean cosine")

    parts = {"GCN": graph_share * z_graph, "MLP": (1 - graph_share) * z_features}
    lengths = {name: part.norm(dim=1).mean() for name, part in parts.items()}
    note = "Neither encoder's output is rescaled, so the mix depends on their lengths as well as on β."
    return [agreement, panels.curve("The two parts of the embedding", lengths, note, "Mean length, weighted")]
