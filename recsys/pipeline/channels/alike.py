"""The items most like a request's seeds, by the cosine of their retriever vectors or content vectors."""

from dataclasses import replace

import numpy as np
import polars as pl

from recsys.models import Context, content_vectors, item_vectors
from recsys.models.vocabulary import ITEM_KEYS
from recsys.pipeline.channels.space import Space
from recsys.search import Vectors, weighted_sums
from recsys.warehouse import RecsysError

_NO_VECTORS = Vectors(np.zeros(0, np.int64), np.zeros((0, 1), np.float32))


def by_behaviour(context: Context, channel_index: int) -> pl.DataFrame:
    items = item_vectors(context.session, "model.item_vectors")
    return _around(context, channel_index, context.session.read("batch.seeds"), items)


def by_content(context: Context, channel_index: int) -> pl.DataFrame:
    session = context.session
    seeds = session.query("batch.content_seeds")
    has_vectors = session.is_mounted("model.content_vectors")
    items = content_vectors(context) if has_vectors and len(seeds) else _NO_VECTORS
    readable = seeds.filter(items.positions(seeds["item_key"]) >= 0)
    for item_id in seeds.filter("is_last_hope").join(readable, "request", "anti")["item_id"]:
        lack = "has no text that the model can read" if has_vectors else "has no content vector in this model"
        raise RecsysError(
            f"The item {item_id!r} {lack}. Only one with events in training is alike --by behaviour."
        )
    return _around(context, channel_index, readable, items)


def _around(context: Context, channel_index: int, seeds: pl.DataFrame, items: Vectors) -> pl.DataFrame:
    # An index is fitted to its channel's queries, not to these. Under another name, the search is exact.
    name = f"{items.table} without its index"
    exact = context.session.memo(name, [items.table, *ITEM_KEYS], lambda: replace(items, table=name))
    # The mean, so that a score is a mean cosine.
    shares = seeds.with_columns(weight=(1 / pl.len().over("request")).cast(pl.Float32))
    return Space(weighted_sums(shares, items), exact).recall(context, channel_index)
