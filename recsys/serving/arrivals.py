"""Watches the inbox, to tell which of its entries a request depends on."""

import time
from threading import Lock

from recsys.requests import Request
from recsys.requests.ids import as_text
from recsys.warehouse.live.entries import events_of
from recsys.warehouse.live.inbox import Inbox

# Who sent an event is remembered for at least this long. After that, every request depends on it.
REMEMBERED_SECONDS = 10


class Arrivals:
    """Any thread may use it. It sees the writes of other processes too."""

    def __init__(self, inbox: Inbox) -> None:
        self._inbox, self._lock = inbox, Lock()
        self._seen = self._for_all = self._older_until = inbox.state().last
        self._newer: dict[str, int] = {}
        self._older: dict[str, int] = {}
        self._turned_at = time.monotonic()

    def needed_by(self, request: Request) -> int:
        """The position of the last load, or event of the request's user or session, as of the last `poll`."""
        ids = [as_text(given) for given in (request.user_id, request.session_id) if given is not None]
        # A session's events are also those of the user `session:ID`.
        ids += [own.removeprefix("session:") for own in ids]
        with self._lock:
            return max([self._for_all, *(self._newer.get(own) or self._older.get(own, 0) for own in ids)])

    def poll(self) -> int:
        """Returns the position of the last entry."""
        state = self._inbox.state()
        with self._lock:
            if time.monotonic() > self._turned_at + REMEMBERED_SECONDS:
                self._for_all, self._older_until = max(self._for_all, self._older_until), self._seen
                self._older, self._newer, self._turned_at = self._newer, {}, time.monotonic()
            missed = state.last if state.dropped > self._seen else 0
            self._for_all = max(self._for_all, state.last_load, missed)
            for entries in self._inbox.entries(self._seen, state.last):
                if own := [entry for entry in entries if entry.kind == "events"]:
                    events = events_of(own)
                    senders = [*events["user_id"], *events["session_id"].drop_nulls()]
                    self._newer |= dict.fromkeys(senders, own[-1].position)
            self._seen = max(self._seen, state.last)
            return self._seen
