"""Judges live events by the SQL that judges a file's rows, without the warehouse."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

from recsys.warehouse import RecsysError, Session, scripts
from recsys.warehouse.engine.connection import records
from recsys.warehouse.engine.scripts import Script
from recsys.warehouse.ingest.judging import MAX_ID_LENGTH, RowRules
from recsys.warehouse.ingest.readers.event_types import copy_rules
from recsys.warehouse.ingest.readers.times import SPELLINGS
from recsys.warehouse.ingest.stored_log import StoredLog

_ROWS = Script("incoming.rows", scripts()["load.live_rows"].text)
_JUDGED = scripts()["incoming.judged"].holding(_ROWS)
_KEPT = Script("", "from incoming.kept_of('incoming.judged') order by position").holding(_JUDGED)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)?", re.ASCII)
_FIXES = {
    "missing user": "Give a user_id or a session_id. A placeholder such as 'undefined' or 0 is none, "
    "unless it is among the log's --real-ids.",
    "missing item": "A placeholder such as 'undefined' is no item_id.",
    "unreadable time": SPELLINGS,
}


class EventJudge:
    """Keeps the rules that a warehouse had when it was made. One thread may use it at a time."""

    @classmethod
    def of(cls, warehouse: Session, earlier: Self | None) -> Self:
        """A judge for the attached warehouse: the earlier one, unless the rules have changed."""
        stored = StoredLog.read(warehouse)
        assert stored is not None
        learned = warehouse.query("load.live_rules").row(0, named=True)
        if earlier and earlier._made_from == (stored, learned):
            return earlier
        judge = cls(stored, learned)
        if earlier:
            earlier.close()
        return judge

    def __init__(self, stored: StoredLog, learned: dict[str, Any]) -> None:
        self._made_from = stored, learned
        self._options, self._unliked = stored.options, stored.unliked_events
        self._known_types = {*stored.event_types, *self._options.ignored_events}
        lowest, highest = self._options.rating_scale or (None, None)
        rules = RowRules(
            files=[],
            ignored_events=self._options.ignored_events,
            real_ids=[*self._options.real_ids, *learned["real_ids"]],
            returns=self._options.returns,
            time_format=None,
            has_types=False,
            has_real_dates=stored.has_real_dates,
            max_id_length=MAX_ID_LENGTH,
            date_order=self._options.date_order,
            rating_min=lowest,
            rating_max=highest,
        )
        self._values = learned | vars(rules) | {"guest_id": None if "0" in rules.real_ids else "0"}
        self._session, self._has_plain_times = Session(), False
        self._session.plan_lightly(True)
        self._session.use_optimisers(())
        copy_rules(self._session)
        for macro in _KEPT.references:
            self._session.need(macro)
        self._session.run("load.plain_numbers")

    def close(self) -> None:
        self._session.close()

    def __call__(self, events: Sequence[Mapping[str, str | None]]) -> list[dict[str, Any]]:
        """The events to store, as rows of incoming.events. An error names the first bad one."""
        for place, event in enumerate(events):
            self._check_meaning(place, event)
        self._read_times(plainly=all(_ISO_TIME.fullmatch(event["occurred_at"] or "") for event in events))
        values = self._values | {"events": json.dumps(events)}
        kept = records(self._session.execute(_KEPT.code, **values))
        if len(kept) < len(events):
            judged = records(self._session.execute(_JUDGED.code, **values))
            if invalid := [
                (row["row_place"] - 1, row["reason"]) for row in judged if row["outcome"] == "rejected"
            ]:
                place, reason = min(invalid)
                raise _refusal(place, events[place], f"{reason}. {_FIXES.get(reason, '')}")
        return kept

    def _read_times(self, *, plainly: bool) -> None:
        if plainly != self._has_plain_times:
            for script in ["load.plain_times"] if plainly else ["incoming.with_offset", "incoming.time_of"]:
                self._session.run(script)
            self._has_plain_times = plainly

    def _check_meaning(self, place: int, event: Mapping[str, str | None]) -> None:
        """A file may teach the log a new rule, such as its rating scale. A few events cannot."""
        if event.get("rating") is not None and self._options.liked_from is None:
            fix = "First say which are liked: recsys build-features --append --liked-from NUMBER."
            raise _refusal(place, event, f"a rating, but the log has none. {fix}")
        kind = (event.get("event_type") or "").lower()
        if kind and kind not in self._known_types:
            worth = "select raw.worth(?, ?::varchar, ?::varchar[])"
            if self._session.select(worth, kind, self._options.to_store(), self._unliked).item() is None:
                fix = "First give it a worth: recsys build-features --append --event-worth NAME=NUMBER."
                raise _refusal(place, event, f"unmapped event type {kind[:60]!r}. {fix}")
            self._known_types.add(kind)


def _refusal(place: int, event: Mapping[str, str | None], problem: str) -> RecsysError:
    item = (event.get("item_id") or "")[:60]
    return RecsysError(f"Nothing was stored. events.{place} (item {item!r}): {problem}".strip())
