"""Times every command, warm API call and endpoint on one log."""

import json
import shutil
import time
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import polars as pl
from load import server
from measure import RECSYS, Measured, measure, recsys

from recsys import Recsys

SAMPLED, WARMING = 100, 2


def typical(run: Callable[[], Measured], times: int = 5) -> Measured:
    return sorted((run() for _ in range(times)), key=lambda measured: measured.seconds)[times // 2]


def median_ms(call: Callable[[str], object], arguments: list[str]) -> float:
    """The first calls only warm it up. No argument comes twice, since a server would keep its list."""
    seconds = []
    for argument in arguments:
        start = time.perf_counter()
        call(argument)
        seconds.append(time.perf_counter() - start)
    return round(1000 * median(seconds[WARMING:]), 1)


def sample(warehouse: Path, entity: str, count: int = SAMPLED) -> list[str]:
    query = f"select distinct {entity}_id from features.train_events order by md5({entity}_id) limit {count}"
    return Recsys(warehouse).sql(query).to_series().to_list()


def commands(warehouse: Path) -> dict[str, Measured]:
    """Whole processes, on a warehouse with a holdout model. Those that change it come last, on a copy."""
    (user,), (item,) = sample(warehouse, "user", 1), sample(warehouse, "item", 1)
    times = {"--help": typical(lambda: measure(RECSYS, "--help"))}
    for words in (
        ["recommend", "--user", user],
        ["similar", "--item", item],
        ["explain", "--user", user],
        ["popular"],
    ):
        times[" ".join(words[:2])] = typical(lambda words=words: recsys(warehouse, *words), 3)
    with TemporaryDirectory() as name:
        folder = Path(name)
        copy, project = Path(shutil.copytree(warehouse, folder / "warehouse")), Recsys(warehouse)
        lists, pairs, more, few = (folder / f"{name}.parquet" for name in ("lists", "pairs", "more", "few"))
        pl.DataFrame({"item_id": sample(warehouse, "item")}).write_parquet(few)
        events = "select user_id, item_id, rating, occurred_at from features.events where seq % 100 = 0"
        project.sql(events).rename({"occurred_at": "as_of"}).write_parquet(pairs)
        project.sql(events).with_columns(pl.col("occurred_at") + timedelta(days=1)).write_parquet(more)
        for label, words in {
            "recommend --all": ["--output", lists],
            "export": [folder / "stages"],
            "evaluate": ["--format", "json"],
            "report": ["--output", folder / "report.html"],
            "import-lists": [lists],
            "compare": [2, 3],
            "features": [pairs, "--output", folder / "features.parquet"],
            "rank": ["--user", user, "--items", few],
            "audience": ["--item", item],
            "results": [],
            "sql": ["select count(*) from stages.latest"],
            "status": [],
            "models": [],
            "runs": [],
            "remove --run": [1],
            "build-features --append": [more],
            "remove --user": [user],
        }.items():
            times[label] = recsys(copy, *label.split(), *words)
    return times


def warm_calls(warehouse: Path) -> dict[str, float]:
    """Median milliseconds, with one caller. It adds some events."""
    users, items = sample(warehouse, "user"), sample(warehouse, "item")
    # For each call: how often to make it, its Python form, and the endpoint's path and body.
    calls: dict[str, tuple[int, Callable[[Recsys, str], object], str, Callable[[str], object]]] = {
        "recommend": (20, lambda p, u: p.recommend(u), "/recommend", lambda u: {"user_id": u}),
        "100 users": (
            2,
            lambda p, _: p.recommend(requests=users),
            "/recommend/batch",
            lambda _: {"requests": [{"user_id": user} for user in users]},
        ),
        "similar": (
            10,
            lambda p, u: p.similar(items[0], user=u),
            "/similar",
            lambda u: {"user_id": u, "item_id": items[0]},
        ),
        "rank": (10, lambda p, u: p.rank(u, items=items), "/rank", lambda u: {"user_id": u, "items": items}),
        "popular": (10, lambda p, u: p.popular(user=u), "/popular", lambda u: {"user_id": u}),
        "explain": (3, lambda p, u: p.explain(u), "/explain", lambda u: {"user_id": u}),
        "audience": (1, lambda p, _: p.audience(items[0]), "/audience", lambda _: {"item_id": items[0]}),
        "one event": (
            10,
            lambda p, u: p.add_events([{"user_id": u, "item_id": items[0]}]),
            "/events",
            lambda u: {"events": [{"user_id": u, "item_id": items[1]}]},
        ),
    }
    with Recsys(warehouse) as project:
        times = {
            f"Python {name}": median_ms(partial(method, project), users[: count + WARMING])
            for name, (count, method, _, _) in calls.items()
        }
    with (
        server(warehouse) as (address, _),
        httpx.Client(base_url=address, timeout=600, trust_env=False) as http,
    ):

        def post(path: str, body: Callable[[str], object], user: str) -> None:
            http.post(path, json=body(user)).raise_for_status()

        return times | {
            f"HTTP {name}": median_ms(partial(post, path, body), users[: count + WARMING])
            for name, (count, _, path, body) in calls.items()
        }


def recall_at_20(evaluation: Measured) -> float:
    rows = json.loads(evaluation.stdout)["metrics"]
    return next(row["value"] for row in rows if (row["stage"], row["metric"]) == ("reranked", "recall@20"))


def as_rows(times: dict[str, Measured], calls: dict[str, float]) -> list[dict[str, object]]:
    return [
        *({"": name, "seconds": round(run.seconds, 2), "MB": run.megabytes} for name, run in times.items()),
        *({"": name, "ms": milliseconds} for name, milliseconds in calls.items()),
    ]
