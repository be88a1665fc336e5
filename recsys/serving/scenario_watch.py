"""Follows scenarios.toml while a server runs. A bad edit leaves the last good one in force."""

import logging
import time
from collections.abc import Callable
from pathlib import Path

from recsys.requests import Request, Rules, Scenarios
from recsys.requests.scenarios import FILE_NAME
from recsys.warehouse import RecsysError
from recsys.warehouse.digests import stamps

# An editor may empty the file before it writes it, and an empty file has no rules.
SETTLE_SECONDS = 0.2

log = logging.getLogger("recsys.service")


class ScenarioWatch:
    def __init__(self, folder: Path, check: Callable[[Rules, str | None], object]) -> None:
        """`check` raises an error for rules that do not fit the items, or a model that cannot be served."""
        self._file, self._check = folder / FILE_NAME, check
        self._stamp: object = stamps([self._file])
        self.scenarios = self._checked()
        self.error: str | None = None

    def follow(self, *, items_changed: bool) -> None:
        """A refused file is tried again when the items or models change, since it may name a new one."""
        stamp = stamps([self._file])
        if stamp == self._stamp and not (self.error and items_changed):
            return
        time.sleep(SETTLE_SECONDS)
        try:
            scenarios = self._checked()
        except RecsysError as error:
            if str(error) != self.error:
                log.warning("Still serving the earlier scenarios: %s", error)
            self.error, self._stamp = str(error), stamp
            return
        if stamps([self._file]) == stamp:
            self.scenarios, self.error, self._stamp = scenarios, None, stamp
            log.info("Now serving the scenarios: %s", ", ".join(scenarios.named) or "none")

    def _checked(self) -> Scenarios:
        scenarios = Scenarios.read(self._file.parent)
        lists = [
            (name, own, None)
            for name, own in {"always": Request(rules=scenarios.always), **scenarios.named}.items()
        ]
        varied = [
            (name, own.request, own.model)
            for name, split in scenarios.experiments.items()
            for own in split.variants
        ]
        for name, own, model in (*lists, *varied):
            try:
                self._check(own.rules & Rules(seeds=["any"] * (own.kind == "similar")), model)
            except RecsysError as error:
                raise RecsysError(f"[{name}] of {self._file}: {error}") from error
        return scenarios
