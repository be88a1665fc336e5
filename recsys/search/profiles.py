"""Request vectors made from the vectors of the items in each request's history."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.common import Floats
from recsys.search.vectors import Vectors


def histories(profile: pl.DataFrame, items: Vectors) -> Iterator[tuple[int, Floats, Floats]]:
    """Each request of (request, item_key, weight) rows that has items with vectors, with their weights."""
    requests, places = profile["request"].to_numpy(), items.positions(profile["item_key"])
    # A fixed order keeps the sums the same to the last bit.
    order = np.argsort((requests.astype(np.int64) << 32) + places)
    order = order[places[order] >= 0]
    requests, places, weights = requests[order], places[order], profile["weight"].to_numpy()[order]
    starts = np.flatnonzero(np.diff(requests, prepend=-1))
    for start, end in zip(starts, [*starts[1:], len(requests)], strict=False):
        yield requests[start], weights[start:end], items.values[places[start:end]]


def weighted_sums(profile: pl.DataFrame, items: Vectors) -> Vectors:
    return gathered({request: weights @ own for request, weights, own in histories(profile, items)}, items)


def gathered(by_request: dict[int, Floats], items: Vectors) -> Vectors:
    values = np.array(list(by_request.values()), np.float32).reshape(len(by_request), items.values.shape[1])
    return Vectors(np.array(list(by_request), np.int32), values)
