"""Recall channels. Each scores (request, item_key) pairs; `work/best_eligible.sql` filters and ranks them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from recsys.channels import retriever, similarity, taste
from recsys.context import Context
from recsys.registry import Registry
from recsys.vector_search import Space

Table = Callable[[Context], pl.DataFrame]


@dataclass(frozen=True)
class Channel:
    """By default, the channel `name` is the table that `sql/channels/<name>.sql` defines."""

    scores: Table | None = None
    """Gives the batch's (request, item_key, score) rows, for a channel that searches vectors."""
    reads: Sequence[str] = ()
    """The tables that `scores` reads, so that those of the model among their sources are frozen."""
    fits: Mapping[str, Table] = field(default_factory=dict)
    """The `model` tables that have no script, and what fits them."""
    score_is_count: bool = False
    """The ranker sees the logarithm of such a score."""


def _search(space: Callable[[Context], Space]) -> Table:
    return lambda context: space(context).recall(context.session)


CHANNELS = Registry(
    "channel",
    {
        "retriever": Channel(_search(retriever.space)),
        "taste": Channel(_search(taste.space), ["scope.taste_vectors"], {"model.taste_vectors": taste.fit}),
        "similarity": Channel(fits={"model.neighbours": similarity.fit}),
        "genre": Channel(),
        "popular": Channel(score_is_count=True),
        "trending": Channel(),
        "newest": Channel(),
        "met_together": Channel(score_is_count=True),
        "buy_again": Channel(score_is_count=True),
    },
)
