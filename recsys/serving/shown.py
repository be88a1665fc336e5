"""Notes each list that is given out. The notes reach the inbox a second later, off the request's path."""

import logging
from collections import deque
from typing import Any
from uuid import uuid7

from recsys.requests import clock
from recsys.requests.experiments import visitor_of
from recsys.requests.ids import as_text
from recsys.serving.answers import Asked
from recsys.serving.pages import Row
from recsys.warehouse import RecsysError
from recsys.warehouse.live.entries import post_shown
from recsys.warehouse.live.inbox import Inbox

KEEP_DAYS = 90.0
# If notes cannot be handed over as fast as they are made, the oldest are lost, and not the process.
MOST_HELD = 200_000

log = logging.getLogger("recsys.service")


class ShownLog:
    def __init__(self, inbox: Inbox, keep_days: float) -> None:
        """With no `keep_days`, lists still get ids, but nothing is recorded."""
        self._inbox, self._keep_days = inbox, keep_days
        self._notes: deque[dict[str, Any]] = deque(maxlen=MOST_HELD)
        self._has_failed = False

    def note(self, asked: Asked, model: str | None, rows: list[Row]) -> str:
        """Returns the list's `recommendation_id`."""
        recommendation_id, request = uuid7().hex, asked.request
        if self._keep_days:
            note = {
                "recommendation_id": recommendation_id,
                "shown_at": clock.now(),
                "user_id": visitor_of(request),
                "session_id": None if request.session_id is None else as_text(request.session_id),
                "model": model,
                "first_rank": rows[0]["rank"] if rows else None,
                "item_ids": [row["item_id"] for row in rows],
                "sources": [row["sources"] for row in rows],
                "keep_days": self._keep_days,
            }
            self._notes.append(note | asked.slot._asdict())
        return recommendation_id

    def flush(self) -> None:
        """Lists matter more than their record, so a failure here loses only that."""
        notes = []
        try:
            while True:
                notes.append(self._notes.popleft())
        except IndexError:
            pass
        try:
            if notes:
                post_shown(self._inbox, notes)
                self._has_failed = False
        except (RecsysError, OSError) as error:
            if not self._has_failed:
                log.warning("Served lists are not being recorded: %s", error)
            self._has_failed = True
