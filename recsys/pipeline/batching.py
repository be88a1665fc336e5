"""Cuts requests into batches whose working tables stay small, whatever the log."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.common import Array
from recsys.pipeline.rule_book import filter_of
from recsys.requests import NO_RULES, Requests
from recsys.warehouse import Session

FEW_REQUESTS = 64
MOST_REQUESTS = 1024
MOST_HISTORY = 1_000_000
"""Events of the batch's users, counted once for each request."""
MOST_SPAN = 250_000
"""Events of the log from the batch's first cursor to its last."""
MOST_EXCLUSIONS = 2_000_000
"""Items that appear or expire during the batch, counted once for each request."""
MOST_POOLED = 2_000_000
"""Items of the catalogue, counted once for each filter beyond the first."""
HOUR = np.timedelta64(1, "h")


def cut(session: Session, asked: Requests) -> Iterator[pl.DataFrame]:
    """Consecutive slices of requests that are in the order of their cursors and times."""
    requests = asked.rows
    if len(requests) == 1:
        yield requests
        return
    history = _event_counts(session)[requests["user_key"].fill_null(0).to_numpy()].cumsum()
    cursors = requests["last_seq"].to_numpy().astype(np.int64)
    hours = np.maximum.accumulate(requests["shown_at"].to_numpy().astype("datetime64[h]"))
    changes = session.memo("changes", ["run.catalogue"], lambda: session.arrays("run.changes")["changed_at"])
    changes_before, changes_by_end = changes.searchsorted(hours), changes.searchsorted(hours + HOUR)
    has_filter = np.array([filter_of(rules, 1) != NO_RULES for _, rules in asked.terms])
    filters = pl.Series(np.where(has_filter[requests["rule_set"]], requests["rule_set"], -1))
    items = session.memo("items", [], lambda: session.row("features.summary")["items"])
    start = 0
    while start < len(requests):
        ends = slice(start, start + MOST_REQUESTS)
        changing = changes_by_end[ends] - changes_before[start]
        fits = (
            (history[ends] - history[start] <= MOST_HISTORY)
            & (cursors[ends] - cursors[start] <= MOST_SPAN)
            & (changing * np.arange(len(changing)) <= MOST_EXCLUSIONS)
            & ((filters[ends].is_first_distinct().to_numpy().cumsum() - 1) * items <= MOST_POOLED)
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
