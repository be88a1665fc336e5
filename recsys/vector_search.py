"""Inner-product search over the items that a batch may be shown."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.parallel import in_parallel
from recsys.warehouse.session import Session

SCORES_PER_BLOCK = 1_000_000
PAIRS_PER_BLOCK = 1024
# Scores that differ by less than this share may be equal but for rounding.
ROUNDING = 1e-5

Pairs = tuple[Array, Array]
"""Positions of queries, and of the vectors that go with them."""


@dataclass(frozen=True)
class Vectors:
    keys: Array
    """Ascending requests or item keys, one for each row of `values`."""
    values: Floats
    table: str = ""
    """The scratch table that item vectors were read from."""

    def positions(self, keys: pl.Series | Array) -> Array:
        """The row of each key, or -1."""
        return np.asarray(self._rows.take(np.asarray(keys), mode="clip"))

    def only(self, keys: pl.Series) -> "Vectors":
        kept = np.isin(self.keys, keys.to_numpy())
        return self if kept.all() else Vectors(self.keys[kept], self.values[kept])

    @cached_property
    def _rows(self) -> Array:
        rows = np.full(self.keys.max(initial=0) + 2, -1)
        rows[self.keys] = np.arange(len(self.keys))
        return rows


def item_vectors(session: Session, table: str) -> Vectors:
    """The vectors of a table of (item_key, vector) in key order, kept for as long as that table."""

    def read() -> Vectors:
        rows = session.read(table)
        return Vectors(rows["item_key"].to_numpy(), matrix(rows["vector"]), table)

    return session.memo(f"vectors of {table}", [table], read)


@dataclass(frozen=True)
class Space:
    """Requests and items whose inner products are their scores."""

    requests: Vectors
    items: Vectors

    def recall(self, session: Session) -> pl.DataFrame:
        """The best eligible items for each request, as a channel's (request, item_key, score)."""
        table = self.items.table
        items = session.memo(
            f"offered of {table}",
            ["work.offered", table],
            lambda: self.items.only(session.read("work.offered")["item_key"]),
        )
        offered = Space(self.requests, items)
        excluded = offered._positions(session.read("work.excluded"))[1]
        found = best_pairs(self.requests.values, items.values, session.parameter("quota"), excluded)
        return pl.DataFrame(
            {
                "request": self.requests.keys[found[0]],
                "item_key": items.keys[found[1]],
                "score": products(self.requests.values, items.values, found),
            }
        )

    def score(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The rows of `pairs` whose request and item_key both have a vector, with their `score`."""
        present, positions = self._positions(pairs)
        scores = pl.Series("score", products(self.requests.values, self.items.values, positions))
        return (pairs if present.all() else pairs.filter(present)).hstack([scores])

    def _positions(self, pairs: pl.DataFrame) -> tuple[Array, Pairs]:
        rows, columns = self.requests.positions(pairs["request"]), self.items.positions(pairs["item_key"])
        present = (rows >= 0) & (columns >= 0)
        return present, (rows[present], columns[present])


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


def nearest_neighbours(items: pl.DataFrame, k: int) -> pl.DataFrame:
    """Each item's `k` nearest others by unit `vector`, as rows of (item_code, neighbour_code, score)."""
    codes, vectors = items["item_code"].to_numpy(), matrix(items["vector"])
    itself = np.arange(len(codes))
    found = best_pairs(vectors, vectors, k, (itself, itself))
    pairs = {"item_code": codes[found[0]], "neighbour_code": codes[found[1]]}
    # Rows come in code order within an item, so the ordinal rank breaks a tie by id.
    return pl.DataFrame(pairs | {"score": products(vectors, vectors, found)}).filter(
        pl.col("score").rank("ordinal", descending=True).over("item_code") <= k
    )
