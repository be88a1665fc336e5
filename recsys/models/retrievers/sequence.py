"""Inputs of the sequence retriever."""

import numpy as np

from recsys.common.arrays import Array, Ints
from recsys.models.context import Context
from recsys.search import Vectors

BUCKETS = 40


def bucket(logarithms: Array) -> Ints:
    """Logarithms of seconds or of counts, in steps of a half."""
    return np.minimum(np.ceil(2 * logarithms.astype(np.float32)), BUCKETS - 1).astype(np.int32)


def inputs(context: Context, items: Vectors) -> tuple[Array, dict[str, Array]]:
    """`vectors`, `reactions` and `gaps` have [n, context] events, left-padded. The others are [n, 1]."""
    visits = context.session.read("batch.visits")
    events = context.session.arrays("batch.sequence_inputs")
    requests, width = visits["request"].to_numpy(), context.settings.retriever.context
    places = np.searchsorted(requests, events["request"]), width - events["recency"]

    def padded(values: Array) -> Ints:
        rows = np.zeros((len(requests), width), np.int32)
        rows[places] = values
        return rows

    rows = items.positions(padded(events["item_key"]))
    vectors = items.values[rows, :-1]
    vectors[rows < 0] = 0
    return requests, {
        "vectors": vectors,
        "reactions": padded(events["reaction"]),
        "gaps": padded(bucket(events["gap"])),
        "waits": bucket(visits["wait"].to_numpy())[:, None],
        "lengths": bucket(np.log1p(visits["events"].to_numpy()))[:, None],
    }
