"""Groups of numeric ranking features.

The signal `name` is the query `sql/signals/<name>.sql`, or a function here that yields such results:
`candidate` and feature columns. A missing row or a null is a zero.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.common.arrays import Columns, Floats
from recsys.common.registry import Registry
from recsys.models.context import Context
from recsys.pipeline.channels import content, taste
from recsys.pipeline.signals import channels, factors
from recsys.pipeline.signals.vectors import scored_in
from recsys.warehouse.engine.scripts import schema_of, scripts

Signal = Callable[[Context], Iterator[Columns]]


def _query(script: str) -> Signal:
    return lambda context: iter([context.session.arrays(script)])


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
    pairs = context.session.read("work.candidates")[["request", "user_key", "item_key"]]
    parts = [part for name in context.settings.ranker.signals for part in SIGNALS[name](context)]
    names = [name for part in parts for name in part if name != "candidate"]
    columns = np.zeros((len(names), len(pairs)), np.float32)
    for part in parts:
        candidates = part.pop("candidate").astype(np.intp)
        for name, values in part.items():
            columns[names.index(name)][candidates] = np.ma.filled(values, 0)
    return Rows(pairs, names, columns.T)
