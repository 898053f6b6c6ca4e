"""The graph without training: features beside their smoothed and sharpened versions."""

import numpy as np
import torch
from pydantic import Field

from gssl.analysis.projection import principal_components
from gssl.analysis.spectrum import smoothing
from gssl.data.matrices import dense
from gssl.methods.about_file import read_about
from gssl.methods.base import Method
from gssl.methods.given import Given
from gssl.settings import Record


class PropagatedSettings(Record):
    components: int = Field(
        128, ge=2, le=2048, description="Wider features are first cut to this many principal components."
    )


class Propagated(Method):
    Settings = PropagatedSettings
    about = read_about("propagated.toml")

    def __init__(self, settings: PropagatedSettings, given: Given, device: torch.device) -> None:
        super().__init__(settings, given, device)
        x, smooth = given.graph.inputs, smoothing(given.graph.adjacency)
        if x.shape[1] > settings.components:
            x = principal_components(x, settings.components)[0]
        x = dense(x)
        once = smooth @ x
        twice = smooth @ once
        self.rows = np.hstack([x, once, twice, x - once, x - 2 * once + twice]).astype(np.float32)

    def embed(self) -> np.ndarray:
        return self.rows
