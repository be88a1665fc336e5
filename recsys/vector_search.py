"""Exact inner-product search in bounded blocks."""

import numpy as np
import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.context import Context

SCORES_PER_BLOCK = 2_000_000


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
        floors = np.maximum(np.partition(scores, cut, axis=1)[:, cut], np.finfo(np.float32).min)
        rows, columns = np.divmod(np.flatnonzero(scores >= floors[:, None]), len(vectors))
        found.append(pl.DataFrame({"query": rows + start, "vector": columns, "score": scores[rows, columns]}))
    return pl.concat(found)


def recall_by_vector(
    context: Context, requests: Array, queries: Floats, item_keys: Array, vectors: Floats
) -> pl.DataFrame:
    """The best eligible items for each request's vector, as a channel's (request, item_key, score).

    `requests` and `item_keys` are ascending, and name the rows of `queries` and `vectors`.
    """
    session = context.session
    offered = np.isin(item_keys, session.read("work.offered")["item_key"].to_numpy())
    if not offered.all():
        item_keys, vectors = item_keys[offered], vectors[offered]
    excluded = session.read("work.excluded")
    rows = _positions(requests, excluded["request"].to_numpy())
    columns = _positions(item_keys, excluded["item_key"].to_numpy())
    present = (rows >= 0) & (columns >= 0)
    k = session.parameter("largest_quota")
    found = top_scores(queries, vectors, k, (rows[present], columns[present]))
    return found.select(request=requests[found["query"]], item_key=item_keys[found["vector"]], score="score")


def nearest_neighbours(item_vectors: pl.DataFrame, k: int) -> pl.DataFrame:
    """Each item's `k` nearest others by unit `vector`, as rows of (item_code, neighbour_code, score)."""
    codes, vectors = item_vectors["item_code"].to_numpy(), matrix(item_vectors["vector"])
    itself = np.arange(len(codes))
    found = top_scores(vectors, vectors, k, (itself, itself))
    # Rows come in code order within an item, so the ordinal rank breaks a tie by id.
    found = found.filter(pl.col("score").rank("ordinal", descending=True).over("query") <= k)
    return found.select(item_code=codes[found["query"]], neighbour_code=codes[found["vector"]], score="score")


def _positions(ascending: Array, values: Array) -> Array:
    """Where each value stands in `ascending`, or -1."""
    lookup = np.full(max(ascending.max(initial=0), values.max(initial=0)) + 1, -1)
    lookup[ascending] = np.arange(len(ascending))
    return lookup[values]
