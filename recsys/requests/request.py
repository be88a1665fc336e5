"""Turns what a caller asks for into tables of requests and of the events that they bring along."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime
from math import isfinite
from pathlib import Path
from typing import Any, TypeGuard, TypeVar

import polars as pl

from recsys.requests.ids import Id, as_text, several
from recsys.requests.rules import Match, Rules
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers import Source, parse_time, read_ids, read_own_events, read_requests

T = TypeVar("T")
Time = date | str | int
Ids = str | os.PathLike[str] | Sequence[Id]

_TIME = pl.Datetime("us")
_REQUESTS = pl.Schema({"request_id": pl.String(), "user_id": pl.String(), "as_of": _TIME})
_EVENTS = pl.Schema(
    {
        "request_id": pl.String(),
        "place": pl.Int32(),
        "item_id": pl.String(),
        "rating": pl.Float64(),
        "occurred_at": _TIME,
        "event_type": pl.String(),
    }
)
ANONYMOUS = "anonymous"


@dataclass(frozen=True)
class Event:
    """An event that a request brings along. It counts for that request alone, and is never stored."""

    item_id: Id
    rating: float | None = None
    occurred_at: datetime | None = None
    """UTC, unless it has a zone. Without one, the event happens as the request is made."""
    event_type: str | None = None


@dataclass(frozen=True)
class Request:
    """A user, some recent events, or both. A bare item id stands for a liked event."""

    user_id: Id | None = None
    events: Sequence[Event | Id] = ()
    as_of: datetime | None = None
    """Without one, now. On a historical log, the time of the newest event, stored or brought along."""


Events = Source | Sequence[Event | Id]


@dataclass(frozen=True)
class Asked:
    requests: pl.DataFrame | None
    """Rows of (request_id, user_id, as_of), or None for every user."""
    as_of: datetime | None = None
    """The time of the requests that have none."""
    events: pl.DataFrame | None = None


def one_request(user: Id | None, events: Events | None = None, as_of: Time | None = None) -> Asked:
    given = () if events is None else events
    own = given if _is_list(given) else [Event(*row) for row in _read(read_own_events, given).rows()]
    return from_requests([Request(user, own, utc(as_of))], [ANONYMOUS if user is None else as_text(user)])


def many_requests(source: Source | Sequence[Request | Id], as_of: Time | None) -> Asked:
    if not _is_list(source):
        return Asked(_read(read_requests, source), utc(as_of))
    requests = [entry if isinstance(entry, Request) else Request(entry) for entry in source]
    return replace(from_requests(requests), as_of=utc(as_of))


def from_requests(requests: Sequence[Request], ids: Sequence[str] = ()) -> Asked:
    """Without `ids`, requests are numbered from 1."""
    rows, events = [], []
    for request_id, request in zip(ids or map(str, range(1, len(requests) + 1)), requests, strict=True):
        user_id = None if request.user_id is None else as_text(request.user_id)
        rows.append((request_id, user_id, utc(request.as_of)))
        events += [(request_id, place, *_cells(event)) for place, event in enumerate(several(request.events))]
    return Asked(
        pl.DataFrame(rows, _REQUESTS, orient="row"),
        events=pl.DataFrame(events, _EVENTS, orient="row") if events else None,
    )


def _cells(given: Event | Id) -> tuple[object, ...]:
    event = given if isinstance(given, Event) else Event(given)
    if event.rating is not None and not isfinite(event.rating):
        raise RecsysError(f"The rating of {event.item_id!r} is {event.rating}. Use None for no rating.")
    return as_text(event.item_id), event.rating, utc(event.occurred_at), event.event_type


def gather_rules(
    where: str | None = None,
    match: Match | None = None,
    allow: Ids | None = None,
    deny: Ids = (),
    max_run: Mapping[str, int] | None = None,
) -> Rules:
    return Rules(
        where, None if allow is None else _item_ids(allow), _item_ids(deny), match or {}, max_run or {}
    )


def utc(time: Time | None) -> datetime | None:
    if time is not None and not isinstance(time, datetime):
        return _read(parse_time, str(time))
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time
    except OverflowError:
        raise RecsysError(f"The time {time} is outside the years 1 to 9999 in UTC.") from None


def _item_ids(source: Ids) -> Sequence[Id]:
    if isinstance(source, str | os.PathLike):
        return _read(read_ids, Path(source))
    return source


def _is_list(given: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(given, Sequence) and not isinstance(given, str)


def _read(reader: Callable[[Session, Any], T], source: object) -> T:
    with Session() as session:
        return reader(session, source)
