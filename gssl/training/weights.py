"""These functions take a trained method's weights as arrays, and embed another graph with them."""

from dataclasses import replace
from typing import get_args

import numpy as np

from gssl.errors import GsslError
from gssl.methods.contract import BaseMethod, is_network, on_host
from gssl.methods.given import COLUMN_MOMENTS, FittedScaling, Given
from gssl.settings import Value
from gssl.store.files import Matrix
from gssl.training.building import built, evaluation_mode

FITTED = "fitted/"  # begins the names of the arrays from `Given.fit`


def weights_of(method: BaseMethod) -> dict[str, np.ndarray]:
    """Returns a method's fitted preprocessing and, if it is a network, its `state_dict`."""
    fitted = {FITTED + name: np.asarray(value) for name, value in method.given.fitted.items()}
    if not is_network(method):
        return fitted
    from gssl.training.state_dicts import state_as_arrays

    return state_as_arrays(method) | fitted


def embed_with(
    weights: dict[str, np.ndarray],
    method_class: type[BaseMethod],
    settings: dict[str, Value],
    given: Given,
    seed: int,
    device: str,
) -> Matrix:
    """Builds a method on the given graph, loads stored weights into it, and returns its embedding."""
    fitted = {name.removeprefix(FITTED): value for name, value in weights.items() if name.startswith(FITTED)}
    if settings.get("scaling") in get_args(FittedScaling) and COLUMN_MOMENTS not in fitted:
        raise GsslError("Its feature scaling was not stored. The method must get its features from `scaled_features`.")
    # With the run's seed, random tensors outside the `state_dict` are drawn as in training.
    with built(method_class, settings, replace(given, fitted=fitted), seed, device) as method:
        if is_network(method):
            from gssl.training.state_dicts import load_arrays

            load_arrays(method, weights)
        with evaluation_mode(method):
            return on_host(method.embed())
