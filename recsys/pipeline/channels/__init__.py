"""Recall channels. Each scores (request, item_key) pairs, and `batch.recall` keeps the best eligible ones.

Every file of sql/channels is a channel. It needs an entry here only to differ from the defaults.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from recsys.common import Registry, deferred
from recsys.models import Context
from recsys.models.content import TABLES as CONTENT_TABLES
from recsys.pipeline.channels import alike, content, retriever, taste
from recsys.pipeline.channels.space import Space
from recsys.warehouse import in_folder

Fit = Callable[[Context], pl.DataFrame]


@dataclass(frozen=True)
class Channel:
    search: Callable[[Context, int], pl.DataFrame] | None = None
    """Given the channel's index, searches vectors for the batch's rows of `batch.matches`."""
    space: Callable[[Context], Space] | None = None
    """The item vectors that it searches, with queries like its own. A large catalogue gets an index."""
    fits: Mapping[str, Fit] = field(default_factory=dict)
    """The `model` tables of this channel that Python fits, and what fits them."""
    libraries: Sequence[str] = ()
    """What it needs of the install extras."""
    is_personal: bool = True
    """Whether its scores depend on the user's past items."""
    score_is_count: bool = False
    """The ranker sees the logarithm of such a score."""
    is_for_requests: bool = False
    """Whether it works from a request's rules, so that no model can be trained with it."""


def _searching(space: Callable[[Context], Space], fits: Mapping[str, Fit] | None = None) -> Channel:
    return Channel(lambda context, index: space(context).recall(context, index), space, fits or {})


def _fitted(table: str) -> dict[str, Fit]:
    return {f"model.{table}": deferred(f"recsys.training.channels:{table}")}


_CONTENT = {table: partial(deferred("recsys.training.content:fit"), table=table) for table in CONTENT_TABLES}

CHANNELS = Registry(
    "channel",
    dict.fromkeys(in_folder("channels"), Channel())
    | {
        "retriever": _searching(retriever.space),
        "new_items": _searching(retriever.newcomers),
        "taste": _searching(taste.space, _fitted("taste_vectors")),
        "similarity": Channel(fits=_fitted("neighbours")),
        "cooccurrence_mf": Channel(fits=_fitted("cooccurrence_neighbours"), libraries=["implicit"]),
        "content_mf": _searching(content.factor_space, _CONTENT),
        "content_neighbours": replace(_searching(content.recent_space, _CONTENT), search=content.neighbours),
        "alike_by_behaviour": Channel(alike.by_behaviour, is_for_requests=True),
        "alike_by_content": Channel(alike.by_content, is_for_requests=True),
        "bought_together": Channel(is_for_requests=True),
        "likely": Channel(retriever.chances, is_for_requests=True),
        "favoured": Channel(retriever.favoured, is_for_requests=True),
        **dict.fromkeys(
            ("given", "pinned", "most_bought", "rising"), Channel(is_personal=False, is_for_requests=True)
        ),
        "popular": Channel(is_personal=False, score_is_count=True),
        "trending": Channel(is_personal=False),
        "newest": Channel(is_personal=False),
        "met_together": Channel(score_is_count=True),
        "buy_again": Channel(score_is_count=True),
        "recently_viewed": Channel(score_is_count=True),
        "best_sellers": Channel(is_personal=False, score_is_count=True),
    },
)
