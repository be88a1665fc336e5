"""Loads `recsys serve` on loopback with 32 clients: load.py WAREHOUSE [SECONDS]

It works on a copy of WAREHOUSE, which needs a model. Each minute has one append or one swap.
"""

import asyncio
import csv
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp
import numpy as np
import psutil
from measure import RECSYS, print_table, recsys

from recsys import Recsys

CLIENTS = 32
PERIOD_SECONDS, TRAFFIC_SECONDS = 60, 15
APPENDED_EVENTS = 1000


@contextmanager
def server(warehouse: Path, *options: str, command: Path = RECSYS) -> Iterator[tuple[str, psutil.Process]]:
    words = [command, "serve", "--port", "0", "--warehouse", warehouse, *options]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            yield process.stderr.readline().split()[3], psutil.Process(process.pid)
        finally:
            process.terminate()


async def traffic(address: str, users: list[str], items: Sequence[str] = ()) -> tuple[float, float]:
    """Calls a second, and their p99 in ms. Without `items`, each asks for a user who has no kept list.

    With them it is a shop's mix: one call in five is an event, and half of the others repeat a view.
    """
    fresh, latencies = cycle(users), []

    async def client(http: aiohttp.ClientSession) -> None:
        user = next(fresh)
        while (asked := time.perf_counter()) < start + TRAFFIC_SECONDS:
            if items and random.random() < 0.2:
                path, body = "/events", {"events": [{"user_id": user, "item_id": random.choice(items)}]}
            else:
                user = user if items and random.random() < 0.5 else next(fresh)
                path, body = "/recommend", {"user_id": user}
            async with http.post(path, json=body, raise_for_status=True) as answer:
                await answer.read()
            latencies.append(time.perf_counter() - asked)

    async with aiohttp.ClientSession(address) as http:
        start = time.perf_counter()
        await asyncio.gather(*(client(http) for _ in range(CLIENTS)))
    return len(latencies) / (time.perf_counter() - start), 1000 * float(np.percentile(latencies, 99))


@dataclass
class Period:
    latencies: list[float] = field(default_factory=list)
    errors: int = 0


class Changes:
    """Appends events of known users and items, or publishes a copy of the model, by turns."""

    def __init__(self, warehouse: Path) -> None:
        project = Recsys(warehouse)
        self.users = project.sql("select user_id from features.users")["user_id"].to_list()
        self._items = project.sql("select item_id from features.items")["item_id"].to_list()
        self._newest = project.sql("select last_at from features.summary").item()
        self._warehouse, self._model = warehouse, warehouse / "models" / project.models()["model"][-1]

    def make(self, number: int) -> str:
        if number % 2:
            shutil.copytree(self._model, self._model.with_name(".copy")).rename(
                f"{self._model}-copy{number:03}"
            )
            recsys(self._warehouse, "promote", f"{self._model.name}-copy{number:03}", "--force")
            return "model swap"
        file = self._warehouse / "more.csv"
        with file.open("w", newline="") as stream:
            rows = csv.writer(stream)
            rows.writerow(["user_id", "item_id", "rating", "timestamp"])
            for _ in range(APPENDED_EVENTS):
                self._newest += timedelta(seconds=1)
                rows.writerow([random.choice(self.users), random.choice(self._items), 5, self._newest])
        recsys(self._warehouse, "build-features", file, "--append")
        return "append"


async def load(
    address: str, process: psutil.Process, changes: Changes, seconds: int
) -> list[dict[str, object]]:
    periods = [Period()]
    deadline = time.perf_counter() + seconds

    async def client(http: aiohttp.ClientSession) -> None:
        while (start := time.perf_counter()) < deadline:
            try:
                async with http.post("/recommend", json={"user_id": random.choice(changes.users)}) as answer:
                    is_good = answer.ok and len((await answer.json())["items"]) == 20
            except aiohttp.ClientError:
                is_good = False
            periods[-1].latencies.append(time.perf_counter() - start)
            periods[-1].errors += not is_good

    def row(label: object, parts: list[Period]) -> dict[str, object]:
        latencies = np.concatenate([part.latencies for part in parts])
        median, slow = (1000 * np.percentile(latencies, [50, 99])).round()
        rate = round(len(latencies) / (len(parts) * PERIOD_SECONDS))
        errors = sum(part.errors for part in parts)
        return {"minute": label, "requests/s": rate, "median ms": median, "p99 ms": slow, "errors": errors}

    rows = []
    async with aiohttp.ClientSession(address) as http:
        clients = asyncio.gather(*(client(http) for _ in range(CLIENTS)))
        for number in range(seconds // PERIOD_SECONDS):
            clock = asyncio.create_task(asyncio.sleep(PERIOD_SECONDS))
            await asyncio.sleep(PERIOD_SECONDS / 6)
            change = await asyncio.to_thread(changes.make, number)
            await clock
            periods.append(Period())
            async with http.get("/health") as answer:
                health = await answer.json()
            state = {
                "MB": process.memory_info().rss // 2**20,
                "model": health["model"],
                "events": health["events"],
            }
            rows.append(row(number + 1, periods[-2:-1]) | {"change": change} | state)
        await clients
    return [*rows, row("all", periods[:-1])]


def main(warehouse: Path, seconds: int) -> None:
    random.seed(0)
    with TemporaryDirectory() as folder:
        copy = Path(shutil.copytree(warehouse, Path(folder, "warehouse")))
        changes = Changes(copy)
        with server(copy) as (address, process):
            print_table(asyncio.run(load(address, process, changes, seconds)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 600)
