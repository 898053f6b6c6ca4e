"""This is HeteGCD on stock PyG layers, with dense features and fused Adam. It is handed the same 2-hop neighbours."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import SimpleConv
from torch_geometric.utils import degree, to_torch_csr_tensor

from benchmarks.plain_parts import adjacency_of, both_ways, dense_features, linear_like
from gssl.methods.hetegcd import DualStreamEncoder, HeteGCD
from gssl.methods.simgcd import BATCH_SIZE, NEAR_BEST, STUDENT_TEMPERATURE, VALIDATE_EVERY, WARM_UP
from gssl.nn.kernels.sparse import row_means


def supervised_contrastive(projections: Tensor, labels: Tensor, temperature: float) -> Tensor:
    itself = torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    log_p = (projections @ projections.T / temperature).masked_fill(itself, -1e4).log_softmax(dim=1)
    positives = (labels[:, None] == labels) & ~itself
    return -((log_p * positives).sum(dim=1) / positives.sum(dim=1)).mean()


def output_layers_like(ours: nn.Module) -> nn.Module:
    *_, last = ours.children()
    linear = linear_like(last)
    return nn.Sequential(nn.LayerNorm(linear.in_features, device=linear.weight.device), nn.ReLU(), linear)


class PlainHeteGCD(nn.Module):
    """Starts from the weights of `fast`. If `sparse`, PyG gets sparse matrices, and otherwise edge lists."""

    def __init__(self, fast: HeteGCD, sparse: bool) -> None:
        super().__init__()
        encoder = fast.encoder
        assert isinstance(encoder, DualStreamEncoder)
        self.settings, self.sparse, self.device = fast.settings, sparse, fast.device
        self.train_set, self.validation_set = fast.train_set, fast.validation_set
        self.x = dense_features(fast.whole.x, fast.device)
        self.pairs = fast.whole.edges.pairs
        self.hops = [adjacency_of(hop, row_means(hop), sparse) for hop in fast.hops]
        self.has_neighbours = [hop.starts.diff()[:, None] > 0 for hop in fast.hops]

        self.feature_input = linear_like(encoder.feature_input)
        self.difference_input = linear_like(encoder.difference_input)
        self.feature_output = output_layers_like(encoder.feature_output)
        self.difference_output = output_layers_like(encoder.difference_output)
        self.gate = linear_like(encoder.gate)
        self.propagate = SimpleConv()
        self.projector = nn.Sequential(linear_like(fast.projector[0]), nn.GELU(), linear_like(fast.projector[2]))
        self.prototypes = nn.Parameter(fast.prototypes.detach().clone())
        self.optimiser = torch.optim.Adam(
            self.parameters(), self.settings.learning_rate, weight_decay=self.settings.weight_decay, fused=True
        )
        self.scores = self.weighted_scores = torch.zeros_like(fast.scores)
        self.best_accuracy = 0.0
        self.checkpoint: dict[str, Tensor] = {}

    def encode(self, feature_drop: float, edge_drop: float) -> Tensor:
        x, pairs = self.x, self.pairs
        if feature_drop:
            x = x * (torch.rand(x.shape[1], device=self.device) >= feature_drop)
        if edge_drop:
            pairs = pairs[:, torch.rand(pairs.shape[1], device=self.device) >= edge_drop]
        edges = both_ways(pairs)
        adjacency = to_torch_csr_tensor(edges, size=len(x)) if self.sparse else edges
        xw = self.difference_input(x)
        sums = self.propagate(xw - self.difference_input.bias, adjacency)
        neighbour_means = sums / degree(edges[1], len(x)).clamp(min=1)[:, None]
        a = self.feature_output(self.feature_input(x))
        b = self.difference_output(xw - neighbour_means)
        return torch.lerp(a, b, self.gate(torch.cat([a, b], dim=1)).sigmoid())

    def logits(self, z: Tensor) -> Tensor:
        return functional.normalize(z) @ functional.normalize(self.prototypes).T + self.weighted_scores

    def loss(self, epoch: int) -> Tensor:
        settings, train = self.settings, self.train_set
        views = [self.encode(settings.feature_drop, settings.edge_drop) for _ in range(2)]
        logits = torch.stack([self.logits(z) for z in views])  # (views, nodes, classes)
        log_p = (logits / STUDENT_TEMPERATURE).log_softmax(dim=2)
        q = (logits.detach() / (0.07 - 0.03 * min(epoch / 30, 1))).softmax(dim=2)
        cross_entropy = functional.nll_loss(log_p.index_select(1, train.nodes).flatten(0, 1), train.labels.repeat(2))
        distillation = -(q.flip(0) * log_p).sum(dim=2).mean()
        mean_p = log_p.exp().mean(dim=(0, 1))
        balance = (mean_p * (mean_p * len(mean_p)).log()).sum()

        def contrastive(nodes: Tensor, labels: Tensor, temperature: float) -> Tensor:
            projections = functional.normalize(self.projector(torch.cat([z.index_select(0, nodes) for z in views])))
            return supervised_contrastive(projections, labels.repeat(2), temperature)

        batch = torch.randperm(len(self.x), device=self.device)[:BATCH_SIZE]
        labelled_batch = torch.randperm(len(train.nodes), device=self.device)[:BATCH_SIZE]
        supervised = cross_entropy + contrastive(train.nodes[labelled_batch], train.labels[labelled_batch], 0.07)
        unsupervised = distillation + settings.balance_weight * balance + contrastive(batch, batch, 1.0)
        return torch.lerp(unsupervised, supervised, settings.supervised_weight)

    def select_checkpoint(self, logits: Tensor) -> None:
        validation = self.validation_set
        accuracy = float((logits[validation.nodes].argmax(dim=1) == validation.labels).float().mean())
        self.best_accuracy = max(self.best_accuracy, accuracy)
        if accuracy >= NEAR_BEST * self.best_accuracy:
            self.checkpoint = {name: value.clone() for name, value in self.state_dict().items()}

    def distribution_scores(self, logits: Tensor) -> Tensor:
        assignments = (logits / STUDENT_TEMPERATURE).softmax(dim=1)
        assignments[self.train_set.nodes] = functional.one_hot(self.train_set.labels, logits.shape[1]).float()
        similarities = []
        for hop, has_neighbours in zip(self.hops, self.has_neighbours, strict=True):
            distributions = self.propagate(assignments, *hop)
            class_sizes = (assignments * has_neighbours).sum(dim=0)
            prototypes = assignments.T @ distributions / class_sizes.clamp(min=1e-8)[:, None]
            similarities.append((1 - torch.cdist(distributions, prototypes, p=1) / 2) * has_neighbours)
        hops_counted = self.has_neighbours[0].float() + self.has_neighbours[1]
        return (similarities[0] + similarities[1]) / hops_counted.clamp(min=1)

    def step(self, epoch: int) -> None:
        done = epoch + 1
        gamma = self.settings.distribution_weight * min(max((done - WARM_UP) / WARM_UP, 0), 1)
        self.weighted_scores = gamma * self.scores
        self.optimiser.zero_grad()
        self.loss(epoch).backward()
        self.optimiser.step()
        if done >= WARM_UP and done % VALIDATE_EVERY == 0:
            with torch.no_grad():
                logits = self.logits(self.encode(0, 0))
            self.select_checkpoint(logits)
            self.scores = self.distribution_scores(logits)
