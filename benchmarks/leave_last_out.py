"""The default and fast presets on MovieLens-1M, beside SASRec: leave_last_out.py [PEERS_PYTHON]

PEERS_PYTHON is the interpreter of an environment with benchmarks/peers/requirements.txt.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import data_folder, measure, print_spread, print_table, recsys

SEEDS = (0, 1, 2)
PAPERS = ("--with-validation-history", "--all-targets")


def metrics(warehouse: Path, *options: str) -> dict[tuple[str, str], float]:
    rows = json.loads(recsys(warehouse, "evaluate", *options, "--format", "json").stdout)["metrics"]
    return {(row["stage"], row["metric"]): row["value"] for row in rows}


def figures(warehouse: Path, seed: int, *options: str) -> dict[str, float]:
    training = recsys(warehouse, "train", "--holdout", "--seed", seed, *options)
    article, papers = metrics(warehouse), metrics(warehouse, *PAPERS)
    return {
        "Recall@20 ranked": article["ranked", "recall@20"],
        "Recall@20 reranked": article["reranked", "recall@20"],
        "HR@10, papers": papers["ranked", "hit_rate@10"],
        "NDCG@10, papers": papers["ranked", "ndcg@10"],
        "train seconds": training.seconds,
        "train MB": training.megabytes,
    }


def main(warehouse: Path, peers_python: str | None) -> None:
    recsys(warehouse, "build-features", data_folder("ml-1m"))
    for preset in ("default", "fast"):
        print_spread(preset, [figures(warehouse, seed, "--preset", preset) for seed in SEEDS])
    print_spread("default, without the wait", [figures(warehouse, SEEDS[0], "--set", "use_wait=false")])
    if peers_python:
        events = warehouse / "events.csv"
        recsys(
            warehouse,
            "sql",
            "select user_id, item_id, seq, split, liked from features.events",
            "--output",
            events,
        )
        peer = measure(peers_python, Path(__file__).with_name("peers") / "sasrec.py", events)
        print_table(
            [{"peer": "SASRec", **json.loads(peer.stdout), "seconds": peer.seconds, "MB": peer.megabytes}]
        )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder), next(iter(sys.argv[1:]), None))
