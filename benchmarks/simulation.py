"""Shoppers with known tastes use a real server through the whole loop: simulation.py FOLDER PART...

The part `loop` trains, serves, experiments, promotes and rolls back. `nightly` retrains on a growing log and
counts refusals. The tests run `loop` with a short training.
"""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl

from recsys import Recsys, RecsysError

RECSYS = [sys.executable, "-P", "-c", "from recsys.cli.app import main; main()"]
USERS, ITEMS, CATEGORIES, PAGE = 1500, 240, 8, 6
# The chances of a click on an item of the shopper's own category and on another, and of an order after it.
OWN_CLICK, OTHER_CLICK, ORDER = 0.3, 0.06, 0.35
UNPROMPTED_ORDER = 0.1
EXPERIMENT = f"""
[home]
k = {PAGE}
[home.variants.bestsellers]
kind = "popular"
window = "30d"
[home.variants.personal]
"""


class Shoppers:
    def __init__(self, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.tastes = self.random.integers(CATEGORIES, size=USERS + 1)

    def own_item(self, user: int) -> int:
        """Of the user's category, the earlier ones more often."""
        return int(self.tastes[user] + CATEGORIES * int(ITEMS / CATEGORIES * self.random.random() ** 2)) + 1

    def browsing(self, days: range, end: datetime) -> pl.DataFrame:
        """Visits without any list, on the days that lie so many before `end`."""
        rows = []
        for day in days:
            for user in np.flatnonzero(self.random.random(USERS) < 0.25) + 1:
                start = end - timedelta(days=day, seconds=int(self.random.integers(80_000)))
                for step in range(self.random.integers(1, 4)):
                    is_own = self.random.random() < 0.85
                    item = self.own_item(user) if is_own else int(self.random.integers(ITEMS)) + 1
                    kinds = ["view", "purchase"][: 1 + (self.random.random() < ORDER)]
                    for late, kind in enumerate(kinds):
                        rows.append((int(user), item, kind, start + timedelta(seconds=60 * step + late)))
        return pl.DataFrame(rows, ["user_id", "item_id", "event_type", "occurred_at"], orient="row")

    def respond(self, user: int, items: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], float]:
        """The events that follow a list, and how many orders were to be expected."""
        events, expected = [], UNPROMPTED_ORDER
        chosen = [(self.own_item(user), ["purchase"])] * (self.random.random() < UNPROMPTED_ORDER)
        for item in (int(row["item_id"]) for row in items):
            click = OWN_CLICK if (item - 1) % CATEGORIES == self.tastes[user] else OTHER_CLICK
            expected += click * ORDER
            if self.random.random() < click:
                chosen.append((item, ["view", "purchase"][: 1 + (self.random.random() < ORDER)]))
        for item, kinds in chosen:
            for kind in kinds:
                order = (
                    {"order_id": self.random.bytes(8).hex(), "value": 10 + item % 7}
                    if kind == "purchase"
                    else {}
                )
                events.append({"user_id": user, "item_id": item, "event_type": kind, **order})
        return events, expected


@dataclass
class Loop:
    """Each step keeps what it saw, for whoever judges the run."""

    folder: Path
    settings: Mapping[str, object]
    seed: int = 0
    said: dict[str, str] = field(default_factory=dict)
    served: list[str] = field(default_factory=list)
    expected_orders: dict[str, list[float]] = field(default_factory=dict)

    def run(self) -> None:
        project, shoppers = Recsys(self.folder), Shoppers(self.seed)
        project.build_features(shoppers.browsing(range(1, 20), datetime.now(UTC).replace(tzinfo=None)))
        self._train(project, "first", {})
        (self.folder / "scenarios.toml").write_text(EXPERIMENT)
        with serving(self.folder) as client:
            self._visit(client, shoppers)
            self._train(project, "bad", {"recall.channels": ["newest"], "shop": False, "exclude": "seen"})
            try:
                project.promote("bad")
            except RecsysError as refusal:
                self.said["promote bad"] = str(refusal)
            self._note_served(client, "first")
            self._train(project, "second", {"seed": self.seed + 1})
            self._note_served(client, "second")
            self.said["rollback"] = project.rollback()
            self._note_served(client, "first")
            self.said["promote second"] = project.promote("second")
            self._note_served(client, "second")

    @property
    def true_lift(self) -> float:
        means = {variant: float(np.mean(own)) for variant, own in self.expected_orders.items()}
        return means["personal"] / means["bestsellers"] - 1

    def _train(self, project: Recsys, name: str, settings: dict[str, object]) -> None:
        self.said[name] = project.train(settings={**self.settings, **settings}, name=name).promotion or ""

    def _visit(self, client: httpx.Client, shoppers: Shoppers) -> None:
        for first in range(1, USERS + 1, 100):
            users, events = range(first, first + 100), []
            body = {"scenario": "home", "requests": [{"user_id": user} for user in users]}
            answer = client.post("/recommend/batch", json=body).raise_for_status().json()
            for user, items, variant in zip(users, answer["lists"], answer["variants"], strict=True):
                own, expected = shoppers.respond(user, items)
                self.expected_orders.setdefault(variant, []).append(expected)
                events += own
            client.post("/events", json={"events": events}).raise_for_status()

    def _note_served(self, client: httpx.Client, expected: str) -> None:
        deadline = time.monotonic() + 60
        while client.get("/health").json()["model"] != expected and time.monotonic() < deadline:
            time.sleep(0.2)
        self.served.append(client.post("/recommend", json={}).json()["model"])


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    command = [*RECSYS, "serve", "--port", "0", "--warehouse", str(folder)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            with httpx.Client(
                base_url=server.stderr.readline().split()[3], trust_env=False, timeout=60
            ) as client:
                yield client
        finally:
            server.terminate()


def loop(folder: Path) -> None:
    run = Loop(folder / "loop", {"retriever.epochs": 4})
    run.run()
    print(
        *run.said.values(),
        f"Served in turn: {run.served}",
        f"True lift of orders: {run.true_lift:+.1%}",
        sep="\n",
    )
    subprocess.run([*RECSYS, "results", "--warehouse", run.folder], check=True)


def nightly(folder: Path) -> None:
    """Each night adds a day, and trains with another seed."""
    project, shoppers, end = Recsys(folder / "nightly"), Shoppers(1), datetime.now(UTC).replace(tzinfo=None)
    project.build_features(shoppers.browsing(range(21, 36), end))
    for night in range(21):
        project.build_features(shoppers.browsing(range(20 - night, 21 - night), end), append=True)
        print(project.train("fast", settings={"seed": night}).promotion, flush=True)
    print(project.sql("select outcome, count(*) from live.promotions group by all"))


if __name__ == "__main__":
    for part in sys.argv[2:]:
        {"loop": loop, "nightly": nightly}[part](Path(sys.argv[1]))
