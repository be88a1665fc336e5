"""Keeps lists for a few seconds, so that a reloaded page costs almost nothing."""

import time
from collections.abc import Callable, Hashable
from dataclasses import replace
from datetime import datetime
from threading import Lock
from typing import Any, NamedTuple

from recsys.requests import Request
from recsys.requests.ids import several

KEPT_SECONDS = 3.0
MOST_ITEMS = 200_000


class KeptList(NamedTuple):
    model: str | None
    items: list[dict[str, Any]]
    as_of: datetime | None
    stamp: object
    """That of the copy which made it."""
    position: int
    """The last entry of the inbox that it knows."""
    expires_at: float


class KeptLists:
    """Any thread may use it. A request must carry its own `k` and all of its rules."""

    def __init__(self) -> None:
        self._lists: dict[Hashable, KeptList] = {}
        self._items, self._lock = 0, Lock()

    def get(self, request: Request, stamp: object, position: Callable[[], int]) -> KeptList | None:
        """The request's list, if it was made on this stamp and knows the inbox up to `position()`."""
        kept = self._lists.get(_key(request))
        if kept and kept.stamp == stamp and kept.expires_at > time.monotonic():
            return kept if kept.position >= position() else None
        return None

    def put(self, request: Request, kept: KeptList) -> None:
        with self._lock:
            self._drop(key := _key(request))
            self._lists[key] = kept
            self._items += len(kept.items)
        self.prune()

    def prune(self) -> None:
        with self._lock:
            while self._lists:
                key, oldest = next(iter(self._lists.items()))
                if self._items <= MOST_ITEMS and oldest.expires_at > time.monotonic():
                    return
                self._drop(key)

    def _drop(self, key: Hashable) -> None:
        if kept := self._lists.pop(key, None):
            self._items -= len(kept.items)


def _key(request: Request) -> Hashable:
    return replace(request, events=tuple(several(request.events)))
