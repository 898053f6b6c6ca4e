"""GraphMAE (KDD 2022): DGMAE's code without the discrepancy loss, on its own authors' settings."""

import torch

from gssl.methods.about_file import read_about
from gssl.methods.dgmae import DGMAE, DGMAESettings, MaskingSettings
from gssl.methods.given import Given


class GraphMAE(DGMAE):
    Settings = MaskingSettings
    about = read_about("graphmae.toml")

    def __init__(self, settings: MaskingSettings, given: Given, device: torch.device) -> None:
        super().__init__(DGMAESettings(**settings.model_dump(), discrepancy_weight=0), given, device)
