"""The graph without training: features beside their smoothed and sharpened versions."""

import numpy as np
import torch
from pydantic import Field

from gssl.analysis.projection import principal_components
from gssl.analysis.spectrum import smoothing
from gssl.data.matrices import dense
from gssl.methods.base import Method
from gssl.methods.card import About, Formula
from gssl.methods.given import Given
from gssl.settings import Record


class PropagatedSettings(Record):
    components: int = Field(
        128, ge=2, le=2048, description="Wider features are first cut to this many principal components."
    )


class Propagated(Method):
    Settings = PropagatedSettings
    about = About(
        title="Propagated features",
        idea=(
            "Put a node's features beside their averages over one and two steps, "
            "and beside their differences from those. "
            "Nothing is trained. What this gains over raw features is what the graph alone is worth."
        ),
        formulas=(Formula(latex=r"Z = \big[X,\; \hat A X,\; \hat A^2 X,\; (I - \hat A) X,\; (I - \hat A)^2 X\big]"),),
        order=899,
        deterministic=True,
    )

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
