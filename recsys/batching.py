"""Cuts requests into batches whose working tables stay small, whatever the log."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.arrays import Array
from recsys.warehouse.session import Session

FEW_REQUESTS = 64
MOST_REQUESTS = 1024
MOST_HISTORY = 1_000_000
"""Events of the batch's users, counted once for each request."""
MOST_SPAN = 250_000
"""Events of the log from the batch's first cursor to its last."""


def cut(session: Session, requests: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Consecutive slices of requests that are in the order of their cursors."""
    if len(requests) == 1:
        yield requests
        return
    history = _event_counts(session)[requests["user_key"].fill_null(0).to_numpy()].cumsum()
    cursors = requests["last_seq"].to_numpy().astype(np.int64)
    start = 0
    while start < len(requests):
        end = min(
            start + MOST_REQUESTS,
            int(np.searchsorted(history, history[start] + MOST_HISTORY, "right")),
            start + int(np.searchsorted(cursors[start:], cursors[start] + MOST_SPAN, "right")),
        )
        yield requests[start:end]
        start = end


def _event_counts(session: Session) -> Array:
    """By user key. Key 0 is an unknown user."""

    def read() -> Array:
        return np.insert(
            session.select("select event_count from features.users order by user_key")[:, 0], 0, 0
        )

    return session.memo("event counts", [], read)
