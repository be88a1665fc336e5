"""Cuts requests into batches whose working tables stay small, whatever the log."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.common import Array
from recsys.pipeline.pools import filter_of
from recsys.requests import NO_RULES, Requests, clock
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
_EVENT_COUNTS = """select user_key, event_count from features.users
where user_key in (select unnest(?::integer[]))"""
HOUR = np.timedelta64(1, "h")


def cut(session: Session, asked: Requests) -> Iterator[pl.DataFrame]:
    """Consecutive slices of requests that are in the order of their cursors and times."""
    requests = asked.rows
    if len(requests) == 1:
        yield requests
        return
    counts = session.select(_EVENT_COUNTS, requests["user_key"].drop_nulls().unique().to_list())
    own = requests.select(pl.col("user_key").cast(pl.Int32)).join(
        counts, "user_key", "left", maintain_order="left"
    )
    history = own["event_count"].fill_null(0).to_numpy().cumsum(dtype=np.int64)
    cursors = requests["last_seq"].to_numpy().astype(np.int64)
    hours = np.maximum.accumulate(requests["shown_at"].to_numpy().astype("datetime64[h]"))
    changes = _changes(session)
    changes_before, changes_by_end = changes.searchsorted(hours), changes.searchsorted(hours + HOUR)
    has_filter = np.array([filter_of(rules, 1) != NO_RULES for _, rules in asked.terms])
    filters = pl.Series(np.where(has_filter[requests["rule_set"]], requests["rule_set"], -1))
    items = session.memo("items", ["features.items"], lambda: session.row("features.summary")["items"])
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


def seconds_to_next_change(session: Session) -> float:
    """How long it is until some item appears or expires."""
    changes, now = _changes(session), np.datetime64(clock.now())
    later = changes[changes.searchsorted(now) :]
    return float((later[0] - now) / np.timedelta64(1, "s")) if len(later) else float("inf")


def _changes(session: Session) -> Array:
    return session.memo("changes", ["run.catalogue"], lambda: session.query("run.changes")[:, 0].to_numpy())
