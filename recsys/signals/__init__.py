"""Groups of numeric ranking features.

The signal `name` is the query `sql/signals/<name>.sql`, or a function here that yields such results: rows of
`candidate` and feature columns. A missing row or a null is a zero.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.arrays import Floats
from recsys.channels import content, taste
from recsys.context import Context
from recsys.registry import Registry
from recsys.signals import channels, factors
from recsys.signals.vectors import scored_in
from recsys.warehouse.scripts import schema_of, scripts

Signal = Callable[[Context], Iterator[pl.DataFrame]]


def _query(script: str) -> Signal:
    return lambda context: iter([context.session.query(script)])


SIGNALS: Registry[Signal] = Registry(
    "signal",
    {name.partition(".")[2]: _query(name) for name in scripts() if schema_of(name) == "signals"}
    | {
        "channels": channels.features,
        "taste": scored_in(taste.space, "signals.taste"),
        "content_neighbours": scored_in(content.recent_space, "signals.content_neighbours"),
        "content_mf": factors.features,
    },
)


@dataclass(frozen=True)
class Rows:
    """Pairs to score: `pairs` has their request, user_key and item_key, and `features` is [pairs, names]."""

    pairs: pl.DataFrame
    names: list[str]
    features: Floats


def candidate_rows(context: Context) -> Rows:
    """The features of the batch's candidates, in candidate order."""
    pairs = context.session.read("work.candidates").select("request", "user_key", "item_key")
    frames = [frame for name in context.settings.ranker.signals for frame in SIGNALS[name](context)]
    names = [name for frame in frames for name in frame.columns[1:]]
    columns = np.zeros((len(names), len(pairs)), np.float32)
    for frame in frames:
        candidates = frame["candidate"].to_numpy().astype(np.intp)
        for feature in frame.drop("candidate").cast(pl.Float32).fill_null(0):
            columns[names.index(feature.name), candidates] = feature.to_numpy()
    return Rows(pairs, names, columns.T)
