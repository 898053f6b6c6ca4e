"""This baseline uses the graph without training: it concatenates the features with filtered versions of them."""

import numpy as np

from gssl.analysis.projection import pca
from gssl.analysis.spectrum import normalised_adjacency
from gssl.data.matrices import column_moments, dense
from gssl.methods.about_file import read_about
from gssl.methods.contract import BaseMethod
from gssl.methods.given import Given
from gssl.settings import Record, labelled


class PropagatedSettings(Record):
    components: int = labelled(
        "Principal components",
        default=128,
        ge=2,
        le=2048,
        description="If there are more features than this, PCA first reduces them to this many.",
    )


class Propagated(BaseMethod):
    Settings = PropagatedSettings
    about = read_about("propagated.toml")

    def __init__(self, settings: PropagatedSettings, given: Given, device: object) -> None:
        super().__init__(settings, given, device)
        a_hat = normalised_adjacency(given.graph.scaled_adjacency)  # Â = D^-½ (A + I) D^-½
        x = given.graph.inputs
        if x.shape[1] > settings.components:
            mean = given.fit("mean", lambda: column_moments(x)[0].astype(np.float32))
            axes = given.fit("principal axes", lambda: pca(x, settings.components)[2])
            x = (x - mean) @ axes if isinstance(x, np.ndarray) else x @ axes - mean @ axes
        x = dense(x)  # (nodes, components)
        low_pass_1 = a_hat @ x  # Â X
        low_pass_2 = a_hat @ low_pass_1  # Â² X
        high_pass_1 = x - low_pass_1  # (I − Â) X
        high_pass_2 = x - 2 * low_pass_1 + low_pass_2  # (I − Â)² X
        self.embedding = np.hstack([x, low_pass_1, low_pass_2, high_pass_1, high_pass_2]).astype(np.float32)

    def embed(self) -> np.ndarray:
        return self.embedding
