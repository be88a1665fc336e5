"""What live writes cost: live.py FOLDER PART...

The part `appends` adds 1,000 events to 100,000 and to 10 million, and `hundred` to 100 million. `server`
and `logging` need a warehouse with a model in FOLDER/served, and work on a copy.
"""

import asyncio
import random
import shutil
import sys
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import aiohttp
import polars as pl
from load import server
from measure import print_table, recsys
from scale import build, generated

from recsys import Recsys

APPENDED, REPEATS, SECONDS = 1000, 5, 10


def appends(folder: Path, sizes: tuple[str, ...]) -> None:
    """The sizes take turns. The events are of known users and items, and follow the log's last."""
    seconds: dict[str, dict[str, list[float]]] = {size: {"command": [], "Python": []} for size in sizes}
    for size in sizes:
        if not (folder / size).exists():
            print(f"Built in {build(generated(folder, size), folder / size).seconds:.1f} s")
    for _ in range(REPEATS):
        for size, by_interface in seconds.items():
            project = Recsys(folder / size)
            by_interface["command"].append(
                recsys(folder / size, "build-features", _next_events(project, folder), "--append").seconds
            )
            file, start = _next_events(project, folder), time.perf_counter()
            project.build_features(file, append=True)
            by_interface["Python"].append(time.perf_counter() - start)
    print_table([{"log": size} | {n: median(s) for n, s in own.items()} for size, own in seconds.items()])


def _next_events(project: Recsys, folder: Path) -> Path:
    users, items = (project.sql(f"select {e}_id from features.{e}s")[:, 0] for e in ("user", "item"))
    last = project.sql("select last_at from features.summary").item()
    columns = {
        "user_id": users.sample(APPENDED, with_replacement=True),
        "item_id": items.sample(APPENDED, with_replacement=True),
        "rating": 5,
        "timestamp": [last + timedelta(seconds=1 + number) for number in range(APPENDED)],
    }
    pl.DataFrame(columns).write_csv(folder / "more.csv")
    return folder / "more.csv"


class Client:
    def __init__(self, http: aiohttp.ClientSession, users: list[str], items: list[str]) -> None:
        self._http, self._users, self._items, self._turn = http, users, items, 0

    def next_user(self) -> str:
        self._turn += 1
        return self._users[self._turn % len(self._users)]

    async def ask(self, user: str) -> float:
        return await self._milliseconds("/recommend", {"user_id": user})

    async def send(self, users: list[str]) -> float:
        events = [
            {
                "user_id": user,
                "item_id": random.choice(self._items),
                "event_id": f"e{random.getrandbits(64):x}",
            }
            for user in users
        ]
        return await self._milliseconds("/events", {"events": events})

    async def _milliseconds(self, path: str, body: object) -> float:
        start = time.perf_counter()
        async with self._http.post(path, json=body, raise_for_status=True) as answer:
            await answer.read()
        return 1000 * (time.perf_counter() - start)


async def _per_second(clients: int, call: Callable[[], Awaitable[float]]) -> float:
    async def repeat() -> int:
        calls = 0
        while time.perf_counter() < start + SECONDS:
            await call()
            calls += 1
        return calls

    start = time.perf_counter()
    return sum(await asyncio.gather(*(repeat() for _ in range(clients)))) / (time.perf_counter() - start)


async def _figures(address: str, users: list[str], items: list[str]) -> dict[str, object]:
    # An idle connection is dropped here before the server drops it, which would fail a call.
    async with aiohttp.ClientSession(address, connector=aiohttp.TCPConnector(keepalive_timeout=2)) as http:
        client = Client(http, users, items)
        lists = await _per_second(32, lambda: client.ask(client.next_user()))
        turns = []
        for _ in range(100):
            plain, user = await client.ask(client.next_user()), client.next_user()
            turns.append((plain, await client.send([user]), await client.ask(user), await client.ask(user)))
        names = "plain list ms", "one event ms", "list after it ms", "kept list ms"
        singles = await _per_second(32, lambda: client.send([random.choice(users)]))
        calls, meanwhile = await asyncio.gather(
            _per_second(2, lambda: client.send(random.choices(users, k=100))),
            _per_second(4, lambda: client.ask(client.next_user())),
        )
    medians = dict(zip(names, map(median, zip(*turns, strict=True)), strict=True))
    rates = {"single events/s": singles, "events/s": 100 * calls, "lists/s meanwhile": meanwhile}
    return {"lists/s": lists, **medians, **rates}


def serving(folder: Path) -> None:
    rows = []
    for workers in (1, 2):
        with TemporaryDirectory(dir=folder) as temporary:
            copy = Path(shutil.copytree(folder / "served", Path(temporary, "warehouse")))
            users, items = (
                Recsys(copy).sql(f"select {e}_id from features.{e}s")[:, 0] for e in ("user", "item")
            )
            with server(copy, f"--workers={workers}") as (address, _):
                figures = asyncio.run(_figures(address, users.shuffle(0).to_list(), items.to_list()))
                rows.append({"workers": workers} | figures)
    print_table(rows)


def logging(folder: Path) -> None:
    """Two servers take turns, of which one records its lists."""

    async def medians(addresses: list[str], users: list[str]) -> list[float]:
        async with aiohttp.ClientSession(addresses[0]) as one, aiohttp.ClientSession(addresses[1]) as other:
            clients = [Client(http, users, []) for http in (one, other)]
            turns = [[await own.ask(user) for own in clients for _ in range(2)] for user in users[:300]]
        return list(map(median, zip(*turns, strict=True)))

    with TemporaryDirectory(dir=folder) as temporary, ExitStack() as stack:
        addresses = []
        for days in (0, 90):
            copy = Path(shutil.copytree(folder / "served", Path(temporary, str(days))))
            (copy / "config.toml").write_text(f"[serve]\nkeep_days = {days}")
            addresses.append(stack.enter_context(server(copy, f"--config={copy / 'config.toml'}"))[0])
        users = Recsys(copy).sql("select user_id from features.users")["user_id"].to_list()
        names = "new list ms", "kept ms", "new list ms, recorded", "kept ms, recorded"
        print_table([dict(zip(names, asyncio.run(medians(addresses, users)), strict=True))])


PARTS: dict[str, Callable[[Path], None]] = {
    "appends": lambda folder: appends(folder, ("small", "large")),
    "hundred": lambda folder: appends(folder, ("events",)),
    "server": serving,
    "logging": logging,
}

if __name__ == "__main__":
    random.seed(0)
    for part in sys.argv[2:]:
        PARTS[part](Path(sys.argv[1]))
