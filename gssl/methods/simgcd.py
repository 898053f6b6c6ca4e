"""SimGCD (ICCV 2023): HeteGCD's code with a plain encoder, random prototypes and no neighbourhood prototypes."""

from typing import Literal

import torch
from pydantic import Field

from gssl.methods.about_file import read_about
from gssl.methods.given import Given
from gssl.methods.hetegcd import DiscoverySettings, HeteGCD, HeteGCDSettings


class SimGCDSettings(DiscoverySettings):
    encoder: Literal["mlp", "gcn", "h2gcn"] = Field("mlp", description="mlp ignores the graph; only gcn drops edges.")


class SimGCD(HeteGCD):
    Settings = SimGCDSettings
    about = read_about("simgcd.toml")

    def __init__(self, settings: SimGCDSettings, given: Given, device: torch.device) -> None:
        shared = settings.model_dump(exclude={"encoder"})
        full = HeteGCDSettings(**shared, distribution_weight=0, difference_stream=False, start="random")
        super().__init__(full, given, device, "dual" if settings.encoder == "mlp" else settings.encoder)
