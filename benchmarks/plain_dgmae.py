"""DGMAE as a competent PyG user would write it: stock layers, dense features, fused Adam.

It is the peer in timings, and the twin that the tests hold the fast code to.
"""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv
from torch_geometric.utils import scatter

from gssl.methods.dgmae import BIAS_STEPS, DGMAE, PROJECTOR_DROPOUT
from gssl.nn.features import linear


def cosine_error(predicted: Tensor, wanted: Tensor, power: float, mask_zeros: bool = True) -> Tensor:
    cosines = (functional.normalize(predicted) * functional.normalize(wanted)).sum(dim=1)
    return (1 - (cosines * predicted.any(dim=1) if mask_zeros else cosines)).pow(power).mean()


class PlainDGMAE(nn.Module):
    """Takes its graph, features, settings and random draws from `fast`."""

    def __init__(self, fast: DGMAE) -> None:
        super().__init__()
        self.settings, (x, edges) = fast.settings, fast.whole
        self.draw_mask, self.select_edges = partial(fast.draw_mask, x.shape[0]), partial(fast.select_edges, edges)
        settings, device = fast.settings, fast.token.device
        inputs, width, rate = x.shape[1], settings.width, settings.attention_dropout
        self.x = linear(x, torch.eye(inputs, device=device))
        self.edges = torch.stack([edges.columns, edges.rows])
        sizes = [inputs] + [width] * (settings.layers - 1)
        self.token = nn.Parameter(torch.zeros(1, inputs))
        self.layers = nn.ModuleList(
            GATConv(
                size,
                width // settings.heads,
                settings.heads,
                dropout=rate,
                add_self_loops=False,
                residual=settings.residual,
            )
            for size in sizes
        )
        norm = {"none": nn.Identity, "batch": nn.BatchNorm1d, "layer": nn.LayerNorm}[settings.norm]
        self.after = nn.ModuleList(
            nn.Sequential(norm(width), nn.PReLU() if len(sizes) > 1 else nn.Identity()) for _ in sizes
        )
        self.bridge = nn.Linear(width, width, bias=False)
        self.decoder = GATConv(width, inputs, dropout=rate, add_self_loops=False)
        if settings.decoder_bias == "fixed":
            nn.init.constant_(self.decoder.bias, BIAS_STEPS * settings.learning_rate).requires_grad_(False)
        self.projector = nn.Sequential(
            nn.Linear(width, width, bias=False),
            nn.PReLU(),
            nn.Dropout(PROJECTOR_DROPOUT),
            nn.Linear(width, inputs, bias=False),
        )
        self.to(device)
        self.optimiser = torch.optim.Adam(
            self.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for layer, after in zip(self.layers, self.after, strict=True):
            x = functional.dropout(x, self.settings.dropout, self.training)
            x, (_, attention) = layer(x, self.edges, return_attention_weights=True)
            x = after(x)
        return x, attention.detach().mean(dim=1)

    def loss(self, hidden: Tensor, visible: Tensor, source: Tensor) -> Tensor:
        settings, nodes = self.settings, len(self.x)
        encoded, attention = self.encode(torch.cat([self.x, self.token]).index_select(0, source))
        remasked = self.bridge(encoded).index_fill(0, hidden, 0)
        rebuilt = self.decoder(functional.dropout(remasked, settings.dropout, self.training), self.edges)
        reconstruction = cosine_error(
            rebuilt.index_select(0, hidden),
            self.x[hidden],
            settings.reconstruction_power,
            settings.decoder_bias != "authors",
        )

        selected = self.edges[:, self.select_edges(attention).bool()]
        scale = scatter(torch.ones_like(selected[0]).float(), selected[0], dim_size=nodes).rsqrt().nan_to_num(posinf=0)
        sampled = torch.sparse_coo_tensor(selected, scale[selected].prod(dim=0), (nodes, nodes)).to_sparse_csr()
        target = self.x
        for _ in range(settings.hops):
            target = target - sampled @ target
        own = self.projector(self.encode(self.x)[0].index_select(0, visible))
        discrepancy = cosine_error(own - rebuilt.index_select(0, visible), target[visible], settings.discrepancy_power)
        return torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)

    def step(self, epoch: int) -> None:
        self.optimiser.zero_grad()
        self.loss(*self.draw_mask()).backward()
        self.optimiser.step()
