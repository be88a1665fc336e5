"""Sizes beyond the real logs, from the seeded generator: scale.py FOLDER PART...

The parts are `small`, `medium`, `large`, `items`, `events` (after `large`), `training` (after `events`) and
`ray` (after `large`, with a running cluster). FOLDER keeps the logs, warehouses and models.
"""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
from interfaces import as_rows, commands, median_ms, sample, typical, warm_calls
from measure import RECSYS, Measured, measure, print_table, recsys

from recsys import Recsys
from recsys.models.folder import ModelStore
from recsys.pipeline import Pipeline
from recsys.pipeline.channels import CHANNELS
from recsys.requests import Request, Rules, Scenarios
from recsys.requests.arguments import many_requests
from recsys.search.exact import among, products
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse

# Users, items and events.
SIZES = {
    "small": (604, 388, 100_021),
    "medium": (12_080, 7_766, 2_000_418),
    "large": (60_400, 38_830, 10_002_090),
    "events": (604_000, 38_830, 100_020_900),
    "items": (100_000, 1_200_000, 15_000_000),
}
HEAVY_EVENTS = 100_000


def generated(folder: Path, size: str) -> Path:
    log = folder / f"{size}-log"
    if not log.exists():
        sizes = (
            f"--{name}={count}" for name, count in zip(("users", "items", "events"), SIZES[size], strict=True)
        )
        measure(RECSYS, "generate", log, *sizes, "--layout=parquet", "--seed=7")
    return log


def build(log: Path, warehouse: Path) -> Measured:
    run = recsys(warehouse, "build-features", log / "events*.parquet", "--items", log / "items.parquet")
    print(f"{warehouse.name}: {megabytes(warehouse)} MB on disk")
    return run


