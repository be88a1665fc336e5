"""Recall by item content: the closed-form matrix factorisation, and its control, the nearest items."""

from itertools import islice

import numpy as np
import polars as pl

from recsys.common.arrays import Floats, matrix, unit_rows
from recsys.models import Context, content_vectors
from recsys.pipeline.channels.space import Space
from recsys.search import Vectors
from recsys.search.profiles import gathered, histories, weighted_sums
from recsys.settings import Content

REQUESTS_PER_SOLVE = 256


def user_vectors(profile: pl.DataFrame, items: Vectors, gram: Floats, settings: Content) -> Vectors:
    """x = (Y'CY + lambda I)^-1 Y'Cp, where (p, C) is (1, 1 + alpha) on a request's items, else (0, 1).

    With Y'Y as `gram`, Y'CY = Y'Y + alpha Yu'Yu needs only the request's own rows Yu (Hu, Koren and Volinsky,
    2008).
    """
    shared = gram + settings.regularisation * np.eye(len(gram))
    solved: dict[int, Floats] = {}
    pending = histories(profile, items)
    while block := list(islice(pending, REQUESTS_PER_SOLVE)):
        left = shared + settings.alpha * np.array([own.T @ own for _, _, own in block])
        right = (1 + settings.alpha) * np.array([own.sum(axis=0) for _, _, own in block])
        vectors = np.linalg.solve(left, right[:, :, None])[:, :, 0]
        solved.update(zip((request for request, _, _ in block), vectors, strict=True))
    return gathered(solved, items)


def factor_space(context: Context) -> Space:
    session, items = context.session, content_vectors(context)

    def gram() -> Floats:
        # Of the items known in training, so that adding one changes no other's score.
        trained = matrix(session.read("model.content_vectors")["vector"].drop_nulls())
        return np.asarray(trained.T @ trained)

    def solve() -> Vectors:
        liked = session.read("batch.seen").filter("liked")
        frozen = session.memo("content gram", ["model.content_vectors"], gram)
        return user_vectors(liked, items, frozen, context.settings.content)

    return Space(session.memo("content factors", ["batch.seen", "model.content_vectors"], solve), items)


def neighbours(context: Context, channel_index: int) -> pl.DataFrame:
    """One search from each of the latest liked items."""
    items, latest = content_vectors(context), context.session.read("batch.latest_liked")
    requests, rows, recencies = (
        latest["request"].to_numpy(),
        items.positions(latest["item_key"]),
        latest["recency"].to_numpy(),
    )
    seeds = ((recencies == recency + 1) & (rows >= 0) for recency in range(context.settings.recall.seeds))
    spaces = (Space(Vectors(requests[seed], items.values[rows[seed]]), items) for seed in seeds)
    # The liked items themselves are found first, if they may be offered again, and are dropped later.
    spare = context.settings.history_size
    return pl.concat(space.recall(context, channel_index, spare) for space in spaces)


def recent_space(context: Context) -> Space:
    """A request is the mean content of its latest liked items, the last counting most."""
    items = content_vectors(context)
    latest = context.session.read("batch.latest_liked").with_columns(weight=1 / pl.col("recency"))
    sums = weighted_sums(latest, items)
    return Space(Vectors(sums.keys, unit_rows(sums.values)), items)
