"""Notices go to the `recsys` logger; progress bars go to stderr when it is a terminal."""

import logging
import sys
from collections.abc import Iterable, Sequence

log = logging.getLogger("recsys")


def track[T](steps: Sequence[T], description: str) -> Iterable[T]:
    if len(steps) < 2 or not sys.stderr.isatty():
        return steps
    from rich import console, progress  # It is slow to import, and a single request draws no bar.

    return progress.track(steps, description, console=console.Console(stderr=True), transient=True)
