"""An example of an ordinary PyG model as a plugin: `gssl train two-views karate --plugin two_views.py`."""

import torch
import torch.nn.functional as F
from torch_geometric.nn import GCN
from torch_geometric.utils import dropout_edge


class TwoViews(torch.nn.Module):
    """Each node must pick itself out among all nodes, across two views that lack some edges and features."""

    def __init__(self, in_channels, hidden=64, drop=0.3, tau=0.5):
        super().__init__()
        self.encoder = GCN(in_channels, hidden, num_layers=2)
        self.drop, self.tau = drop, tau

    def forward(self, x, edge_index):
        return self.encoder(x, edge_index)

    def loss(self, x, edge_index):
        z1, z2 = (F.normalize(self(F.dropout(x, self.drop), dropout_edge(edge_index, self.drop)[0])) for _ in range(2))
        return F.cross_entropy(z1 @ z2.T / self.tau, torch.arange(len(x), device=x.device))
