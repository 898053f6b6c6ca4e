"""SIGMA on stock PyG layers, with dense features and fused Adam. It is handed the same top-k SimRank."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv

from benchmarks.plain_parts import adjacency_of, both_ways, dense_features, linear_like
from gssl.methods.sigma import SIGMA
from gssl.nn.kernels.sparse import Pattern


class PlainSIGMA(nn.Module):
    def __init__(self, fast: SIGMA, sparse: bool) -> None:
        super().__init__()
        self.settings, self.sparse, self.x = fast.settings, sparse, dense_features(fast.x, fast.device)
        links = Pattern.of(fast.given.graph.adjacency, fast.device)
        self.links = adjacency_of(links, self.x.new_ones(len(links.rows)), sparse=True)[0]
        self.edges = both_ways(fast.tensor(fast.given.graph.undirected_edges))
        self.similar = adjacency_of(fast.similar, fast.weights, sparse)
        self.link_weight = nn.Parameter(fast.from_links.weight.detach().clone())
        self.link_bias = nn.Parameter(fast.from_links.bias.detach().clone())
        self.from_features, self.middle, self.head = map(linear_like, (fast.from_features, fast.middle[0], fast.head))
        self.skip, self.sum = nn.Parameter(fast.skip.detach().clone()), SimpleConv()
        self.drop = nn.Dropout(self.settings.dropout)
        self.parts = [(part.nodes, part.labels) for part in (fast.taught, fast.held_out)]
        self.best, self.kept = -1.0, dict[str, Tensor]()
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )

    def predict(self) -> Tensor:
        links, weights = self.links, self.drop(self.links.values())
        dropped: tuple[Tensor, ...] = self.edges, weights
        if self.sparse:
            dropped = (torch.sparse_csr_tensor(links.crow_indices(), links.col_indices(), weights, links.shape),)
        linked = (self.sum(self.link_weight, *dropped) + self.link_bias).relu()
        own = self.from_features(self.drop(self.x)).relu()
        rows = self.drop(torch.lerp(linked, own, self.settings.feature_share))
        scores = self.head(torch.lerp(self.drop(self.middle(rows).relu()), rows, self.skip))
        return torch.lerp(self.sum(scores, *self.similar), scores, self.settings.own_share)

    def step(self, epoch: int) -> None:
        nodes, labels = self.parts[0]
        self.optimiser.zero_grad()
        functional.cross_entropy(self.train().predict()[nodes], labels).backward()
        self.optimiser.step()
        with torch.no_grad():
            classes = self.eval().predict().argmax(dim=1)
        _, validation = (float((classes[nodes] == labels).float().mean()) for nodes, labels in self.parts)
        if validation > self.best:
            self.best, self.kept = validation, {name: value.clone() for name, value in self.state_dict().items()}
