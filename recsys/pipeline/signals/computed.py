"""The signals that need Python beside SQL, because they read vectors or have a column for each channel."""

from collections.abc import Iterator

import numpy as np

from recsys.common.arrays import Array, Columns, Floats
from recsys.models import Context
from recsys.pipeline.channels import CHANNELS, retriever, taste
from recsys.pipeline.channels.content import factor_space, recent_space
from recsys.pipeline.channels.space import Space


def channels(context: Context) -> Iterator[Columns]:
    """What each channel said of a candidate."""
    names = context.settings.recall.channels
    are_counts = [CHANNELS[name].score_is_count for name in names]
    rows = context.session.arrays("signals.channels", score_is_count=are_counts)
    for index, name in enumerate(names):
        own = np.flatnonzero(rows["channel_index"] == index)
        yield {
            "candidate": rows["candidate"][own],
            f"{name}_present": np.ones(len(own), np.float32),
            f"{name}_score": rows["score"][own],
            f"{name}_reciprocal_rank": rows["reciprocal_rank"][own],
        }


def factors(context: Context) -> Iterator[Columns]:
    """The content factorisation: the request's vector x, the item's y, and x . y."""
    space = factor_space(context)
    candidates = context.session.read("batch.candidates").select("candidate", "request", "item_key")
    for name, vectors, key in (("mf_user", space.requests, "request"), ("mf_item", space.items, "item_key")):
        rows = vectors.positions(candidates[key])
        columns = {
            f"{name}_{index}": values for index, values in enumerate(vectors.values[rows[rows >= 0]].T)
        }
        yield {"candidate": candidates["candidate"].to_numpy()[rows >= 0]} | columns
    scored = space.score(candidates)
    yield {"candidate": scored["candidate"].to_numpy(), "mf_product": scored["score"].to_numpy()}


def retriever_deficit(context: Context) -> Iterator[Columns]:
    """How far a score is below the request's best. The channel itself scores only its own proposals."""
    candidates, scores, best = _scored(context, retriever.space(context))
    yield {
        "candidate": candidates,
        "retriever_knows": np.ones(len(scores)),
        "retriever_deficit": best - scores,
    }


def taste_share(context: Context) -> Iterator[Columns]:
    """A score as a share of the request's best, if that is positive."""
    candidates, scores, best = _scored(context, taste.space(context))
    shares = scores / np.ma.masked_less_equal(best, 0)
    yield {"candidate": candidates, "log_taste_share": np.ma.log(1 + 20 * shares.clip(0, 2))}


def content_similarity(context: Context) -> Iterator[Columns]:
    rows = recent_space(context).score(
        context.session.read("batch.candidates")[["candidate", "request", "item_key"]]
    )
    yield {"candidate": rows["candidate"].to_numpy(), "content_similarity": 1 + rows["score"].to_numpy()}


def _scored(context: Context, space: Space) -> tuple[Array, Floats, Floats]:
    """The candidates that have a vector, their scores, and the best score in the head of each one's list."""
    rows = space.score(context.session.read("batch.candidates")[["candidate", "request", "rank", "item_key"]])
    places, scores = space.requests.positions(rows["request"]), rows["score"].to_numpy()
    best, in_head = (
        np.full(len(space.requests.keys), -np.inf, np.float32),
        rows["rank"].is_not_null().to_numpy(),
    )
    np.maximum.at(best, places[in_head], scores[in_head])
    return rows["candidate"].to_numpy(), scores, np.ma.masked_invalid(best[places])
