"""Cur-MGAE on stock PyG layers, with dense features and fused Adam."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import negative_sampling

from benchmarks.plain_parts import both_ways, dense_features, gcn_like, linear_like, smoothing
from gssl.methods.cur_mgae import FLOOR, CurMGAE, paced, threshold

CHUNK = 4096  # edges scored at once, which is faster than all of them


class PlainCurMGAE(nn.Module):
    def __init__(self, fast: CurMGAE, sparse: bool) -> None:
        super().__init__()
        self.settings, self.sparse, self.device = fast.settings, sparse, fast.device
        self.x, self.pairs = dense_features(fast.whole.x, fast.device), fast.whole.edges.pairs
        self.edges, self.whole = both_ways(self.pairs), smoothing(self.pairs, len(self.x), sparse)
        self.layers = nn.ModuleList(map(gcn_like, fast.encoder.layers))
        self.decoder = nn.Sequential(
            linear_like(fast.decoder.first),
            nn.ReLU(),
            nn.Dropout(self.settings.dropout),
            linear_like(fast.decoder.last),
        )
        self.scores = self.residuals = torch.zeros(self.pairs.shape[1], device=self.device)
        self.optimiser = torch.optim.Adam(self.parameters(), self.settings.learning_rate, fused=True)

    def encode(self, adjacency: tuple[Tensor, ...]) -> Tensor:
        x, found = self.x, []
        for layer in self.layers:
            x = layer(x, *adjacency).relu()
            if layer is not self.layers[-1]:
                x = functional.dropout(x, self.settings.dropout, self.training)
            found.append(x)
        return torch.stack(found, dim=1)

    def decode(self, layers: Tensor, pairs: Tensor) -> Tensor:
        first, second = (layers.index_select(0, ends) for ends in pairs)
        return self.decoder((first[:, :, None] * second[:, None]).flatten(1))[:, 0]

    @torch.no_grad()
    def score_edges(self) -> Tensor:
        layers = self.eval().encode(self.whole)
        parts = self.pairs.split(CHUNK, dim=1)
        logits = torch.cat([self.decode(layers, part) + self.decode(layers, part.flip(0)) for part in parts]) / 2
        self.train()
        return logits

    def step(self, epoch: int) -> None:
        settings, total, device = self.settings, len(self.scores), self.device
        if epoch % settings.refresh_every == 0:
            self.residuals = (-self.score_edges()).sigmoid().square()
        pace = threshold(epoch, settings.epochs, settings.pace)
        self.scores = paced(self.scores, self.residuals, pace, settings.difficulty_weight, settings.inertia)
        count = min(max(int((self.scores >= 0.5).sum()), int(FLOOR * total)), int(settings.mask_ratio * total))
        order = torch.randperm(total, device=device)
        order = order[self.residuals[order].argsort(stable=True)]
        order = order[self.scores[order].argsort(descending=True, stable=True)]
        easy = int(settings.split_ratio * count)
        order[easy:] = order[easy:][torch.randperm(total - easy, device=device)]
        layers = self.encode(smoothing(self.pairs[:, order[count:]], len(self.x), self.sparse))
        pairs = self.pairs[:, order[torch.randperm(count, device=device)[: settings.most_pairs]]]
        pairs = torch.where(torch.rand(pairs.shape[1], device=device) < 0.5, pairs, pairs.flip(0))
        others = negative_sampling(self.edges, len(self.x), pairs.shape[1])
        positive, negative = self.decode(layers, pairs), self.decode(layers, others)
        self.optimiser.zero_grad()
        (functional.softplus(-positive).mean() + functional.softplus(negative).mean()).backward()
        for part in (self.layers, self.decoder):
            nn.utils.clip_grad_norm_(part.parameters(), 1)
        self.optimiser.step()
