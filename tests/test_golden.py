"""Stored runs are served for as long as ENGINE stands, so shared code must not change results without raising it.

When this fails after a change on purpose: raise ENGINE in gssl/training/engine.py, then `python -m scripts.refresh`.
"""

import numpy as np
import pytest

from gssl.methods import registry
from gssl.store.files import read_json
from gssl.training.engine import ENGINE
from scripts import refresh


@pytest.mark.parametrize("method", registry.file_hashes())
def test_results_change_only_with_the_engine_or_the_method(method):
    recorded, now = read_json(refresh.GOLDEN)[method], refresh.golden_output(method)
    assert (recorded["engine"], recorded["code"]) == (ENGINE, now["code"])
    np.testing.assert_allclose(now["values"], recorded["values"], atol=refresh.GOLDEN_TOLERANCE)
