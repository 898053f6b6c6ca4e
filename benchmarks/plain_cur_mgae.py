"""This is Cur-MGAE on stock PyG layers, with dense features and fused Adam."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.utils import negative_sampling

from benchmarks.plain_parts import both_ways, dense_features, gcn_adjacency, gcn_like, linear_like
from gssl.methods.cur_mgae import MIN_MASK_RATIO, CurMGAE
from gssl.nn.curriculum import pace_threshold, self_paced_update

CHUNK = 4096  # edges scored at once, which is faster than all of them


class PlainCurMGAE(nn.Module):
    """Starts from the weights of `fast`. It passes messages over a sparse adjacency, or else over an edge list."""

    def __init__(self, fast: CurMGAE, sparse: bool) -> None:
        super().__init__()
        self.settings = fast.settings
        self.sparse = sparse
        self.device = fast.device
        self.x = dense_features(fast.whole.x, fast.device)
        self.pairs = fast.whole.edges.pairs
        self.edges = both_ways(self.pairs)
        self.whole = gcn_adjacency(self.pairs, len(self.x), sparse)
        self.layers = nn.ModuleList(map(gcn_like, fast.encoder.stack.layers))
        self.decoder = nn.Sequential(
            linear_like(fast.decoder.first),
            nn.ReLU(),
            nn.Dropout(self.settings.dropout),
            linear_like(fast.decoder.last),
        )
        self.scores = self.residuals = torch.zeros(self.pairs.shape[1], device=self.device)
        self.optimiser = torch.optim.Adam(self.parameters(), self.settings.learning_rate, fused=True)

    def encode(self, adjacency: tuple[Tensor, ...]) -> Tensor:
        x = self.x
        outputs = []
        for layer in self.layers:
            x = layer(x, *adjacency).relu()
            if layer is not self.layers[-1]:
                x = functional.dropout(x, self.settings.dropout, self.training)
            outputs.append(x)
        return torch.stack(outputs, dim=1)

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
        settings, device = self.settings, self.device
        total = len(self.scores)
        if epoch % settings.refresh_every == 0:
            self.residuals = (-self.score_edges()).sigmoid().square()
        threshold = pace_threshold(epoch, settings.epochs, settings.pace)
        self.scores = self_paced_update(
            self.scores, self.residuals, threshold, settings.difficulty_weight, settings.inertia
        )
        admitted = int((self.scores >= 0.5).sum())
        count = min(max(admitted, int(MIN_MASK_RATIO * total)), int(settings.mask_ratio * total))
        order = torch.randperm(total, device=device)
        order = order[self.residuals[order].argsort(stable=True)]
        order = order[self.scores[order].argsort(descending=True, stable=True)]
        easy = int(settings.split_ratio * count)
        order[easy:] = order[easy:][torch.randperm(total - easy, device=device)]
        layers = self.encode(gcn_adjacency(self.pairs[:, order[count:]], len(self.x), self.sparse))
        pairs = self.pairs[:, order[torch.randperm(count, device=device)[: settings.most_pairs]]]
        pairs = torch.where(torch.rand(pairs.shape[1], device=device) < 0.5, pairs, pairs.flip(0))
        negatives = negative_sampling(self.edges, len(self.x), pairs.shape[1])
        positive, negative = self.decode(layers, pairs), self.decode(layers, negatives)
        self.optimiser.zero_grad()
        (functional.softplus(-positive).mean() + functional.softplus(negative).mean()).backward()
        for part in (self.layers, self.decoder):
            nn.utils.clip_grad_norm_(part.parameters(), 1)
        self.optimiser.step()
