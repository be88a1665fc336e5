"""Exact inner-product search, a block of queries at a time, so that its memory stays bounded."""

from collections.abc import Callable

import numpy as np

from recsys.common import in_parallel
from recsys.common.arrays import Array, Floats, rows_of

SCORES_PER_BLOCK = 4_000_000
LEAST_QUERIES, MOST_QUERIES = 16, 128
GROUPS_PER_RESULT, MOST_IN_GROUP = 8, 32
PAIRS_PER_BLOCK = 1024
# Scores that differ by less than this share may be equal but for rounding.
ROUNDING = 1e-5

Pairs = tuple[Array, Array]
"""Positions of queries, and of the vectors that go with them."""
Search = Callable[[Floats, int, Pairs], Pairs]
"""Given queries, k and the pairs to leave out, gives pairs that hold each query's k best."""


def among(vectors: Floats, rows: Array) -> Search:
    """A search that scores all of these rows. Among equal scores, it prefers those listed first."""
    chosen = rows_of(vectors, rows)
    places = np.full(len(vectors), -1)
    places[rows] = np.arange(len(rows))

    def search(queries: Floats, k: int, masked: Pairs) -> Pairs:
        columns = places[masked[1]]
        found = best_pairs(queries, chosen, k, (masked[0][columns >= 0], columns[columns >= 0]))
        return found[0], rows[found[1]]

    return search


def products(queries: Floats, vectors: Floats, pairs: Pairs) -> Floats:
    """Score each pair alone. A matrix product rounds by its shape, so scores would depend on the batch."""
    scores = np.empty(len(pairs[0]), np.float32)
    for start in range(0, len(scores), PAIRS_PER_BLOCK):
        block = slice(start, start + PAIRS_PER_BLOCK)
        scores[block] = np.vecdot(queries.take(pairs[0][block], 0), vectors.take(pairs[1][block], 0))
    return scores


def best_pairs(queries: Floats, vectors: Floats, k: int, masked: Pairs) -> Pairs:
    """Each query's `k` best unmasked vectors, and a few more. At most `k` that tie for last are kept."""
    size = len(vectors)
    block = min(max(SCORES_PER_BLOCK // max(size, 1), LEAST_QUERIES), MOST_QUERIES)
    # To avoid sorting all scores, they are dealt into groups. At least k scores reach the k-th highest of the
    # groups' maxima, so only the groups and scores that reach it need a closer look.
    depth = min(max(size // (GROUPS_PER_RESULT * k), 1), MOST_IN_GROUP)
    groups = -(-size // depth)
    cut = max(groups - k, 0)
    order = np.argsort(masked[0], kind="stable")
    masked_queries, masked_vectors = masked[0][order], masked[1][order]

    def search(start: int) -> Array:
        own = queries[start : start + block]
        scores = np.empty((len(own), depth * groups), np.float32)
        np.matmul(own, vectors.T, out=scores[:, :size])
        scores[:, size:] = -np.inf
        in_block = slice(*np.searchsorted(masked_queries, [start, start + block]))
        scores[masked_queries[in_block] - start, masked_vectors[in_block]] = -np.inf
        maxima = scores.reshape(len(own), depth, groups).max(axis=1)
        last = np.maximum(np.partition(maxima, cut, axis=1)[:, cut], -1e30)
        floors, ceilings = last - ROUNDING * np.abs(last), last + ROUNDING * np.abs(last)
        rows, columns = np.divmod(np.flatnonzero(maxima >= floors[:, None]), groups)
        places = (rows * scores.shape[1] + columns)[:, None] + groups * np.arange(depth)
        places = np.sort(places[scores.take(places) >= floors[rows, None]])
        rows, columns = np.divmod(places, scores.shape[1])
        is_tied = scores.take(places) <= ceilings[rows]
        tied_rows = rows[is_tied]
        is_tied[is_tied] = np.arange(len(tied_rows)) - tied_rows.searchsorted(tied_rows) >= k
        return np.asarray(((rows + start) * size + columns)[~is_tied])

    places = in_parallel(search, range(0, len(queries) if size else 0, block))
    return np.divmod(np.concatenate([np.zeros(0, np.int64), *places]), max(size, 1))
