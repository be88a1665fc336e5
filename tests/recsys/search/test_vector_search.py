import numpy as np
import polars as pl
import pytest

from recsys.common.arrays import place_vectors, vector_column, vector_width
from recsys.search import exact as exact_search, neighbours as vector_search
from recsys.settings import Recall
from support import reference


@pytest.mark.parametrize("k", [1, 4, 50])
@pytest.mark.parametrize("size", [12, 333])
def test_search_matches_the_reference(k, size, monkeypatch):
    monkeypatch.setattr(exact_search, "MOST_QUERIES", 3)
    random = np.random.default_rng(k)
    # Small whole numbers give exact scores and many ties.
    queries, vectors = (random.integers(-2, 3, (count, 3)).astype(np.float32) for count in (10, size))
    hidden = random.random((10, size)) < 0.3
    hidden[0] = True
    masked = random.permutation(np.argwhere(hidden))
    pairs = exact_search.best_pairs(queries, vectors, k, tuple(masked.T))
    found = sorted(zip(*pairs, exact_search.products(queries, vectors, pairs), strict=True))
    expected = reference.top_scores(queries, vectors, k, set(map(tuple, masked)))
    assert not any(hidden[query, vector] for query, vector, _ in found)
    for query in range(len(queries)):
        ours, theirs = (
            sorted((-score, vector) for own, vector, score in rows if own == query)
            for rows in (found, expected)
        )
        assert ours[:k] == theirs[:k]


def test_a_catalogue_of_equal_vectors_gives_the_first_k_and_no_more():
    ones = np.ones((5000, 2), np.float32)
    found = exact_search.best_pairs(ones[:2], ones, 3, (np.array([1]), np.array([0])))
    assert np.transpose(found).tolist() == [[0, 0], [0, 1], [0, 2], [1, 1], [1, 2], [1, 3]]


def test_an_item_keeps_k_neighbours_and_ties_go_to_the_lower_id():
    items = pl.DataFrame({"item_code": [2, 3, 4], "vector": [[1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]})
    found = vector_search.nearest_neighbours(items, Recall(neighbours=1))
    assert sorted(found.rows()) == [(2, 3, 0), (3, 2, 0), (4, 2, 0)]


@pytest.mark.parametrize("seed", range(5))
def test_stored_vectors_reach_their_places_from_any_piece(seed, tmp_path):
    random = np.random.default_rng(seed)
    vectors, is_missing = random.random((500, 3), np.float32), random.random(500) < 0.3
    is_missing[:120] = True
    stored = pl.select(vector=pl.when(pl.Series(~is_missing)).then(vector_column("vector", vectors)))
    stored.write_parquet(tmp_path / "vectors.parquet", row_group_size=50)
    table, rows = pl.scan_parquet(tmp_path / "vectors.parquet"), random.integers(500, size=200)
    placed = np.zeros((200, vector_width(table)), np.float32)
    place_vectors(table, rows, placed)
    np.testing.assert_array_equal(placed, np.where(is_missing[rows, None], 0, vectors[rows]))
