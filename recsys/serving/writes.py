"""Accepts events and items for the inbox. Once a call has returned, what it was given is on disk."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import timedelta
from threading import Lock
from typing import Any

from recsys.requests import clock
from recsys.requests.new_rows import NewRows, event_texts, item_tables
from recsys.warehouse import Session, SourceOptions, Warehouse
from recsys.warehouse.ingest.build import prepare_addition
from recsys.warehouse.live.entries import post_events, post_load
from recsys.warehouse.live.judging import EventJudge


class Writes:
    def __init__(self, warehouse: Warehouse, opened: Callable[[], AbstractContextManager[Session]]) -> None:
        """`opened` lends a session that has the warehouse attached, with every accepted load."""
        self._warehouse, self._opened = warehouse, opened
        self._judging = Lock()
        self._judge: EventJudge | None = None
        self._rules: object = None

    def close(self) -> None:
        with self._judging:
            if self._judge:
                self._judge.close()
            self._judge = None

    def add_events(self, events: NewRows, base: str) -> int:
        """Returns how many were accepted: all but those of an ignored type. `base` is that of `opened`."""
        kept = self.judged([events], base)
        self.store(kept)
        return len(kept)

    def judged(self, calls: Sequence[NewRows], base: str) -> list[dict[str, Any]]:
        """The events of some calls that are to be stored. Nothing is stored yet."""
        now = clock.now()
        # A user's events of one time count as a basket, so no two calls share theirs.
        texts = [
            event | {"occurred_at": event.get("occurred_at") or str(now + timedelta(microseconds=place))}
            for place, events in enumerate(calls)
            for event in event_texts(events)
        ]
        with self._judging:
            rules = base, self._warehouse.inbox.state().last_load
            if self._judge is None or rules != self._rules:
                with self._opened() as session:
                    self._judge, self._rules = EventJudge.of(session, self._judge), rules
            return self._judge(texts)

    def store(self, judged: list[dict[str, Any]]) -> None:
        if judged:
            post_events(self._warehouse.inbox, judged)

    def update_items(self, items: NewRows) -> dict[str, int]:
        """Returns how many items were `added` and `updated`."""
        if not (tables := item_tables(items)):
            return {"added": 0, "updated": 0}
        with self._opened() as session:
            try:
                options = SourceOptions(items_id_column="item_id")
                load, account = prepare_addition(session, None, {"item": tables}, options)
                post_load(self._warehouse.inbox, session, load)
            finally:
                session.drop_temporary_tables()
                session.reset("incoming")
        return {"added": account["added_items"], "updated": account["updated_items"]}
