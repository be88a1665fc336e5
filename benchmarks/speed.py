"""Us, an earlier release and the peers on MovieLens-1M: speed.py FOLDER PEERS_PYTHON EARLIER_PYTHON

PEERS_PYTHON is the interpreter of an environment with benchmarks/peers/requirements.txt, and EARLIER_PYTHON
that of one with the earlier release and its extra `serve`. FOLDER is shared with scale.py, whose large
catalogue takes long to train and is kept.
"""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path
from statistics import median

from interfaces import recall_at_20, typical
from load import server, traffic
from measure import RECSYS, data_folder, measure, print_table, recsys
from scale import with_many_items

from recsys import Recsys

HERE, TURNS = Path(__file__).parent, 3
PEERS = {"two_stage": "RecTools two-stage", "als": "implicit ALS", "sasrec": "RecTools SASRec, untuned"}
Row = dict[str, float]


def peer(python: str, name: str, events: Path) -> Row:
    # implicit runs its own threads, and asks for BLAS to run none.
    blas = 1 if name in ("als", "two_stage") else os.cpu_count()
    run = measure("env", f"OPENBLAS_NUM_THREADS={blas}", python, HERE / "peers/run.py", name, events)
    found = json.loads(run.stdout)
    return {
        "Recall@20": found["recall@20"],
        "log to lists, s": run.seconds - found["singles_seconds"],
        "MB": run.megabytes,
        "all lists, not recorded, s": found["all_seconds"],
        "one list, ms": 1000 * found["one_seconds"],
    }


def log_to_lists(command: Path, warehouse: Path) -> Row:
    shutil.rmtree(warehouse, ignore_errors=True)
    steps = [
        measure(command, *words, "--warehouse", warehouse)
        for words in (
            ["build-features", data_folder("ml-1m")],
            ["train", "--holdout"],
            ["recommend", "--all", "--output", warehouse / "lists.parquet"],
        )
    ]
    return {
        "Recall@20": recall_at_20(measure(command, "evaluate", "--format=json", "--warehouse", warehouse)),
        "log to lists, s": sum(step.seconds for step in steps),
        "MB": max(step.megabytes for step in steps),
    }


def serving(command: Path, warehouse: Path, users: list[str], items: list[str]) -> Row:
    """On a copy. An earlier release may take no events, so only this one gets a shop's mix."""
    copy = Path(shutil.copytree(warehouse, warehouse.with_name("copy")))
    row: Row = json.loads(measure(command.with_name("python"), "-P", HERE / "probe.py", copy).stdout)
    with server(copy, command=command) as (address, _):
        row["HTTP a second"], row["HTTP p99, ms"] = asyncio.run(traffic(address, users))
        if command == RECSYS:
            row["a shop's mix a second"], _ = asyncio.run(traffic(address, users[::-1], items))
    shutil.rmtree(copy)
    return row


def shown(label: str, row: Row) -> None:
    print_table([{"": label} | row])


def main(folder: Path, peers: str, earlier: Path) -> None:
    large, warehouse, events = with_many_items(folder), folder / "this", folder / "events.csv"
    cold = typical(lambda: recsys(large, "recommend", "--user", 1), TURNS)
    shown("1.2 million items", {"cold request, s": cold.seconds, "MB": cold.megabytes})
    commands = {"this": RECSYS, "earlier": earlier.with_name("recsys")}
    for name, command in commands.items():
        shown(name, log_to_lists(command, folder / name))
    project = Recsys(warehouse)
    users, items = (
        project.sql(f"select {e}_id from features.{e}s")[:, 0].to_list() for e in ("user", "item")
    )
    # The releases take turns, since a shared machine's speed drifts.
    turns = [
        {name: serving(own, folder / name, users, items) for name, own in commands.items()}
        for _ in range(TURNS)
    ]
    for name in commands:
        shown(name, {figure: median(turn[name][figure] for turn in turns) for figure in turns[0][name]})
    project.sql("select user_id, item_id, seq, split, liked from features.events").write_csv(events)
    for name, label in PEERS.items():
        shown(label, peer(peers, name, events))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
