"""The content factorisation as ranking features: the request's vector x, the item's y, and x . y."""

from collections.abc import Iterator

import polars as pl

from recsys.channels.content import factor_space
from recsys.context import Context


def features(context: Context) -> Iterator[pl.DataFrame]:
    space = factor_space(context)
    candidates = context.session.read("work.candidates").select("candidate", "request", "item_key")
    for name, vectors, key in (("mf_user", space.requests, "request"), ("mf_item", space.items, "item_key")):
        rows = vectors.positions(candidates[key])
        names = [f"{name}_{index}" for index in range(vectors.values.shape[1])]
        values = pl.DataFrame(vectors.values[rows[rows >= 0]], names, orient="row")
        yield candidates.select("candidate").filter(rows >= 0).hstack(values)
    yield space.score(candidates).select("candidate", mf_product="score")
