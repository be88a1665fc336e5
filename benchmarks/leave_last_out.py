"""The accuracy of the default and fast presets on MovieLens-1M, over three seeds."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import Measured, data_folder, print_spread, recsys

SEEDS = (0, 1, 2)
PRESETS = ("default", "fast")
PAPERS = ("--with-validation-history", "--all-targets")


def metrics(warehouse: Path, *options: str) -> dict[tuple[str, str], float]:
    rows = json.loads(recsys(warehouse, "evaluate", *options, "--format", "json").stdout)["metrics"]
    return {(row["stage"], row["metric"]): row["value"] for row in rows}


def train(warehouse: Path, seed: int, *options: str) -> Measured:
    return recsys(warehouse, "train", "--holdout", "--seed", seed, *options)


def accuracy(warehouse: Path, model: str) -> dict[str, float]:
    article, papers = metrics(warehouse, "--model", model), metrics(warehouse, "--model", model, *PAPERS)
    return {
        "Recall@20 ranked": article["ranked", "recall@20"],
        "Recall@20 reranked": article["reranked", "recall@20"],
        "HR@10, papers": papers["ranked", "hit_rate@10"],
        "NDCG@10, papers": papers["ranked", "ndcg@10"],
    }


def main(warehouse: Path) -> None:
    recsys(warehouse, "build-features", data_folder("ml-1m"))
    for preset in PRESETS:
        for seed in SEEDS:
            train(warehouse, seed, "--preset", preset)
        print_spread(preset, [accuracy(warehouse, f"{preset}-{number + 1}") for number in range(len(SEEDS))])
    train(warehouse, SEEDS[0], "--set", "use_wait=false", "--name", "no-wait")
    print_spread("default, without the wait", [accuracy(warehouse, "no-wait")])


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
