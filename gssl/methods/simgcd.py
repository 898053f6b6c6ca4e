"""SimGCD (ICCV 2023): HeteGCD's code with a plain encoder, random prototypes and no neighbourhood prototypes."""

from typing import Literal

import torch
from pydantic import Field

from gssl.methods.card import About, Paper
from gssl.methods.given import Given
from gssl.methods.hetegcd import LOSS, SHORTER, DiscoverySettings, HeteGCD, HeteGCDSettings


class SimGCDSettings(DiscoverySettings):
    encoder: Literal["mlp", "gcn", "h2gcn"] = Field("mlp", description="mlp ignores the graph; only gcn drops edges.")


class SimGCD(HeteGCD):
    Settings = SimGCDSettings
    about = About(
        title="SimGCD",
        idea=(
            "Give every class, known or not, one prototype. Labelled nodes pull theirs into place, "
            "and two damaged views "
            "of each node teach each other the rest. A balance term keeps the unlabelled prototypes in use."
        ),
        formulas=(LOSS,),
        paper=Paper(
            key="simgcd",
            title="Parametric Classification for Generalized Category Discovery: A Baseline Study",
            venue="ICCV",
            year=2023,
            authors="Wen, Xin and others",
            code="CVMI-Lab/SimGCD",
        ),
        fidelity="follows the authors' code",
        tasks=("discovery",),
        uses_labels=True,
        order=300,
        quick=(SHORTER,),
        published_note="It was published for images, so there are no settings for graphs. "
        "These are the defaults, with 200 epochs.",
    )

    def __init__(self, settings: SimGCDSettings, given: Given, device: torch.device) -> None:
        shared = settings.model_dump(exclude={"encoder"})
        full = HeteGCDSettings(**shared, distribution_weight=0, difference_stream=False, start="random")
        super().__init__(full, given, device, "dual" if settings.encoder == "mlp" else settings.encoder)
