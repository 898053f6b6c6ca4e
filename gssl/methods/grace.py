"""GRACE (2020): CaliGCL's code with one block and no discriminator."""

import torch

from gssl.analysis.panels import Panel
from gssl.methods.caligcl import CaliGCL, CaliGCLSettings, ContrastSettings
from gssl.methods.card import About, Formula, Paper, table
from gssl.methods.fields import DENSE_FEATURES, SAMPLED
from gssl.methods.given import Given, Truth

_COLUMNS = "width activation edge_drop_1 feature_drop_1 edge_drop_2 feature_drop_2 temperature learning_rate epochs"
_PUBLISHED = {
    "cora":     (128, "relu",  .2, .3, .4, .4, .4, 5e-4, 200),
    "citeseer": (256, "prelu", .2, .3, 0,  .2, .9, 1e-3, 200),
    "pubmed":   (256, "relu",  .4, 0,  .1, .2, .7, 1e-3, 1500),
}  # fmt: skip


class GRACE(CaliGCL):
    Settings = ContrastSettings
    about = About(
        title="GRACE",
        idea=(
            "Damage the graph twice at random, and encode both views. Pull each node towards its counterpart in the "
            "other view. Push it from every other node, classmates included."
        ),
        formulas=(
            Formula(
                latex=r"L = -\operatorname*{mean}_a \ln \frac{e^{\cos(a, "
                r"a^+)/\tau}}{\sum_{b \ne a} e^{\cos(a, b)/\tau}}"
            ),
        ),
        paper=Paper(
            key="grace",
            title="Deep Graph Contrastive Representation Learning",
            venue="arXiv",
            year=2020,
            authors="Zhu, Yanqiao and others",
            code="CRIPAC-DIG/GRACE",
        ),
        fidelity="follows the authors' code",
        quick=(DENSE_FEATURES, *SAMPLED),
        published=table(_COLUMNS, _PUBLISHED, batch_size=4096),
        published_note="The settings come from its authors' code, which contrasts all nodes where this stops at 4,096.",
        fallback="cora",
    )

    def __init__(self, settings: ContrastSettings, given: Given, device: torch.device) -> None:
        super().__init__(CaliGCLSettings(**settings.model_dump(), blocks=1, discriminator=False), given, device)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return []
