"""GraphMAE (KDD 2022): DGMAE's code without the discrepancy loss, on its own authors' settings."""

import torch

from gssl.methods.card import About, Paper, Rule, table
from gssl.methods.dgmae import BY_SIZE, DGMAE, PUBLISHED_COLLECTIONS, RECONSTRUCTION, DGMAESettings, MaskingSettings
from gssl.methods.given import Given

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
            "and blurs the classes when they are not. It is DGMAE at λ = 0, on its own backbone."
        ),
        formulas=(RECONSTRUCTION,),
        paper=Paper(
            key="graphmae",
            title="GraphMAE: Self-Supervised Masked Graph Autoencoders",
            venue="KDD",
            year=2022,
            authors="Hou, Zhenyu and others",
            code="THUDM/GraphMAE",
        ),
        tasks=("nodes", "links", "graphs"),
        order=10,
        fidelity="follows the authors' code",
        quick=(
            Rule(
                note="It shares the backbone that DGMAE uses where neighbours are alike.",
                settings={"direction": "both"},
            ),
            *BY_SIZE,
        ),
        published=table(
            _COLUMNS, _PUBLISHED, learning_rate=1e-3, decoder_bias="fixed", scaling="row-sum", direction="both"
        )
        | PUBLISHED_COLLECTIONS,
        published_note="The settings come from its authors' code; those for collections, from DGMAE's.",
        fallback="cora",
        collection_fallback="imdb-multi",
    )

    def __init__(self, settings: MaskingSettings, given: Given, device: torch.device) -> None:
        super().__init__(DGMAESettings(**settings.model_dump(), discrepancy_weight=0), given, device)
