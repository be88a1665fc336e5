"""Exact inner-product search in bounded blocks."""

from collections.abc import Callable

import numpy as np

from recsys.arrays import Array, Floats
from recsys.parallel import in_parallel

SCORES_PER_BLOCK = 1_000_000
PAIRS_PER_BLOCK = 1024
# Scores that differ by less than this share may be equal but for rounding.
ROUNDING = 1e-5

Pairs = tuple[Array, Array]
"""Positions of queries, and of the vectors that go with them."""
Search = Callable[[Floats, int, Pairs], Pairs]
"""Given queries, k and the pairs to leave out, gives pairs that hold each query's k best."""


def among(vectors: Floats, rows: Array) -> Search:
    """The exact search of these ascending rows."""
    chosen = vectors if len(rows) == len(vectors) else vectors[rows]
    places = np.full(len(vectors), -1)
    places[rows] = np.arange(len(rows))

    def search(queries: Floats, k: int, masked: Pairs) -> Pairs:
        columns = places[masked[1]]
        found = best_pairs(queries, chosen, k, (masked[0][columns >= 0], columns[columns >= 0]))
        return found[0], rows[found[1]]

    return search


def products(queries: Floats, vectors: Floats, pairs: Pairs) -> Floats:
    """Pair by pair: a matrix product rounds differently with its shape, which would reorder equal items."""
    scores = np.empty(len(pairs[0]), np.float32)
    for start in range(0, len(scores), PAIRS_PER_BLOCK):
        block = slice(start, start + PAIRS_PER_BLOCK)
        scores[block] = np.vecdot(queries.take(pairs[0][block], 0), vectors.take(pairs[1][block], 0))
    return scores


def best_pairs(queries: Floats, vectors: Floats, k: int, masked: Pairs) -> Pairs:
    """Each query's `k` best vectors that are not `masked`, and some or all that tie with the last."""
    block = max(SCORES_PER_BLOCK // max(len(vectors), 1), 1)
    cut = max(len(vectors) - k, 0)
    order = np.argsort(masked[0], kind="stable")
    masked_queries, masked_vectors = masked[0][order], masked[1][order]

    def search(start: int) -> Array:
        scores = queries[start : start + block] @ vectors.T
        in_block = slice(*np.searchsorted(masked_queries, [start, start + block]))
        scores[masked_queries[in_block] - start, masked_vectors[in_block]] = -np.inf
        last = np.maximum(np.partition(scores, cut, axis=1)[:, cut, None], -1e30)
        kept = scores >= last - ROUNDING * np.abs(last)
        places = np.flatnonzero(kept)
        if len(places) > 2 * k * len(scores):
            tied = kept & (scores <= last + ROUNDING * np.abs(last))
            places = np.flatnonzero(kept & ~(tied & (tied.cumsum(axis=1) > k)))
        return places + start * len(vectors)

    places = in_parallel(search, range(0, len(queries) if len(vectors) else 0, block))
    return np.divmod(np.concatenate([np.zeros(0, np.int64), *places]), max(len(vectors), 1))
