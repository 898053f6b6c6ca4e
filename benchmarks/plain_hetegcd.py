"""HeteGCD on stock PyG layers, with dense features and fused Adam. It is handed the same two-step neighbours."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import degree, to_torch_csr_tensor

from benchmarks.plain_parts import adjacency_of, both_ways, dense_features, linear_like, linear_of
from gssl.methods.hetegcd import BATCH, CHECK_EVERY, NEAR_BEST, STUDENT_TEMPERATURE, WARM_UP, DualStream, HeteGCD
from gssl.nn.kernels.sparse import row_means


def supervised_contrast(projections: Tensor, groups: Tensor, temperature: float) -> Tensor:
    itself = torch.eye(len(groups), dtype=torch.bool, device=groups.device)
    log_chances = (projections @ projections.T / temperature).masked_fill(itself, -1e4).log_softmax(dim=1)
    positives = (groups[:, None] == groups) & ~itself
    return -((log_chances * positives).sum(dim=1) / positives.sum(dim=1)).mean()


class PlainHeteGCD(nn.Module):
    def __init__(self, fast: HeteGCD, sparse: bool) -> None:
        super().__init__()
        self.settings, self.sparse, self.device, ours = fast.settings, sparse, fast.device, fast.encoder
        assert isinstance(ours, DualStream)
        self.x, self.pairs = dense_features(fast.whole.x, fast.device), fast.whole.edges.pairs
        self.own, self.difference = map(linear_of, ours.first, ours.biases)
        self.rest = nn.ModuleList(
            nn.Sequential(
                nn.LayerNorm(self.settings.width, device=self.device), nn.ReLU(), linear_like([*rest.children()][-1])
            )
            for rest in ours.rest
        )
        self.gate, self.sum = linear_like(ours.gate), SimpleConv()
        self.projector = nn.Sequential(linear_like(fast.projector[0]), nn.GELU(), linear_like(fast.projector[2]))
        self.prototypes = nn.Parameter(fast.prototypes.detach().clone())
        self.hops = [(adjacency_of(hop, row_means(hop), sparse), hop.starts.diff()[:, None] > 0) for hop in fast.hops]
        self.labelled, self.labels = fast.taught.nodes, fast.taught.labels
        self.validation = fast.held_out.nodes, fast.held_out.labels
        self.fit = self.extra = torch.zeros_like(fast.extra)
        self.best, self.kept = 0.0, dict[str, Tensor]()
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )

    def encode(self, feature_drop: float, edge_drop: float) -> Tensor:
        x, pairs, nodes = self.x, self.pairs, len(self.x)
        if feature_drop:
            x = x * (torch.rand(x.shape[1], device=self.device) >= feature_drop)
        if edge_drop:
            pairs = pairs[:, torch.rand(pairs.shape[1], device=self.device) >= edge_drop]
        edges, rows = both_ways(pairs), self.difference(x)
        sums = self.sum(rows - self.difference.bias, to_torch_csr_tensor(edges, size=nodes) if self.sparse else edges)
        means = sums / degree(edges[1], nodes).clamp(min=1)[:, None]
        own, difference = self.rest[0](self.own(x)), self.rest[1](rows - means)
        return torch.lerp(own, difference, self.gate(torch.cat([own, difference], dim=1)).sigmoid())

    def scores(self, z: Tensor) -> Tensor:
        return functional.normalize(z) @ functional.normalize(self.prototypes).T + self.extra

    def loss(self, epoch: int) -> Tensor:
        settings, device = self.settings, self.device
        views = [self.encode(settings.feature_drop, settings.edge_drop) for _ in range(2)]
        scores = torch.stack([self.scores(z) for z in views])
        log_chances = (scores / STUDENT_TEMPERATURE).log_softmax(dim=2)
        teacher = (scores.detach() / (0.07 - 0.03 * min(epoch / 30, 1))).softmax(dim=2)
        usage = log_chances.exp().mean(dim=(0, 1))

        def contrast(nodes: Tensor, groups: Tensor, temperature: float) -> Tensor:
            projections = functional.normalize(self.projector(torch.cat([z.index_select(0, nodes) for z in views])))
            return supervised_contrast(projections, groups.repeat(2), temperature)

        batch, chosen = (torch.randperm(count, device=device)[:BATCH] for count in (len(self.x), len(self.labels)))
        labelled = functional.nll_loss(log_chances.index_select(1, self.labelled).flatten(0, 1), self.labels.repeat(2))
        labelled = labelled + contrast(self.labelled[chosen], self.labels[chosen], 0.07)
        balance = (usage * (usage * len(usage)).log()).sum()
        distil = -(teacher.flip(0) * log_chances).sum(dim=2).mean()
        unlabelled = distil + settings.balance_weight * balance + contrast(batch, batch, 1.0)
        return torch.lerp(unlabelled, labelled, settings.supervised_weight)

    @torch.no_grad()
    def check_and_refresh(self) -> None:
        scores, (nodes, labels) = self.scores(self.encode(0, 0)), self.validation
        accuracy = float((scores[nodes].argmax(dim=1) == labels).float().mean())
        self.best = max(self.best, accuracy)
        if accuracy >= NEAR_BEST * self.best:
            self.kept = {name: value.clone() for name, value in self.state_dict().items()}
        assignments = (scores / STUDENT_TEMPERATURE).softmax(dim=1)
        assignments[self.labelled] = functional.one_hot(self.labels, scores.shape[1]).float()
        fits = []
        for hop, present in self.hops:
            mixes = self.sum(assignments, *hop)
            typical = assignments.T @ mixes / (assignments * present).sum(dim=0).clamp(min=1e-8)[:, None]
            fits.append((1 - torch.cdist(mixes, typical, p=1) / 2) * present)
        self.fit = (fits[0] + fits[1]) / (self.hops[0][1].float() + self.hops[1][1]).clamp(min=1)

    def step(self, epoch: int) -> None:
        done = epoch + 1
        self.extra = self.fit * (self.settings.distribution_weight * min(max((done - WARM_UP) / WARM_UP, 0), 1))
        self.optimiser.zero_grad()
        self.loss(epoch).backward()
        self.optimiser.step()
        if done >= WARM_UP and done % CHECK_EVERY == 0:
            self.check_and_refresh()
