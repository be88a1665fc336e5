import numpy as np
import polars as pl
import pytest

from recsys import vector_search
from support import reference


@pytest.mark.parametrize("k", [1, 4, 50])
@pytest.mark.parametrize("scores_per_block", [1, 40, 10_000])
def test_search_matches_the_reference(k, scores_per_block, monkeypatch):
    monkeypatch.setattr(vector_search, "SCORES_PER_BLOCK", scores_per_block)
    random = np.random.default_rng(k)
    # Small whole numbers give exact scores and many ties.
    queries, vectors = (random.integers(-2, 3, (count, 3)).astype(np.float32) for count in (10, 12))
    hidden = random.random((10, 12)) < 0.3
    hidden[0] = True
    masked = random.permutation(np.argwhere(hidden))
    found = vector_search.top_scores(queries, vectors, k, tuple(masked.T))
    assert sorted(found.rows()) == reference.top_scores(queries, vectors, k, set(map(tuple, masked)))


def test_an_item_keeps_k_neighbours_and_ties_go_to_the_lower_id():
    items = pl.DataFrame({"item_code": [2, 3, 4], "vector": [[1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]})
    found = vector_search.nearest_neighbours(items, 1)
    assert sorted(found.rows()) == [(2, 3, 0), (3, 2, 0), (4, 2, 0)]