def megabytes(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*")) // 10**6


def every_interface(folder: Path, size: str) -> None:
    os.environ["RECSYS_MEMORY_LIMIT"] = "6GB"
    log, warehouse = generated(folder, size), folder / size
    if size == "large":
        heavy = pl.read_parquet(log / "events.parquet").sample(HEAVY_EVENTS, seed=0)
        heavy.with_columns(user_id=0).write_parquet(log / "events-heavy.parquet")
    times = {
        "build-features": build(log, warehouse),
        "train": recsys(warehouse, "train", "--holdout", "--preset=fast"),
    }
    print_table(as_rows(times, {}))
    print(f"The model: {megabytes(warehouse / 'models')} MB")
    print_table(as_rows(commands(warehouse), warm_calls(warehouse)))
    if size == "large":
        project = Recsys(warehouse)
        widest = (
            "select count(distinct user_key) from features.events group by item_key order by 1 desc limit 1"
        )
        print(f"The most popular item is in {project.sql(widest).item() / SIZES[size][0]:.0%} of histories")
        times = {
            f"{verb}, heavy user": recsys(warehouse, verb, "--user", 0) for verb in ("recommend", "explain")
        }
        print_table(as_rows(times, {"API recommend, heavy user": median_ms(project.recommend, ["0"] * 5)}))


def single_requests(warehouse: Path) -> list[dict[str, object]]:
    project, users = Recsys(warehouse), sample(warehouse, "user", 30)
    past = project.sql("select first_at + (last_at - first_at) / 2 from features.summary").item()
    calls = {
        "API recommend(user)": median_ms(project.recommend, users),
        "API recommend(user, as_of=)": median_ms(
            lambda user: project.recommend(user, as_of=past.replace(minute=int(user) % 60)), users
        ),
    }
    project.close()
    return as_rows(
        {"recommend --user": typical(lambda: recsys(warehouse, "recommend", "--user", users[0]), 3)}, calls
    )


def many_events(folder: Path) -> None:
    """The catalogue is that of `large`, so its model serves, and only the log and the users differ."""
    os.environ["RECSYS_MEMORY_LIMIT"] = "4GB"
    if not (folder / "events").exists():
        print_table(as_rows({"build-features": build(generated(folder, "events"), folder / "events")}, {}))
    shutil.copytree(folder / "large/models", folder / "events/models", dirs_exist_ok=True)
    for size in ("large", "events"):
        print_table([{"log": size} | row for row in single_requests(folder / size)])


def long_training(folder: Path) -> None:
    run = recsys(folder / "events", "train", "--minutes", 10, "--memory-limit", "6GB")
    print(run.stdout)
    print_table(as_rows({"train --minutes 10": run}, {}))


def with_many_items(folder: Path) -> Path:
    """Its model is trained only briefly, since it serves for timing."""
    warehouse = folder / "items"
    if not warehouse.exists():
        print_table(as_rows({"build-features": build(generated(folder, "items"), warehouse)}, {}))
    if not (warehouse / "models").exists():
        training = recsys(warehouse, "train", "--minutes=1", "--set=lists.most=1000")
        print_table(as_rows({"train": training}, {}))
    return warehouse


def many_items(folder: Path) -> None:
    warehouse = with_many_items(folder)
    users = sample(warehouse, "user", 200)
    with Session() as session, Warehouse(warehouse).reading(session):
        pipeline = Pipeline(session, ModelStore(warehouse / "models").load(None))
        print_table([index_recall(pipeline, users, where) for where in (None, "year >= 2000")])
    print_table(single_requests(warehouse))


def index_recall(pipeline: Pipeline, users: list[str], where: str | None) -> dict[str, object]:
    """The share of each channel's exact best 100 that its index finds. An equal score counts as found."""
    session, context = pipeline.session, pipeline.context
    lists = pipeline.answer(many_requests(users, None, Request(k=100, rules=Rules(where)), Scenarios()))
    offered, seen = session.read("moment.offered")["item_key"], session.read("batch.excluded")
    row: dict[str, object] = {
        "filter": where or "none",
        "items": len(offered),
        "mean list": len(lists.filter(pl.col("rank") <= 20)) / 200,
    }
    for name in ("retriever", "content_neighbours"):
        space = CHANNELS[name].space(context)
        queries, vectors, rows = space.requests.values, space.items.values, space.items.positions(offered)
        pairs = among(vectors, np.sort(rows[rows >= 0]))(queries, 100, space.positions(seen)[1])
        exact = pl.DataFrame(
            {"request": space.requests.keys[pairs[0]], "score": products(queries, vectors, pairs)}
        )
        floors = exact.group_by("request").agg(floor=pl.col("score").top_k(100).min())
        found = space.recall(context, pipeline.channel_names.index(name))
        found = found.join(floors, "request").filter(pl.col("score") >= pl.col("floor"))
        row[name] = found.group_by("request").len()["len"].clip(0, 100).sum() / (100 * len(floors))
    return row


def on_ray(folder: Path) -> None:
    warehouse = Path(shutil.copytree(folder / "large", folder / "ray"))
    outputs = {engine: folder / f"{engine}.parquet" for engine in ("local", "ray")}
    times = {
        f"recommend --all --engine {engine}": recsys(
            warehouse, "recommend", "--all", "--engine", engine, "--output", file
        )
        for engine, file in outputs.items()
    }
    print_table(as_rows(times, {}))
    local, ray = map(pl.read_parquet, outputs.values())
    print(f"Equal lists and scores: {local.equals(ray)}")
    print(f"A recorded run: {(megabytes(warehouse) - megabytes(folder / 'large')) // 2} MB")
    shutil.rmtree(warehouse)


if __name__ == "__main__":
    others = {"events": many_events, "training": long_training, "items": many_items, "ray": on_ray}
    for part in sys.argv[2:]:
        print(f"## {part}", flush=True)
        os.environ.pop("RECSYS_MEMORY_LIMIT", None)
        if part in others:
            others[part](Path(sys.argv[1]))
        else:
            every_interface(Path(sys.argv[1]), part)
