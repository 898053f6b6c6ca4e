"""This is CaliGCL's encoder step on stock PyG layers, with dense features and fused Adam, for tests and timings."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.plain_parts import dense_features, gcn_adjacency, gcn_like, linear_like
from gssl.methods.caligcl import CaliGCL


def similarity_matrix(z: Tensor, blocks: int, temperature: float) -> Tensor:
    """Returns the partitioned similarity (2B, 2B) of all rows of `z`."""
    first, *rest = ((block * (blocks / temperature) @ block.T).exp() for block in z.chunk(blocks, dim=1))
    return sum(rest, first) / blocks


def calibrated_loss(similarity: Tensor, candidates: Tensor, positive: Tensor) -> Tensor:
    """Returns Eq. 13 for the fields of a `PairLabels`."""
    positives = similarity.gather(1, candidates) * positive
    negative = torch.ones_like(similarity).fill_diagonal_(0).scatter_(1, candidates, (~positive).float())
    denominator = positives[:, 0] + torch.linalg.vecdot(similarity, negative)
    has_positive = positive.any(dim=1)
    return (denominator[has_positive] / positives.sum(dim=1)[has_positive]).log().mean()


class PlainCaliGCL(nn.Module):
    """Starts from the weights of `fast`. Its discriminator labels pairs but is never trained."""

    def __init__(self, fast: CaliGCL, sparse: bool) -> None:
        super().__init__()
        self.settings = fast.settings
        self.sparse = sparse
        self.device = fast.device
        self.x = dense_features(fast.graph.x, fast.device)
        self.pairs = fast.graph.edges.pairs
        self.eigenvectors = fast.discriminator.eigenvectors
        self.calibrated_from = fast.calibrated_from
        self.layers = nn.ModuleList(map(gcn_like, fast.encoder.layers))
        self.projector = nn.Sequential(linear_like(fast.projector[0]), nn.ELU(), linear_like(fast.projector[2]))
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )
        self.discriminator = nn.Sequential(
            *(layer if isinstance(layer, nn.ReLU) else linear_like(layer) for layer in fast.discriminator.mlp)
        )

    def encode_view(self, edge_drop: float, feature_drop: float) -> Tensor:
        kept = self.pairs[:, torch.rand(self.pairs.shape[1], device=self.device) >= edge_drop]
        adjacency = gcn_adjacency(kept, len(self.x), self.sparse)
        x = self.x * (torch.rand(self.x.shape[1], device=self.device) >= feature_drop)
        for layer in self.layers:
            x = layer(x, *adjacency).relu()
        return x

    @torch.no_grad()
    def label_pairs(self, h: Tensor, nodes: Tensor, counterparts: Tensor) -> tuple[Tensor, Tensor]:
        unit = functional.normalize(h)
        cosines = (unit @ unit.T).fill_diagonal_(-2).scatter_(1, counterparts, -2)
        candidates = torch.cat([counterparts, cosines.topk(self.settings.shortlist, sorted=False).indices], dim=1)
        f = torch.cat([unit * math.sqrt(unit.shape[1]), self.eigenvectors[nodes]], dim=1)
        others = f.index_select(0, candidates.flatten()).view(*candidates.shape, -1)
        p = self.discriminator(others * f[:, None])[..., 0].sigmoid()
        return candidates, p >= self.settings.threshold

    def loss(self, epoch: int) -> Tensor:
        settings = self.settings
        batch = torch.randperm(len(self.x), device=self.device)[: settings.batch_size]
        h_1 = self.encode_view(settings.edge_drop_1, settings.feature_drop_1).index_select(0, batch)
        h_2 = self.encode_view(settings.edge_drop_2, settings.feature_drop_2).index_select(0, batch)
        h = torch.cat([h_1, h_2])
        z = functional.normalize(self.projector(h))
        z = z.index_select(1, torch.randperm(z.shape[1], device=self.device))
        similarity = similarity_matrix(z, settings.blocks, settings.temperature)
        counterparts = torch.arange(len(z), device=self.device).roll(len(batch))[:, None]
        if epoch >= self.calibrated_from:
            return calibrated_loss(similarity, *self.label_pairs(h, batch.repeat(2), counterparts))
        denominator = similarity.fill_diagonal_(0).sum(dim=1)
        return (denominator / similarity.gather(1, counterparts)[:, 0]).log().mean()

    def step(self, epoch: int) -> None:
        self.optimiser.zero_grad()
        self.loss(epoch).backward()
        self.optimiser.step()
