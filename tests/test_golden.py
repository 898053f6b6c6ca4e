"""Compares each method's results with recorded ones, which `python -m scripts.refresh` writes."""

import numpy as np
import pytest

from gssl.methods import registry
from gssl.store.files import read_json
from scripts import refresh


@pytest.mark.parametrize("method", registry.built_in())
def test_results_do_not_change_by_accident(method):
    recorded = read_json(refresh.GOLDEN)[method]
    np.testing.assert_allclose(refresh.golden_output(method), recorded, atol=refresh.GOLDEN_TOLERANCE)
