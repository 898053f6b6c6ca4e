"""GraphMAE (KDD 2022): DGMAE's code without the discrepancy loss, on its own authors' settings."""

import torch

from gssl.data.graph import Graph
from gssl.methods.card import About, Rule, table
from gssl.methods.dgmae import BY_SIZE, DGMAE, DGMAESettings, MaskingSettings

_COLUMNS = "width heads epochs mask_rate replace_rate reconstruction_power weight_decay"
_PUBLISHED = {
    "cora":     (512,  4, 1500, .5,  .05, 3, 2e-4),
    "citeseer": (512,  2, 300,  .5,  .1,  1, 2e-5),
    "pubmed":   (1024, 4, 1000, .75, 0,   3, 1e-5),
}  # fmt: skip


class GraphMAE(DGMAE):
    Settings = MaskingSettings
    about = About(
        title="GraphMAE",
        idea=(
            "Hide the features of some nodes and rebuild them from their neighbours. "
            "That teaches a node to resemble its neighbourhood, which helps when linked nodes are alike "
            "and blurs the classes when they are not."
        ),
        paper="GraphMAE: Self-Supervised Masked Graph Autoencoders (KDD 2022)",
        fidelity="follows the authors' code",
        quick=(
            Rule(
                note="It shares the backbone that DGMAE uses where neighbours are alike.",
                settings={"direction": "both"},
            ),
            *BY_SIZE,
        ),
        published=table(_COLUMNS, _PUBLISHED, learning_rate=1e-3, scaling="row-sum", direction="both"),
        published_note="All settings come from its authors' code.",
        fallback="cora",
    )

    def __init__(self, settings: MaskingSettings, graph: Graph, device: torch.device) -> None:
        super().__init__(DGMAESettings(**settings.model_dump(), discrepancy_weight=0), graph, device)
