"""The content factorisation as ranking features: the request's vector x, the item's y, and x . y."""

from collections.abc import Iterator

from recsys.common.arrays import Columns
from recsys.models.context import Context
from recsys.pipeline.channels.content import factor_space


def features(context: Context) -> Iterator[Columns]:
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
