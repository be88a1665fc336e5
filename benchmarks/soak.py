"""Sends the last tenth of the news log to a server that is killed again and again: soak.py FOLDER

Meanwhile lists are requested, an analyst's shell opens and closes, and a model is trained. It needs
RECSYS_DATA_DIR. The tests run a short form of it.
"""

import os
import random
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from threading import Event

import duckdb
import httpx
import polars as pl
import psutil

from recsys import Recsys

RECSYS = [sys.executable, "-P", "-c", "from recsys.cli.app import main; main()"]
SHELL = """import duckdb, sys, time
db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read")
db.sql("select count(*) from features.events").fetchall()
time.sleep(float(sys.argv[3]))"""
SENDERS, MOST_IN_CALL = 3, 20
# Keys follow the order of arrival, so ids take their place.
_BY_ITEM = "from features.{} join (select item_key, item_id from features.items) using (item_key)"
_PREVIOUS = "(select item_id from features.items where item_key = previous_key_{})"
FEATURES = {
    "events": "select * exclude (user_key, item_key) from features.events",
    "summary": "from features.summary",
    "types": "from raw.event_types",
    "users": "select * exclude (user_key) from features.users",
    "items": "select * exclude (item_key) from features.items",
    "timeline": "select columns(lambda name: name not like '%key%'), "
    + ", ".join(map(_PREVIOUS.format, (1, 2, 3)))
    + _BY_ITEM.format("timeline"),
    "debuts": "select * exclude (item_key) " + _BY_ITEM.format("debuts"),
    "genres": "select * exclude (item_key) " + _BY_ITEM.format("item_genres"),
    "contents": "select * exclude (item_key) from features.item_contents",
    "attributes": """select own.* exclude (entity_key), ids.attribute_value from features.attributes as own
        join features.attributes as ids using (entity, entity_key) where ids.attribute = entity || '_id'""",
}


def features_of(folder: Path) -> dict[str, list[tuple[object, ...]]]:
    """All features, as a plain DuckDB client reads them."""
    with duckdb.connect(folder / "warehouse.duckdb", read_only=True) as db:
        return {name: db.sql(f"from ({query}) order by all").fetchall() for name, query in FEATURES.items()}


