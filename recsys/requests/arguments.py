"""Reads the arguments of a call, which may be values, files or data frames."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, TypedDict, TypeGuard, cast

from recsys.requests.clock import Time, utc
from recsys.requests.conditions import Where
from recsys.requests.ids import Id, as_text, is_table
from recsys.requests.request import Event, Kind, Request
from recsys.requests.rules import Match, Rules
from recsys.requests.scenarios import Scenarios
from recsys.requests.tables import Requests
from recsys.settings import Exclusion
from recsys.warehouse import Session, Source
from recsys.warehouse.ingest.readers.requests import read_ids, read_own_events, read_requests

Ids = Source | Sequence[Id]
Events = Source | Sequence[Event | Id]
ANONYMOUS = "anonymous"


class ListOptions(TypedDict, total=False):
    """A list's length and scenario, and the fields of `Rules`. `allow` and `deny` may be files or tables."""

    k: int | None
    scenario: str | None
    where: Where | None
    match: Match | None
    allow: Ids | None
    deny: Ids
    max_run: Mapping[str, int] | None
    exclude: Exclusion | None
    boost: Sequence[Mapping[str, Any]]
    quota: Sequence[Mapping[str, Any]]
    pin: Mapping[int, Id] | Mapping[str, Id]
    offset: int
    fields: Sequence[str]


class CallOptions(ListOptions, total=False):
    """With the arguments of `recommend` that suit one list of any kind."""

    session: Id | None
    events: Events | None
    as_of: Time | None
    model: str | None
    record: bool | None


class KindOptions(ListOptions, total=False):
    """With the fields of `Request` that say what kind of list it is."""

    kind: Kind | None
    items: Ids | Id
    by: str | None
    window: str | timedelta | None


def call_of(options: KindOptions) -> Request:
    """What a call says of each of its requests."""
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in {"allow", "deny", "items"} & given.keys():
        # Text is the name of a file, except that `items` may be one id.
        if isinstance(given[name], os.PathLike) or (isinstance(given[name], str) and name != "items"):
            given[name] = read(read_ids, Path(given[name]))
        elif is_table(given[name]):
            given[name] = read(read_ids, given[name])
    own = {
        name: given.pop(name) for name in ("k", "scenario", "kind", "items", "by", "window") if name in given
    }
    return Request(rules=Rules(**given), **own)


def visitor(user: Id | None, session: Id | None, events: Events | None) -> Request:
    given = () if events is None else events
    own = given if is_list(given) else [Event(*row) for row in read(read_own_events, given).rows()]
    return Request(user, own, session_id=session)


def one_request(resolved: Request, as_of: Time | None = None) -> Requests:
    name = ANONYMOUS if resolved.user_id is None else as_text(resolved.user_id)
    return Requests.of([resolved], utc(as_of), [name])


def many_requests(
    source: Source | Sequence[Request | Id], as_of: Time | None, call: Request, scenarios: Scenarios
) -> Requests:
    if not is_list(source):
        return Requests.from_rows(read(read_requests, source), scenarios.terms(call), utc(as_of))
    requests = [entry if isinstance(entry, Request) else Request(entry) for entry in source]
    return Requests.of([scenarios.resolved(request, call) for request in requests], utc(as_of))


def is_list(given: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(given, Sequence) and not isinstance(given, str)


def read[T](reader: Callable[[Session, Any], T], source: object) -> T:
    with Session() as session:
        return reader(session, expanded(source))


def expanded[T](given: T) -> T:
    """A path with its `~` expanded, as a shell would. Anything else is returned as it is."""
    location: Any = given
    if isinstance(location, str | os.PathLike) and os.fspath(location).startswith("~"):
        # Unlike Path's method, this leaves a name such as `~draft.csv` alone.
        location = os.path.expanduser(location)  # noqa: PTH111
    return cast("T", location)
