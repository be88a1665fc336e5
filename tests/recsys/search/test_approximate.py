"""The index finds nearly what an exact search does, and scores far fewer vectors."""

import faiss
import numpy as np
import polars as pl
import pytest

from recsys.common.arrays import unit_rows, vector_column
from recsys.search import approximate as vector_index, exact as exact_search
from recsys.search.approximate import Index
from recsys.search.neighbours import nearest_neighbours
from recsys.settings import Recall


def clustered(random, count, spread):
    centres = np.random.default_rng(0).standard_normal((40, 16))
    directions = unit_rows(
        centres[random.integers(40, size=count)] + 0.7 * random.standard_normal((count, 16))
    )
    return (directions * random.lognormal(0, spread, (count, 1))).astype(np.float32)


def best(search, queries, vectors, k, masked):
    pairs = search(queries, k, masked)
    found = pl.DataFrame([*pairs, exact_search.products(queries, vectors, pairs)], ["query", "row", "score"])
    return found.sort("score", descending=True).group_by("query").head(k)


@pytest.mark.parametrize("spread", [0, 0.5], ids=["unit", "any length"])
@pytest.mark.parametrize("share", [1, 0.3])
def test_the_index_keeps_the_best_and_honours_masks_and_filters(spread, share, monkeypatch):
    monkeypatch.setattr(vector_index, "MOST_MASKED", 500)
    random = np.random.default_rng(1)
    vectors, checked, queries = (clustered(random, count, spread) for count in (20_000, 200, 100))
    index = Index.fit(vectors, checked)
    assert index.probes < len(index.centres) / 2
    offered = np.flatnonzero(random.random(len(vectors)) < share)
    # Each query has seen its best 30, and the first has seen its best 5,000.
    order = np.argsort(-queries @ vectors.T, axis=1)
    masked = np.transpose([(q, row) for q, own in enumerate(order) for row in own[: 30 if q else 5000]])
    exact, found = (
        best(search, queries, vectors, 100, tuple(masked))
        for search in (exact_search.among(vectors, offered), index.among(offered))
    )
    assert len(found.unique(["query", "row"])) == 100 * len(queries)
    assert set(found["row"]) <= set(offered)
    assert not set(found.select("query", "row").rows()) & set(map(tuple, masked.T))
    assert len(found.join(exact, ["query", "row"])) >= 0.95 * len(exact)


def test_neighbours_from_an_index_are_nearly_the_exact_ones():
    vectors = vector_column("vector", clustered(np.random.default_rng(2), 5000, 0))
    items = pl.DataFrame({"item_code": np.arange(5000), "vector": vectors})
    exact, found = (nearest_neighbours(items, Recall(approximate_from=least)) for least in (10_000, 1000))
    assert len(found) == len(exact)
    assert 0.95 * len(exact) <= len(found.join(exact, ["item_code", "neighbour_code"])) < len(exact)


@pytest.mark.parametrize("spread", [0, 0.5], ids=["unit", "any length"])
def test_the_index_scores_only_a_part_of_the_vectors(spread, monkeypatch):
    random = np.random.default_rng(1)
    vectors, checked, queries = (clustered(random, count, spread) for count in (20_000, 200, 50))
    index, rows = Index.fit(vectors, checked), np.arange(len(vectors))
    scored_exactly, best_pairs = [], exact_search.best_pairs

    def counting(queries, vectors, *rest):
        scored_exactly.append(len(queries) * len(vectors))
        return best_pairs(queries, vectors, *rest)

    monkeypatch.setattr(exact_search, "best_pairs", counting)
    faiss.cvar.indexIVF_stats.reset()
    index.among(rows)(queries, 100, (rows[:0], rows[:0]))
    scored_in_cells = faiss.cvar.indexIVF_stats.ndis
    assert scored_in_cells >= 100 * len(queries)
    assert scored_in_cells + sum(scored_exactly) < 0.25 * len(queries) * len(vectors)


def test_a_query_copies_few_cells_and_finds_the_same_whatever_came_before():
    random = np.random.default_rng(3)
    vectors, checked, queries = (clustered(random, count, 0) for count in (20_000, 200, 30))
    used, rows = Index.fit(vectors, checked), np.arange(len(vectors))
    used.among(rows)(checked, 100, (rows[:0], rows[:0]))
    for query in queries[:, None]:
        fresh = Index(vectors, used.centres, used.cells, used.probes)
        alone, later = (index.among(rows)(query, 100, (rows[:0], rows[:0]))[1] for index in (fresh, used))
        assert sorted(alone) == sorted(later)
        assert 100 <= fresh._file.ntotal < len(vectors) / 2
