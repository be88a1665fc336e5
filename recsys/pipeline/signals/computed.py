"""The signals that need Python beside SQL, because they read vectors or have a column for each channel."""

from collections.abc import Callable, Iterator

import numpy as np

from recsys.common.arrays import Columns
from recsys.models import Context
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.channels.content import factor_space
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


def scored_in(space: Callable[[Context], Space], script: str) -> Callable[[Context], Iterator[Columns]]:
    """The signal that a script makes of `batch.vector_scores`, the candidates' inner products in a space."""

    def features(context: Context) -> Iterator[Columns]:
        candidates = context.session.read("batch.candidates")[["candidate", "request", "rank", "item_key"]]
        context.session.put("batch.vector_scores", space(context).score(candidates))
        yield context.session.arrays(script)

    return features
