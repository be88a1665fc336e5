"""One request for a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from recsys.requests.ids import Id
from recsys.requests.rules import NO_RULES, Rules

Kind = Literal["recommend", "similar", "rank", "popular"]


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
    """A user, a session, some recent events, or any mix of them. A bare item id stands for a liked event."""

    user_id: Id | None = None
    events: Sequence[Event | Id] = ()
    as_of: datetime | None = None
    """Without one, now. On a historical log, the time of the newest event, stored or brought along."""
    k: int | None = None
    """The length of its list, if not that of the call."""
    rules: Rules = NO_RULES
    """They hold beside those of the call."""
    session_id: Id | None = None
    """The session's stored events count too, but for those of a signed-in user other than `user_id`."""
    scenario: str | None = None
    """It adds its rules, and whatever of `k`, `kind`, `by` and `window` the request leaves unset."""
    kind: Kind | None = None
    """Default: `recommend`."""
    items: Sequence[Id] = ()
    """Those to find `similar` ones to, or to `rank`."""
    by: str | None = None
    """For `similar`: `behaviour`, `content` or `order`. For `popular`: `sales` or `trending`."""
    window: str | timedelta | None = None
    """For `popular`: how far it looks back, such as `12h` or `7d`."""
    page: str | None = None
    """For a service: the token of an earlier answer, whose list this request continues."""
