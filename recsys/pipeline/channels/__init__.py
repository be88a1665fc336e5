"""Recall channels. Each scores (request, item_key) pairs; `work/best_eligible.sql` filters and ranks them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import polars as pl

from recsys.common.registry import Registry, deferred
from recsys.models.content import TABLES as CONTENT_TABLES
from recsys.models.context import Context
from recsys.pipeline.channels import content, cooccurrence, retriever, similarity, taste
from recsys.search.neighbours import Space

Table = Callable[[Context], pl.DataFrame]


@dataclass(frozen=True)
class Channel:
    """By default, the channel `name` is the query `sql/channels/<name>.sql`."""

    scores: Table | None = None
    """Gives the batch's (request, item_key, score) rows, for a channel that searches vectors."""
    reads: Sequence[str] = ()
    """The tables that `scores` reads, so that those of the model among their sources are frozen."""
    fits: Mapping[str, Table] = field(default_factory=dict)
    """The `model` tables that have no script, and what fits them."""
    space: Callable[[Context], Space] | None = None
    """The item vectors that it searches, with queries like its own. A large catalogue gets an index."""
    libraries: Sequence[str] = ()
    """What it needs of the install extras."""
    is_personal: bool = True
    """Whether its scores depend on the user's past items."""
    score_is_count: bool = False
    """The ranker sees the logarithm of such a score."""


def _search(
    space: Callable[[Context], Space], reads: Sequence[str] = (), fits: Mapping[str, Table] | None = None
) -> Channel:
    return Channel(lambda context: space(context).recall(context.session), reads, fits or {}, space)


def _neighbours(table: str, fit: Table | None = None, libraries: Sequence[str] = ()) -> Channel:
    """The channel that recalls the neighbours, in a `model` table, of the latest liked items."""

    def scores(context: Context) -> pl.DataFrame:
        context.session.need(table)
        return context.session.query("work.via_neighbours", neighbours=table)

    return Channel(scores, [table], {table: fit} if fit else {}, libraries=libraries)


def _by_content(space: Callable[[Context], Space]) -> Channel:
    fit = deferred("recsys.training.content:fit")
    fits: dict[str, Table] = {table: partial(fit, table=table) for table in CONTENT_TABLES}
    return _search(space, [*CONTENT_TABLES, "model.content_genres"], fits)


CHANNELS = Registry(
    "channel",
    {
        "retriever": _search(retriever.space),
        "taste": _search(taste.space, ["model.taste_vectors"], {"model.taste_vectors": taste.fit}),
        "similarity": _neighbours("model.neighbours", similarity.fit),
        "cooccurrence_mf": _neighbours("model.cooccurrence_neighbours", cooccurrence.fit, ["implicit"]),
        "set_neighbours": _neighbours("model.set_neighbours"),
        "content_mf": _by_content(content.factor_space),
        "content_neighbours": replace(_by_content(content.recent_space), scores=content.neighbour_scores),
        "genre": Channel(),
        "popular": Channel(is_personal=False, score_is_count=True),
        "trending": Channel(is_personal=False),
        "newest": Channel(is_personal=False),
        "met_together": Channel(score_is_count=True),
        "buy_again": Channel(score_is_count=True),
    },
)
