"""CaliGCL's encoder steps on stock PyG layers, with dense features and fused Adam."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.plain_parts import dense_features, gcn_like, linear_like, smoothing
from gssl.methods.caligcl import CaliGCL


def partitioned_similarity(z: Tensor, blocks: int, temperature: float) -> Tensor:
    head, *rest = ((part * (blocks / temperature) @ part.T).exp() for part in z.chunk(blocks, dim=1))
    return sum(rest, head) / blocks


def contrastive_loss(similarity: Tensor, candidates: Tensor, accepted: Tensor) -> Tensor:
    positives = similarity.gather(1, candidates) * accepted
    negative = torch.ones_like(similarity).fill_diagonal_(0).scatter_(1, candidates, (~accepted).float())
    below = positives[:, 0] + torch.linalg.vecdot(similarity, negative)
    counted = accepted.any(dim=1)
    return (below[counted] / positives.sum(dim=1)[counted]).log().mean()


class PlainCaliGCL(nn.Module):
    """Its discriminator judges pairs but is never taught, so the lessons are no part of any timing."""

    def __init__(self, fast: CaliGCL, sparse: bool) -> None:
        super().__init__()
        self.settings, self.sparse, self.device = fast.settings, sparse, fast.device
        self.x, self.pairs = dense_features(fast.whole.x, fast.device), fast.whole.edges.pairs
        self.code, self.calibrated_from = fast.code, fast.calibrated_from
        self.layers = nn.ModuleList(map(gcn_like, fast.encoder.layers))
        self.projector = nn.Sequential(linear_like(fast.projector[0]), nn.ELU(), linear_like(fast.projector[2]))
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )
        self.judge = nn.Sequential(*(part if isinstance(part, nn.ReLU) else linear_like(part) for part in fast.judge))

    def view(self, edge_drop: float, feature_drop: float) -> Tensor:
        kept = self.pairs[:, torch.rand(self.pairs.shape[1], device=self.device) >= edge_drop]
        adjacency = smoothing(kept, len(self.x), self.sparse)
        x = self.x * (torch.rand(self.x.shape[1], device=self.device) >= feature_drop)
        for layer in self.layers:
            x = layer(x, *adjacency).relu()
        return x

    @torch.no_grad()
    def verdicts(self, encoded: Tensor, nodes: Tensor, counterparts: Tensor) -> tuple[Tensor, Tensor]:
        unit = functional.normalize(encoded)
        cosines = (unit @ unit.T).fill_diagonal_(-2).scatter_(1, counterparts, -2)
        candidates = torch.cat([counterparts, cosines.topk(self.settings.shortlist, sorted=False).indices], dim=1)
        described = torch.cat([unit * math.sqrt(unit.shape[1]), self.code[nodes]], dim=1)
        others = described.index_select(0, candidates.flatten()).view(*candidates.shape, -1)
        return candidates, self.judge(others * described[:, None])[..., 0].sigmoid() >= self.settings.threshold

    def loss(self, epoch: int) -> Tensor:
        settings = self.settings
        nodes = torch.randperm(len(self.x), device=self.device)[: settings.batch_size]
        drops = (settings.edge_drop_1, settings.feature_drop_1), (settings.edge_drop_2, settings.feature_drop_2)
        encoded = torch.cat([self.view(*rates).index_select(0, nodes) for rates in drops])
        z = functional.normalize(self.projector(encoded))
        z = z.index_select(1, torch.randperm(z.shape[1], device=self.device))
        similarity = partitioned_similarity(z, settings.blocks, settings.temperature)
        counterparts = torch.arange(len(z), device=self.device).roll(len(nodes))[:, None]
        if epoch >= self.calibrated_from:
            return contrastive_loss(similarity, *self.verdicts(encoded, nodes.repeat(2), counterparts))
        below = similarity.fill_diagonal_(0).sum(dim=1)
        return (below / similarity.gather(1, counterparts)[:, 0]).log().mean()

    def step(self, epoch: int) -> None:
        self.optimiser.zero_grad()
        self.loss(epoch).backward()
        self.optimiser.step()