class Soak:
    """`events` have the fields of POST /events, `event_id` among them."""

    def __init__(self, folder: Path, events: pl.DataFrame, kills: int, seconds: float, seed: int) -> None:
        self.folder, self.events, self.kills, self.seed = folder, events, kills, seed
        self._pause = seconds * SENDERS * MOST_IN_CALL / 2 / len(events)
        self._port, self._life, self._is_up, self._is_over = 0, 0, Event(), Event()
        self.failures: list[str] = []
        self.megabytes: list[int] = []
        self.lists = self.shells = 0

    def run(self, training: Sequence[str]) -> None:
        server = self._start()
        with ThreadPoolExecutor(SENDERS + 3) as pool:
            try:
                work = [pool.submit(self._send, own) for own in range(SENDERS)]
                work.append(pool.submit(self._train, training))
                others = [pool.submit(job) for job in (self._ask, self._analyse)]
                chance = random.Random(self.seed)
                for _ in range(self.kills):
                    time.sleep(chance.uniform(0.1, 2.5))
                    self._is_up.clear()
                    self._life += 1
                    with server:
                        server.kill()
                    server = self._start()
                while not all(job.done() for job in work):
                    self.megabytes.append(psutil.Process(server.pid).memory_info().rss // 2**20)
                    time.sleep(1)
            finally:
                self._is_over.set()
                self._is_up.set()
                self._life += 1
                with server:
                    server.kill()
            for job in (*work, *others):
                job.result()

    def stored_ids(self) -> list[str]:
        """The ids of the sent events, once they have reached the file without any command of ours."""
        ids, deadline = [], time.monotonic() + 120
        while len(set(ids)) < len(self.events) and time.monotonic() < deadline:
            time.sleep(0.5)
            with suppress(duckdb.IOException), duckdb.connect(self.folder / "warehouse.duckdb", True) as db:
                ids = [id for (id,) in db.sql("select event_id from raw.events").fetchall() if id]
        return sorted(ids)

    def rebuilt(self, folder: Path, items: Path) -> Path:
        log = Recsys(self.folder).sql(
            "select user_id, item_id, occurred_at, event_type, rating from raw.events order by position"
        )
        Recsys(folder).build_features(log[[column.name for column in log if column.count()]], items=items)
        return folder

    def _start(self) -> subprocess.Popen[str]:
        command = [*RECSYS, "serve", "--port", str(self._port), "--warehouse", str(self.folder)]
        server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert server.stderr
        announcement = server.stderr.readline()
        if not announcement.startswith("Serving"):
            server.terminate()
            raise RuntimeError(announcement + server.communicate()[1])
        self._port = int(announcement.split()[3].rpartition(":")[2])
        self._is_up.set()
        return server

    def _call(self, client: httpx.Client, path: str, body: object) -> bool:
        """Whether it was answered. It has failed if it was refused, or broke off without a kill."""
        life = self._life
        if not self._is_up.wait() or life != self._life or self._is_over.is_set():
            return False
        try:
            answer = client.post(f"http://127.0.0.1:{self._port}{path}", json=body)
        except httpx.TransportError as error:
            self.failures += [f"{path}: {error!r}"] * (life == self._life)
            return False
        self.failures += [f"{path}: {answer.text}"] * answer.is_error
        return True

    def _repeat(self, step: Callable[[httpx.Client], bool]) -> None:
        # Each call has a new connection, so none is left over from before a kill.
        with httpx.Client(trust_env=False, timeout=60, headers={"Connection": "close"}) as client:
            while not self._is_over.is_set() and step(client):
                pass

    def _send(self, sender: int) -> None:
        chance, left = random.Random(self.seed + sender), self.events.gather_every(SENDERS, sender).to_dicts()

        def step(client: httpx.Client) -> bool:
            size = chance.randint(1, MOST_IN_CALL)
            if self._call(client, "/events", {"events": left[:size]}) and chance.random() > 0.1:
                del left[:size]  # One call in ten is sent twice.
                time.sleep(self._pause)
            return bool(left)

        self._repeat(step)

    def _ask(self) -> None:
        chance, users = random.Random(self.seed), self.events["user_id"].to_list()

        def step(client: httpx.Client) -> bool:
            self.lists += self._call(client, "/recommend", {"user_id": chance.choice(users)})
            time.sleep(0.05)
            return True

        self._repeat(step)

    def _analyse(self) -> None:
        chance = random.Random(self.seed)
        while not self._is_over.wait(chance.uniform(0, 3)):
            how = [
                str(self.folder / "warehouse.duckdb"),
                chance.choice(["read", "write"]),
                chance.uniform(0, 4),
            ]
            shell = subprocess.run(
                [sys.executable, "-c", SHELL, *map(str, how)], capture_output=True, check=False
            )
            self.shells += shell.returncode == 0

    def _train(self, options: Sequence[str]) -> None:
        command = [*RECSYS, "train", *options, "--warehouse", str(self.folder)]
        subprocess.run(command, capture_output=True, check=True)


def main(folder: Path) -> None:
    news = Path(os.environ["RECSYS_DATA_DIR"], "caixin-news")
    clicks = pl.read_csv(news / "clicks.csv").sort("read_time", maintain_order=True)
    log = clicks.select("user_id", item_id="news_id", occurred_at="read_time")
    cut, items = len(log) * 9 // 10, folder / "items.parquet"
    folder.mkdir(parents=True)
    pl.read_csv(news / "news.csv").select(item_id="news_id", title="news_title").write_parquet(items)
    Recsys(folder / "live").build_features(log[:cut], items=items)
    training = ["--preset", "fast"]
    subprocess.run([*RECSYS, "train", *training, "--warehouse", folder / "live"], check=True)
    sent = log[cut:].with_row_index("event_id").with_columns(event_id=pl.format("e{}", "event_id"))
    soak = Soak(folder / "live", sent, kills=20, seconds=120, seed=0)
    soak.run(training)
    print(f"{len(sent):,} events, {soak.lists:,} lists, {soak.shells} shells. Failures: {soak.failures}")
    print("Each stored once:", soak.stored_ids() == sorted(sent["event_id"]))
    print(
        "Equal to a rebuild:", features_of(soak.folder) == features_of(soak.rebuilt(folder / "whole", items))
    )
    print("The last server's MB, every ten seconds:", soak.megabytes[::10])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
