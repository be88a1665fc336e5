"""The retriever's score for every candidate, whichever channel proposed it."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.channels.retriever import item_vectors
from recsys.context import Context
from recsys.retrievers import request_vectors

ROWS_PER_BLOCK = 4096


def features(context: Context) -> Iterator[pl.DataFrame]:
    requests, queries = request_vectors(context)
    item_keys, vectors = item_vectors(context)
    candidates = context.session.read("work.candidates")
    candidates = candidates.filter(
        pl.col("item_code") > 1, pl.col("request").is_in(pl.Series(requests).implode())
    )
    rows = np.searchsorted(requests, candidates["request"])
    columns = np.searchsorted(item_keys, candidates["item_key"])
    scores = np.empty(len(candidates), np.float32)
    for start in range(0, len(scores), ROWS_PER_BLOCK):
        block = slice(start, start + ROWS_PER_BLOCK)
        scores[block] = np.vecdot(queries[rows[block]], vectors[columns[block]])
    context.session.put(
        "work.retriever_scores", candidates.select("candidate", "request", "rank", score=scores)
    )
    yield context.session.query("signals.retriever")
