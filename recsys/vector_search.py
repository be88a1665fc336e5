"""Exact inner-product search in bounded blocks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.warehouse.session import Session

SCORES_PER_BLOCK = 2_000_000
PAIRS_PER_BLOCK = 1024
# Scores that differ by less than this share may be equal but for rounding.
ROUNDING = 1e-5


@dataclass(frozen=True)
class Vectors:
    keys: Array
    """Ascending requests or item keys, one for each row of `values`."""
    values: Floats

    def positions(self, keys: pl.Series) -> Array:
        """The row of each key, or -1."""
        wanted = keys.to_numpy()
        rows = np.full(max(self.keys.max(initial=0), wanted.max(initial=0)) + 1, -1)
        rows[self.keys] = np.arange(len(self.keys))
        return np.asarray(rows[wanted])

    def only(self, keys: pl.Series) -> "Vectors":
        kept = np.isin(self.keys, keys.to_numpy())
        return self if kept.all() else Vectors(self.keys[kept], self.values[kept])


def item_vectors(session: Session, table: str) -> Vectors:
    """The vectors of a table of (item_key, vector) in key order, kept for as long as that table."""

    def read() -> Vectors:
        rows = session.read(table)
        return Vectors(rows["item_key"].to_numpy(), matrix(rows["vector"]))

    return session.memo(f"vectors of {table}", [table], read)


@dataclass(frozen=True)
class Space:
    """Requests and items whose inner products are their scores."""

    requests: Vectors
    items: Vectors

    def recall(self, session: Session) -> pl.DataFrame:
        """The best eligible items for each request, as a channel's (request, item_key, score)."""
        items = self.items.only(session.read("work.offered")["item_key"])
        excluded = session.read("work.excluded")
        rows, columns = self.requests.positions(excluded["request"]), items.positions(excluded["item_key"])
        present = (rows >= 0) & (columns >= 0)
        masked = rows[present], columns[present]
        found = top_scores(self.requests.values, items.values, session.parameter("quota"), masked)
        # A matrix product rounds differently with the batch's shape, which would reorder equal items.
        return self.score(
            found.select(request=self.requests.keys[found["query"]], item_key=items.keys[found["vector"]])
        )

    def score(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The rows of `pairs` whose request and item_key both have a vector, with their `score`."""
        rows, columns = self.requests.positions(pairs["request"]), self.items.positions(pairs["item_key"])
        present = (rows >= 0) & (columns >= 0)
        rows, columns = rows[present], columns[present]
        scores = np.empty(len(rows), np.float32)
        for start in range(0, len(scores), PAIRS_PER_BLOCK):
            block = slice(start, start + PAIRS_PER_BLOCK)
            scores[block] = np.vecdot(self.requests.values[rows[block]], self.items.values[columns[block]])
        return pairs.filter(present).with_columns(score=scores)


def top_scores(queries: Floats, vectors: Floats, k: int, masked: tuple[Array, Array]) -> pl.DataFrame:
    """Each query's `k` best vectors, and any that tie with the last, as rows of (query, vector, score).

    `masked` holds the (query, vector) positions to leave out.
    """
    found = [pl.DataFrame(schema={"query": pl.Int64, "vector": pl.Int64, "score": pl.Float32})]
    block = max(SCORES_PER_BLOCK // max(len(vectors), 1), 1)
    cut = max(len(vectors) - k, 0)
    order = np.argsort(masked[0], kind="stable")
    masked_queries, masked_vectors = masked[0][order], masked[1][order]
    for start in range(0, len(queries) if len(vectors) else 0, block):
        scores = queries[start : start + block] @ vectors.T
        in_block = slice(*np.searchsorted(masked_queries, [start, start + block]))
        scores[masked_queries[in_block] - start, masked_vectors[in_block]] = -np.inf
        last = np.partition(scores, cut, axis=1)[:, cut]
        floors = np.maximum(last - ROUNDING * np.abs(last), np.finfo(np.float32).min)
        rows, columns = np.divmod(np.flatnonzero(scores >= floors[:, None]), len(vectors))
        found.append(pl.DataFrame({"query": rows + start, "vector": columns, "score": scores[rows, columns]}))
    return pl.concat(found)


def nearest_neighbours(items: pl.DataFrame, k: int) -> pl.DataFrame:
    """Each item's `k` nearest others by unit `vector`, as rows of (item_code, neighbour_code, score)."""
    codes, vectors = items["item_code"].to_numpy(), matrix(items["vector"])
    itself = np.arange(len(codes))
    found = top_scores(vectors, vectors, k, (itself, itself))
    # Rows come in code order within an item, so the ordinal rank breaks a tie by id.
    found = found.filter(pl.col("score").rank("ordinal", descending=True).over("query") <= k)
    return found.select(item_code=codes[found["query"]], neighbour_code=codes[found["vector"]], score="score")
