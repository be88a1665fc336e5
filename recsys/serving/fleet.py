"""Keeps some recommenders open on the newest events and model, and lends them out."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from threading import Condition, Event, Thread

from recsys.pipeline.recommender import Recommender
from recsys.pipeline.stages import NO_RULES, UnmetRuleError
from recsys.requests.request import Request, from_requests
from recsys.serving.open_model import Resident, stamp
from recsys.warehouse.store import Warehouse

POLL_SECONDS = 1.0
# A reload that failed is tried again at the next change, or after this long.
RETRY_SECONDS = 120.0

log = logging.getLogger("recsys.serving.service")


@dataclass(frozen=True)
class Health:
    model: str
    events: int
    newest_event_at: datetime
    reload_error: str | None
    """Why the latest events or model are not being served yet."""


class Fleet:
    """When the warehouse or its models change, successors are opened beside the old ones, then take over."""

    def __init__(self, warehouse: Warehouse, model: str | None, size: int) -> None:
        self._warehouse, self._model, self._size = warehouse, model, size
        self._resident, self._idle = self._open()
        self._served = self._idle[0]
        self._reload_error: str | None = None
        self._returned = Condition()
        self._closing = Event()
        self._watcher = Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def close(self) -> None:
        self._closing.set()
        self._watcher.join()
        self._resident.close()

    @contextmanager
    def borrowed(self) -> Iterator[Recommender]:
        """No more threads may borrow at once than the fleet's size."""
        with self._returned:
            idle = self._idle
            recommender = idle.pop()
        try:
            yield recommender
        finally:
            with self._returned:
                idle.append(recommender)
                self._returned.notify()

    def health(self) -> Health:
        served = self._served
        return Health(
            served.model.name, served.summary["events"], served.summary["last_at"], self._reload_error
        )

    def _watch(self) -> None:
        tried, retry_at = self._resident.stamp, float("inf")
        while not self._closing.wait(POLL_SECONDS):
            try:
                is_due = (
                    time.monotonic() > retry_at if self._reload_error else self._resident.has_lost_a_folder()
                )
                if (current := stamp(self._warehouse)) != tried or is_due:
                    tried = current
                    self._replace(*self._open())
                    tried, retry_at, self._reload_error = self._resident.stamp, float("inf"), None
            except Exception as error:  # noqa: BLE001 (the old recommenders go on serving)
                if str(error) != self._reload_error:
                    log.warning("Still serving the earlier events and model: %s", error)
                retry_at, self._reload_error = time.monotonic() + RETRY_SECONDS, str(error)

    def _replace(self, resident: Resident, idle: list[Recommender]) -> None:
        earlier, leaving = self._resident, self._idle
        with self._returned:
            self._resident, self._idle, self._served = resident, idle, idle[0]
            self._returned.wait_for(lambda: len(leaving) == self._size)
        earlier.close()
        health = self.health()
        log.info("Now serving %s on %s events", health.model, f"{health.events:,}")

    def _open(self) -> tuple[Resident, list[Recommender]]:
        resident = Resident(self._warehouse, self._size)
        recommenders = list(resident.recommenders(self._model))
        for recommender in recommenders:
            user = recommender.session.select("select user_id from features.users where user_key = 1").item()
            with suppress(UnmetRuleError):
                recommender.recommend(from_requests([Request(user)]), 20, NO_RULES)
        return resident, recommenders
