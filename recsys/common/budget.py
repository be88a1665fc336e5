"""Shares a time budget out among the networks that one training fits."""

import time
from collections.abc import Callable

# A network gets at least this share of the budget, even if the work before it has used it all up.
LEAST_SHARE = 0.1


class Budget:
    def __init__(self, minutes: float | None = None) -> None:
        self._seconds = float("inf") if minutes is None else 60 * minutes
        self._start = time.monotonic()

    def stage(self, share: float) -> Callable[[], bool]:
        """Start a stage that may take this share of the time left. Returns a check of whether it is late."""
        now = time.monotonic()
        end = now + max(share * (self._start + self._seconds - now), LEAST_SHARE * self._seconds)
        return lambda: time.monotonic() > end
