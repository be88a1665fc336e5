"""Accuracy by the papers' protocol: leave_last_out.py [ml-1m] [amazon-beauty] [amazon-sports]"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Measured, data_folder, print_spread, recsys

SEEDS = (0, 1, 2)
PAPERS = ("--with-validation-history", "--all-targets")
# These parts know the request's time, or what other users did just before it.
TIMELESS = (
    "--set=use_wait=false",
    '--set=recall.channels=["retriever", "new_items", "content_neighbours"]',
    '--set=ranker.signals=["channels", "taste", "visit", "approval", "content_neighbours", "affinity", '
    '"shared_words", "retriever"]',
)


def metrics(warehouse: Path, *options: str) -> dict[tuple[str, str], float]:
    rows = json.loads(recsys(warehouse, "evaluate", *options, "--format", "json").stdout)["metrics"]
    return {(row["stage"], row["metric"]): row["value"] for row in rows}


def train(warehouse: Path, seed: int, *options: str) -> Measured:
    return recsys(warehouse, "train", "--holdout", "--seed", seed, *options)


def accuracy(warehouse: Path, seed: int, *options: str) -> dict[str, float]:
    train(warehouse, seed, *options)
    found = metrics(warehouse, *PAPERS)
    return {
        f"{metric}, {stage}": found[stage, metric]
        for stage in ("ranked", "recall:retriever")
        for metric in ("hit_rate@10", "ndcg@10")
    }


def main(warehouse: Path, log: str) -> None:
    folder = data_folder(log)
    files = [folder] if log == "ml-1m" else [folder / "events.parquet", "--items", folder / "items.parquet"]
    recsys(warehouse, "build-features", *files, "--split=leave-last-out")
    print_spread(log, [accuracy(warehouse, seed) for seed in SEEDS])
    print_spread(f"{log}, without the time", [accuracy(warehouse, SEEDS[0], *TIMELESS)])


if __name__ == "__main__":
    for name in sys.argv[1:] or ("ml-1m", "amazon-beauty", "amazon-sports"):
        with TemporaryDirectory() as scratch:
            main(Path(scratch), name)
