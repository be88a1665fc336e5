"""Recall channels. Each scores (request, item_key) pairs; `work/best_eligible.sql` filters and ranks them."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from recsys.channels import retriever, similarity, taste
from recsys.context import Context
from recsys.registry import Registry
from recsys.vector_search import Space


@dataclass(frozen=True)
class Channel:
    """By default, the channel `name` is the relation that `sql/channels/<name>.sql` defines."""

    scores: Callable[[Context], pl.DataFrame] | None = None
    """Gives the batch's (request, item_key, score) rows, for a channel that searches vectors."""
    fit: Callable[[Context], None] | None = None
    """Supplies the `model` tables that have no script."""
    score_is_count: bool = False
    """The ranker sees the logarithm of such a score."""


def _search(space: Callable[[Context], Space]) -> Callable[[Context], pl.DataFrame]:
    return lambda context: space(context).recall(context.session)


CHANNELS = Registry(
    "channel",
    {
        "retriever": Channel(scores=_search(retriever.space)),
        "taste": Channel(scores=_search(taste.space), fit=taste.fit),
        "similarity": Channel(fit=similarity.fit),
        "genre": Channel(),
        "popular": Channel(score_is_count=True),
        "trending": Channel(),
        "newest": Channel(),
        "next_item": Channel(score_is_count=True),
        "met_together": Channel(score_is_count=True),
        "buy_again": Channel(score_is_count=True),
    },
)
