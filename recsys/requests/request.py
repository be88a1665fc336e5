"""One request for a list."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, get_args

from recsys.requests.ids import Id
from recsys.requests.rules import NO_RULES, Rules
from recsys.warehouse import RecsysError

Likeness = Literal["behaviour", "content"]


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


def similar_to(item: Id, by: Likeness) -> Request:
    """The request for the items most like one item."""
    if by not in get_args(Likeness):
        raise RecsysError(f"Items are alike by 'behaviour' or by 'content', not by {by!r}.")
    return Request(rules=Rules(channels=[f"alike_by_{by}"], seeds=[item], deny=[item]))
