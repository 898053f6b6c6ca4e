"""Tests added embeddings whose arrays hold more than their dimensions."""

import numpy as np
import pytest

import gssl
from gssl.importing.embeddings import read_embedding


@pytest.mark.parametrize("place", [0, 3])
def test_an_array_with_a_column_of_ids_is_joined_by_them(tmp_path, place):
    graph, random = gssl.load("karate"), np.random.default_rng(0)
    rows = random.random((34, 3), np.float32)
    shuffled = random.permutation(np.insert(rows, place, np.arange(34), axis=1))
    np.save(tmp_path / "rows.npy", shuffled)
    for source in (shuffled, tmp_path / "rows.npy"):
        np.testing.assert_array_equal(read_embedding(source, graph), rows)
