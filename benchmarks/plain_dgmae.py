"""This is DGMAE as a competent PyG user would write it, with stock layers, dense features and fused Adam.

It is the baseline in timings, and the reference that the tests compare the fast code with.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch_geometric.nn import GATConv
from torch_geometric.utils import scatter

from benchmarks.plain_parts import dense_features
from gssl.methods.dgmae import DGMAE, PROJECTOR_DROPOUT, selection_probability
from gssl.methods.variants.graphmae import BIAS_STEPS
from gssl.nn.encoders import NORMS
from gssl.nn.masking import mask_features, split_nodes


def cosine_error(prediction: Tensor, target: Tensor, power: float, ignore_zeros: bool = True) -> Tensor:
    """Returns the scaled cosine error of two dense matrices."""
    cosines = (functional.normalize(prediction) * functional.normalize(target)).sum(dim=1)
    if ignore_zeros:
        cosines = cosines * prediction.any(dim=1)
    return (1 - cosines).pow(power).mean()


class PlainDGMAE(nn.Module):
    """Takes its graph, features and settings from `fast`, and draws the same masks and edges from the same seed."""

    def __init__(self, fast: DGMAE) -> None:
        super().__init__()
        self.settings = settings = fast.settings
        self.ignore_zeros = fast.ignore_zeros
        x, edges = fast.loader.whole
        inputs, width = x.shape[1], settings.width
        self.x = dense_features(x, fast.device)
        self.edges = torch.stack([edges.columns, edges.rows])
        sizes = [inputs] + [width] * (settings.layers - 1)
        self.mask_token = nn.Parameter(torch.zeros(1, inputs))
        self.layers = nn.ModuleList(
            GATConv(
                size,
                width // settings.heads,
                settings.heads,
                dropout=settings.attention_dropout,
                add_self_loops=False,
                residual=settings.residual,
            )
            for size in sizes
        )
        norm = NORMS[settings.norm]
        self.after = nn.ModuleList(
            nn.Sequential(norm(width), nn.PReLU() if len(sizes) > 1 else nn.Identity()) for _ in sizes
        )
        self.encoder_to_decoder = nn.Linear(width, width, bias=False)
        self.decoder = GATConv(width, inputs, dropout=settings.attention_dropout, add_self_loops=False)
        if settings.decoder_bias == "fixed":
            nn.init.constant_(self.decoder.bias, BIAS_STEPS * settings.learning_rate).requires_grad_(False)
        self.projector = nn.Sequential(
            nn.Linear(width, width, bias=False),
            nn.PReLU(),
            nn.Dropout(PROJECTOR_DROPOUT),
            nn.Linear(width, inputs, bias=False),
        )
        self.to(fast.device)
        self.optimiser = torch.optim.Adam(
            self.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
        )

    def encode(self, x: Tensor) -> tuple[Tensor, Tensor]:
        for layer, after in zip(self.layers, self.after, strict=True):
            x = functional.dropout(x, self.settings.dropout, self.training)
            x, (_, attention) = layer(x, self.edges, return_attention_weights=True)
            x = after(x)
        return x, attention.detach().mean(dim=1)

    def loss(self) -> Tensor:
        settings = self.settings
        nodes = len(self.x)
        masked, visible = split_nodes(nodes, settings.mask_rate, self.x.device)
        x_masked = mask_features(self.x, masked, self.mask_token, settings.replace_rate)
        assert isinstance(x_masked, Tensor)
        h_masked, attention = self.encode(x_masked)
        remasked = self.encoder_to_decoder(h_masked).index_fill(0, masked, 0)
        z_hat = self.decoder(functional.dropout(remasked, settings.dropout, self.training), self.edges)
        reconstruction = cosine_error(
            z_hat.index_select(0, masked), self.x[masked], settings.reconstruction_power, self.ignore_zeros
        )

        probability = selection_probability(attention, settings.edge_rate, settings.edge_cap)
        selected = self.edges[:, torch.rand_like(probability) < probability]
        scale = scatter(torch.ones_like(selected[0]).float(), selected[0], dim_size=nodes).rsqrt().nan_to_num(posinf=0)
        sampled = torch.sparse_coo_tensor(selected, scale[selected].prod(dim=0), (nodes, nodes)).to_sparse_csr()
        target = self.x
        for _ in range(settings.hops):
            target = target - sampled @ target
        h, _ = self.encode(self.x)
        z = self.projector(h.index_select(0, visible))
        discrepancy = cosine_error(z - z_hat.index_select(0, visible), target[visible], settings.discrepancy_power)
        return torch.lerp(reconstruction, discrepancy, settings.discrepancy_weight)

    def step(self, epoch: int) -> None:
        self.optimiser.zero_grad()
        self.loss().backward()
        self.optimiser.step()
