"""Requests as tables, so that any mix of them can share a batch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from recsys.requests.clock import utc
from recsys.requests.ids import as_text, several
from recsys.requests.request import Event, Request
from recsys.requests.rules import NO_RULES, Rules
from recsys.settings import MAX_K
from recsys.warehouse import RecsysError

_ROWS: dict[str, Any] = {"request_id": str, "user_id": str, "session_id": str}
_ROWS |= {"as_of": datetime, "rule_set": int}
_EVENTS: dict[str, Any] = {"request_id": str, "place": int, "item_id": str, "rating": float}
_EVENTS |= {"occurred_at": datetime, "event_type": str}


class Terms(NamedTuple):
    k: int = 20
    rules: Rules = NO_RULES


@dataclass(frozen=True)
class Requests:
    rows: pl.DataFrame
    """One for each request. Its `rule_set` is the index of its terms."""
    terms: Sequence[Terms] = (Terms(1),)
    extras: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    """Rows that belong to single requests, such as their own events, by the table that they go to."""

    def __post_init__(self) -> None:
        for k, rules in self.terms:
            if not 1 <= k <= MAX_K:
                raise RecsysError(f"k must be from 1 to {MAX_K}, not {k}.")
            if k + rules.offset > MAX_K:
                raise RecsysError(f"A list ends at its place {MAX_K}, and this page would go past that.")

    @classmethod
    def of(
        cls, requests: Sequence[Request], as_of: datetime | None = None, ids: Sequence[str] = ()
    ) -> Requests:
        """Of resolved requests. `as_of` is that of the call. Without `ids`, they are numbered from 1."""
        rows, events = [], []
        rule_sets: dict[Terms, int] = {}
        for request_id, request in zip(ids or map(str, range(1, len(requests) + 1)), requests, strict=True):
            own = Terms(Terms().k if request.k is None else request.k, request.rules)
            who = [None if name is None else as_text(name) for name in (request.user_id, request.session_id)]
            rule_set = rule_sets.setdefault(own, len(rule_sets))
            rows.append((request_id, *who, utc(request.as_of) or as_of, rule_set))
            for place, given in enumerate(several(request.events)):
                event = given if isinstance(given, Event) else Event(given)
                cells = as_text(event.item_id), event.rating, utc(event.occurred_at), event.event_type
                events.append((request_id, place, *cells))
        extras = {"intake.events": pl.DataFrame(events, _EVENTS, orient="row")} if events else {}
        return cls(pl.DataFrame(rows, _ROWS, orient="row"), list(rule_sets) or [Terms()], extras)

    def shown_now(self, are_later_pages: Sequence[bool]) -> Requests:
        """A later page has the time of the first, but shows only what is available now."""
        return replace(self, rows=self.rows.with_columns(is_shown_now=pl.Series(are_later_pages)))

    @classmethod
    def from_rows(cls, rows: pl.DataFrame, terms: Terms, as_of: datetime | None = None) -> Requests:
        """From rows of (request_id, user_id, as_of) and perhaps session_id, with the call's terms."""
        time = pl.coalesce("as_of", pl.lit(as_of, pl.Datetime("us")))
        session = rows.get_column("session_id", default=pl.lit(None, pl.String))
        return cls(rows.with_columns(as_of=time, rule_set=0, session_id=session), [terms])
