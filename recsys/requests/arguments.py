"""Reads the arguments of a call, which may be values, files or data frames."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, TypeGuard, TypeVar, cast

from recsys.requests.clock import Time, utc
from recsys.requests.ids import Id, as_text
from recsys.requests.request import Event, Request
from recsys.requests.rules import Match, Rules
from recsys.requests.tables import Requests, Terms
from recsys.settings import Exclusion
from recsys.warehouse import Session, Source
from recsys.warehouse.ingest.readers.requests import read_ids, read_own_events, read_requests

T = TypeVar("T")
Ids = str | os.PathLike[str] | Sequence[Id]
Events = Source | Sequence[Event | Id]
ANONYMOUS = "anonymous"


class ListOptions(TypedDict, total=False):
    """The length of a list, and the fields of `Rules`. `allow` and `deny` may also name a file of ids."""

    k: int
    where: str | None
    match: Match | None
    allow: Ids | None
    deny: Ids
    max_run: Mapping[str, int] | None
    exclude: Exclusion | None


def one_request(
    user: Id | None, events: Events | None, as_of: Time | None, terms: Terms, session: Id | None = None
) -> Requests:
    given = () if events is None else events
    own = given if is_list(given) else [Event(*row) for row in read(read_own_events, given).rows()]
    return Requests.of(
        [Request(user, own, session_id=session)],
        terms,
        utc(as_of),
        [ANONYMOUS if user is None else as_text(user)],
    )


def many_requests(source: Source | Sequence[Request | Id], as_of: Time | None, terms: Terms) -> Requests:
    if not is_list(source):
        return Requests.from_rows(read(read_requests, source), terms, utc(as_of))
    requests = [entry if isinstance(entry, Request) else Request(entry) for entry in source]
    return Requests.of(requests, terms, utc(as_of))


def gather_terms(options: ListOptions) -> Terms:
    given: dict[str, Any] = {name: value for name, value in options.items() if value is not None}
    for name in {"allow", "deny"} & given.keys():
        if isinstance(given[name], str | os.PathLike):
            given[name] = read(read_ids, Path(given[name]))
    return Terms(given.pop("k", Terms().k), Rules(**given))


def is_list(given: object) -> TypeGuard[Sequence[Any]]:
    return isinstance(given, Sequence) and not isinstance(given, str)


def read(reader: Callable[[Session, Any], T], source: object) -> T:
    with Session() as session:
        return reader(session, expanded(source))


def expanded(given: T) -> T:
    """A path with its `~` expanded, as a shell would. Anything else is returned as it is."""
    location: Any = given
    if isinstance(location, str | os.PathLike) and os.fspath(location).startswith("~"):
        # Unlike Path's method, this leaves a name such as `~draft.csv` alone.
        location = os.path.expanduser(location)  # noqa: PTH111
    return cast("T", location)
