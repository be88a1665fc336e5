"""Cuts requests into batches whose working tables stay small, whatever the log."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.common.arrays import Array
from recsys.warehouse.engine.session import Session

FEW_REQUESTS = 64
MOST_REQUESTS = 1024
MOST_HISTORY = 1_000_000
"""Events of the batch's users, counted once for each request."""
MOST_SPAN = 250_000
"""Events of the log from the batch's first cursor to its last."""
MOST_EXCLUSIONS = 2_000_000
"""Items that appear or expire during the batch, counted once for each request."""
HOUR = np.timedelta64(1, "h")


def cut(session: Session, requests: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Consecutive slices of requests that are in the order of their cursors and times."""
    if len(requests) == 1:
        yield requests
        return
    history = _event_counts(session)[requests["user_key"].fill_null(0).to_numpy()].cumsum()
    cursors = requests["last_seq"].to_numpy().astype(np.int64)
    hours = np.maximum.accumulate(requests["shown_at"].to_numpy().astype("datetime64[h]"))
    changes = session.memo(
        "changes", ["scope.permitted"], lambda: session.arrays("scope.changes")["changed_at"]
    )
    changes_before, changes_by_end = changes.searchsorted(hours), changes.searchsorted(hours + HOUR)
    start = 0
    while start < len(requests):
        ends = slice(start, start + MOST_REQUESTS)
        changing = changes_by_end[ends] - changes_before[start]
        fits = (
            (history[ends] - history[start] <= MOST_HISTORY)
            & (cursors[ends] - cursors[start] <= MOST_SPAN)
            & (changing * np.arange(len(changing)) <= MOST_EXCLUSIONS)
        )
        end = start + int(fits.sum())
        yield requests[start:end]
        start = end


def _event_counts(session: Session) -> Array:
    """By user key. Key 0 is an unknown user."""

    def read() -> Array:
        return np.insert(
            session.select("select event_count from features.users order by user_key")[:, 0], 0, 0
        )

    return session.memo("event counts", [], read)
