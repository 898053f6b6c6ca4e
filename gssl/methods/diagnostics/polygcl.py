"""These panels show which graph frequencies PolyGCL's two filters pass, and how it weighs their embeddings."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor

from gssl.analysis import panels
from gssl.nn.filters import chebyshev_polynomials

if TYPE_CHECKING:
    from gssl.methods.polygcl import Filters


def mixing_weights(filters: "Filters") -> dict[str, Tensor]:
    """Returns one epoch's points on the curves of α and β."""
    weights = {"α, high-pass": filters.alpha, "β, low-pass": filters.beta}
    return {f"Learned weights of the two filters/{name}": weight.detach().clone() for name, weight in weights.items()}


def response_panel(filters: "Filters") -> panels.Panel:
    """Returns each filter's response to the frequencies from 0 to 2, the eigenvalues of the normalised Laplacian."""
    frequencies = torch.linspace(0, 2, 41, device=filters.alpha.device)
    basis = chebyshev_polynomials(frequencies - 1, len(filters.rises))
    high_pass, low_pass = filters()
    lines = {"high-pass": (frequencies, basis @ high_pass), "low-pass": (frequencies, basis @ low_pass)}
    alpha, beta = filters.alpha.item(), filters.beta.item()
    note = (
        "At frequency 0 neighbours agree, and at 2 they alternate. The filters start as mirror images. "
        f"Their embeddings have the weights α = {alpha:.2f} (high-pass) and β = {beta:.2f} (low-pass)."
    )
    return panels.scatter("lines", "The two learned filters", lines, note, x_title="Frequency λ", y_title="Response")
