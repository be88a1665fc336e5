"""Us and the peers on one split of MovieLens-1M: speed.py PEERS_PYTHON FOLDER

PEERS_PYTHON is the interpreter of an environment with benchmarks/peers/requirements.txt. FOLDER is a new
folder, in which `warehouse` is left for load.py.
"""

import json
import os
import shutil
import sys
import time
from pathlib import Path

from interfaces import as_rows, commands, recall_at_20, typical, warm_calls
from measure import Measured, data_folder, measure, print_table, recsys

from recsys import Recsys

PEERS = {
    "sasrec": "RecTools SASRec",
    "ease": "RecTools EASE",
    "als": "implicit ALS",
    "two_stage": "RecTools two-stage",
}


def peer(python: str, name: str, events: Path) -> dict[str, float]:
    # implicit runs its own threads, and asks for BLAS to run none.
    blas = 1 if name in ("als", "two_stage") else os.cpu_count()
    run = measure(
        "env", f"OPENBLAS_NUM_THREADS={blas}", python, Path(__file__).parent / "peers/run.py", name, events
    )
    found = json.loads(run.stdout)
    return {
        "Recall@20": found["recall@20"],
        "log to lists, s": run.seconds - found["singles_seconds"],
        "MB": run.megabytes,
        "all lists, s": found["all_seconds"],
        "one list, ms": 1000 * found["one_seconds"],
    }


def ours(warehouse: Path, steps: list[Measured], one_list: float) -> dict[str, float]:
    """`steps` made the warehouse and its newest model."""
    steps = [*steps, recsys(warehouse, "recommend", "--all", "--output", warehouse / "lists.parquet")]
    start = time.perf_counter()
    Recsys(warehouse).recommend(all_users=True)
    all_lists = time.perf_counter() - start
    return {
        "Recall@20": recall_at_20(recsys(warehouse, "evaluate", "--format", "json")),
        "log to lists, s": sum(step.seconds for step in steps),
        "MB": max(step.megabytes for step in steps),
        "all lists, s": all_lists,
        "one list, ms": one_list,
    }


def append_and_rebuild(warehouse: Path, folder: Path) -> dict[str, Measured]:
    events = Recsys(warehouse).sql(
        "select user_id, item_id, rating, occurred_at from features.events order by seq"
    )
    cut = len(events) * 100 // 101
    for name, rows in (("whole", events), ("most", events[:cut]), ("rest", events[cut:])):
        rows.write_csv(folder / f"{name}.csv")
    recsys(folder / "most", "build-features", folder / "most.csv")

    def build(*words: object) -> Measured:
        shutil.rmtree(folder / "built", ignore_errors=True)
        if "--append" in words:
            shutil.copytree(folder / "most", folder / "built")
        return recsys(folder / "built", "build-features", *words)

    return {
        "append 1% from CSV": typical(lambda: build(folder / "rest.csv", "--append"), 3),
        "build all from CSV": typical(lambda: build(folder / "whole.csv"), 3),
    }


def main(python: str, folder: Path) -> None:
    warehouse, events = folder / "warehouse", folder / "events.csv"
    build = recsys(warehouse, "build-features", data_folder("ml-1m"))
    recsys(
        warehouse,
        "sql",
        "select user_id, item_id, seq, split, liked from features.events",
        "--output",
        events,
    )
    fast = Path(shutil.copytree(warehouse, folder / "fast"))
    trainings = {
        "train --holdout": recsys(warehouse, "train", "--holdout"),
        "train --holdout --preset fast": recsys(fast, "train", "--holdout", "--preset", "fast"),
    }
    times = (
        {"build-features": build} | trainings | commands(warehouse) | append_and_rebuild(warehouse, folder)
    )
    print_table(as_rows(times, {}))
    rows = {label: peer(python, name, events) for name, label in PEERS.items()}
    # Our short calls follow those of the closest peer, since a shared machine's speed drifts.
    for preset, own, training in zip(("default", "fast"), (warehouse, fast), trainings.values(), strict=True):
        calls = warm_calls(own)
        rows[preset] = ours(own, [build, training], calls["API recommend(user)"])
        print_table(as_rows({}, calls))
    print_table([{"": label} | row for label, row in rows.items()])
    print("Ratios to `default`. Above 1, it is better:")
    print_table(
        [
            {"": label}
            | {key: (value / rows["default"][key]) ** (-1 if "@" in key else 1) for key, value in row.items()}
            for label, row in rows.items()
        ]
    )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
