"""Groups of numeric ranking features.

The signal `name` is the query `sql/signals/<name>.sql`, or a function here that yields such results:
feature columns, keyed by `candidate` or by `request`. A missing row or a null is a zero.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from recsys.common import Registry
from recsys.common.arrays import Array, Columns
from recsys.models import Context, Rows
from recsys.pipeline.signals import computed, shared_words
from recsys.search import Vectors
from recsys.warehouse import in_folder

Signal = Callable[[Context], Iterator[Columns]]


def _query(script: str) -> Signal:
    return lambda context: iter([context.session.arrays(script)])


_COMPUTED: dict[str, Signal] = {
    "channels": computed.channels,
    "retriever": computed.retriever_deficit,
    "taste": computed.taste_share,
    "content_neighbours": computed.content_similarity,
    "content_mf": computed.factors,
    "shared_words": shared_words.features,
}
SIGNALS: Registry[Signal] = Registry(
    "signal", {name: _query(f"signals.{name}") for name in in_folder("signals")} | _COMPUTED
)


def candidate_rows(context: Context) -> Rows:
    """The features of the batch's candidates, in candidate order."""
    pairs = context.session.read("batch.candidates")[["request", "user_key", "item_key"]]
    parts = _parts(context)
    names = [name for part in parts for name in part if name not in ("candidate", "request")]
    columns = np.zeros((len(names), len(pairs)), np.float32)
    rows: Array | slice
    for part in parts:
        if "candidate" in part:
            candidates, rows = part.pop("candidate").astype(np.intp), slice(None)
        else:
            candidates, rows = _of_requests(part.pop("request"), pairs["request"].to_numpy())
        for name, values in part.items():
            columns[names.index(name)][candidates] = np.ma.filled(values, 0)[rows]
    return Rows(pairs, names, columns.T)


def _parts(context: Context) -> list[Columns]:
    """What the model's signals yield, in order. The plain queries run beside those that need Python."""
    names = context.settings.ranker.signals
    queries = [name for name in names if name not in _COMPUTED]

    def parts_of(name: str) -> list[Columns]:
        return list(SIGNALS[name](context))

    found, queried = context.session.together(
        lambda: {name: parts_of(name) for name in names if name in _COMPUTED},
        [partial(parts_of, name) for name in queries],
    )
    found.update(zip(queries, queried, strict=True))
    return [part for name in names for part in found[name]]


def _of_requests(listed: Array, requests: Array) -> tuple[Array, Array]:
    """The candidates whose request is listed, and the row of that request for each."""
    rows = Vectors(listed, np.zeros((len(listed), 0), np.float32)).positions(requests)
    return np.flatnonzero(rows >= 0), rows[rows >= 0]
