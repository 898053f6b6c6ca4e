"""GRACE (2020): CaliGCL's code with one block and no discriminator."""

import torch

from gssl.analysis.panels import Panel
from gssl.methods.about_file import read_about
from gssl.methods.caligcl import CaliGCL, CaliGCLSettings, ContrastSettings
from gssl.methods.given import Given, Truth


class GRACE(CaliGCL):
    Settings = ContrastSettings
    about = read_about("grace.toml")

    def __init__(self, settings: ContrastSettings, given: Given, device: torch.device) -> None:
        super().__init__(CaliGCLSettings(**settings.model_dump(), blocks=1, discriminator=False), given, device)

    def diagnostics(self, truth: Truth) -> list[Panel]:
        return []
