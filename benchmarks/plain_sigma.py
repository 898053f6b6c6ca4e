"""This is SIGMA on stock PyG layers, with dense features and fused Adam. It is handed the same top-k SimRank."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv

from benchmarks.plain_parts import adjacency_of, both_ways, dense_features, linear_like
from gssl.methods.sigma import SIGMA, Encoder
from gssl.nn.kernels.sparse import Pattern


class PlainSIGMA(nn.Module):
    """Starts from the weights of `fast`. If `sparse`, PyG gets sparse matrices, and otherwise edge lists."""

    def __init__(self, fast: SIGMA, sparse: bool) -> None:
        super().__init__()
        graph, encoder = fast.given.graph, fast.encoder
        assert isinstance(encoder, Encoder)
        self.settings, self.sparse = fast.settings, sparse
        self.train_set, self.validation_set = fast.train_set, fast.validation_set
        self.x = dense_features(fast.x, fast.device)
        pattern = Pattern.of(graph.adjacency, fast.device)
        (self.adjacency,) = adjacency_of(pattern, self.x.new_ones(len(pattern.rows)), sparse=True)
        self.edges = both_ways(fast.tensor(graph.undirected_edges))
        self.top_k = adjacency_of(fast.top_k.pattern, fast.top_k.weights, sparse)

        self.adjacency_weight = nn.Parameter(encoder.adjacency_layer.weight.detach().clone())
        self.adjacency_bias = nn.Parameter(encoder.adjacency_layer.bias.detach().clone())
        self.feature_layer = linear_like(encoder.feature_layer)
        self.hidden_layer = linear_like(encoder.hidden_layer)
        self.output_layer = linear_like(fast.output_layer)
        self.beta = nn.Parameter(encoder.beta.detach().clone())
        self.propagate = SimpleConv()
        self.dropout = nn.Dropout(self.settings.dropout)
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )
        self.best_accuracy = -1.0
        self.checkpoint: dict[str, Tensor] = {}

    def dropped_adjacency(self) -> tuple[Tensor, ...]:
        full = self.adjacency
        weights = self.dropout(full.values())
        if self.sparse:
            return (torch.sparse_csr_tensor(full.crow_indices(), full.col_indices(), weights, full.shape),)
        return self.edges, weights

    def predict(self) -> Tensor:
        h_a = (self.propagate(self.adjacency_weight, *self.dropped_adjacency()) + self.adjacency_bias).relu()
        h_x = self.feature_layer(self.dropout(self.x)).relu()
        u = self.dropout(torch.lerp(h_a, h_x, self.settings.feature_share))
        v = torch.lerp(self.dropout(self.hidden_layer(u).relu()), u, self.beta)
        h = self.output_layer(v)
        return torch.lerp(self.propagate(h, *self.top_k), h, self.settings.own_share)

    def step(self, epoch: int) -> None:
        self.optimiser.zero_grad()
        functional.cross_entropy(self.train().predict()[self.train_set.nodes], self.train_set.labels).backward()
        self.optimiser.step()
        with torch.no_grad():
            predicted = self.eval().predict().argmax(dim=1)
        _, validation_accuracy = (  # SIGMA records the training accuracy too
            float((predicted[part.nodes] == part.labels).float().mean())
            for part in (self.train_set, self.validation_set)
        )
        if validation_accuracy > self.best_accuracy:
            self.best_accuracy = validation_accuracy
            self.checkpoint = {name: value.clone() for name, value in self.state_dict().items()}
