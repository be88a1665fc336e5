"""Times every command, warm API call and endpoint on one log."""

import json
import shutil
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx
import polars as pl
from load import server
from measure import RECSYS, Measured, measure, recsys

from recsys import Recsys

SAMPLED = 100


def typical(run: Callable[[], Measured], times: int = 5) -> Measured:
    return sorted((run() for _ in range(times)), key=lambda measured: measured.seconds)[times // 2]


def median_ms(call: Callable[[str], object], arguments: list[str]) -> float:
    """After three calls that warm it up."""
    seconds = []
    for argument in [*arguments[:3], *arguments]:
        start = time.perf_counter()
        call(argument)
        seconds.append(time.perf_counter() - start)
    return round(1000 * median(seconds[3:]), 1)


def sample(warehouse: Path, entity: str, count: int = SAMPLED) -> list[str]:
    query = f"select distinct {entity}_id from features.train_events order by md5({entity}_id) limit {count}"
    return Recsys(warehouse).sql(query).to_series().to_list()


def commands(warehouse: Path) -> dict[str, Measured]:
    """Whole processes, on a warehouse with a holdout model. Those that change it come last, on a copy."""
    (user,), (item,) = sample(warehouse, "user", 1), sample(warehouse, "item", 1)
    times = {"--help": typical(lambda: measure(RECSYS, "--help"))}
    for words in (["recommend", "--user", user], ["similar", "--item", item], ["explain", "--user", user]):
        times[" ".join(words[:2])] = typical(lambda words=words: recsys(warehouse, *words))
    with TemporaryDirectory() as name:
        folder = Path(name)
        copy, project = Path(shutil.copytree(warehouse, folder / "warehouse")), Recsys(warehouse)
        lists, pairs, more = (folder / f"{table}.parquet" for table in ("lists", "pairs", "more"))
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
    """Median milliseconds, with one caller."""
    users, items = sample(warehouse, "user"), sample(warehouse, "item")
    with Recsys(warehouse) as project:
        times = {
            "API recommend(user)": median_ms(project.recommend, users),
            "API recommend(events=10)": median_ms(lambda _: project.recommend(events=items[:10]), users[:20]),
            "API recommend(requests=100)": median_ms(lambda _: project.recommend(requests=users), users[:5]),
            "API similar": median_ms(project.similar, items[:20]),
            "API explain": median_ms(project.explain, users[:10]),
        }
    batch = {"requests": [{"user_id": user} for user in users]}
    with (
        server(warehouse) as (address, _),
        httpx.Client(base_url=address, timeout=60, trust_env=False) as http,
    ):

        def get(path: str) -> Callable[[str], object]:
            return lambda value: http.get(path + value).raise_for_status()

        return times | {
            "GET /health": median_ms(get("/health?"), users[:20]),
            "GET /recommend": median_ms(get("/recommend?user_id="), users[:40]),
            "POST /recommend/batch of 100": median_ms(
                lambda _: http.post("/recommend/batch", json=batch).raise_for_status(), users[:5]
            ),
            "GET /similar": median_ms(get("/similar?item_id="), items[:20]),
            "GET /explain": median_ms(get("/explain?user_id="), users[:10]),
        }


def recall_at_20(evaluation: Measured) -> float:
    rows = json.loads(evaluation.stdout)["metrics"]
    return next(row["value"] for row in rows if (row["stage"], row["metric"]) == ("reranked", "recall@20"))


def as_rows(times: dict[str, Measured], calls: dict[str, float]) -> list[dict[str, object]]:
    return [
        *({"": name, "seconds": round(run.seconds, 2), "MB": run.megabytes} for name, run in times.items()),
        *({"": name, "ms": milliseconds} for name, milliseconds in calls.items()),
    ]
