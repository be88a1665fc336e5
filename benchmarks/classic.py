"""The classic preset on MovieLens-1M over three seeds: its figures, times and memory."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import data_folder, print_table, recsys

SEEDS = (0, 1, 2)
METRICS = ("recall@20", "recall@100", "auc", "proposals", "duplicate_share", "unavailable_targets")


def figures(warehouse: Path, model: str) -> dict[str, object]:
    result = json.loads(recsys(warehouse, "evaluate", "--model", model, "--format", "json").stdout)
    training = json.loads((warehouse / "models" / model / "manifest.json").read_text())["training"]
    return {
        **{
            f"{row['metric']} {row['stage']}": row["value"]
            for row in result["metrics"]
            if row["metric"] in METRICS
        },
        **training["lists"],
        **{f"validation {metric}": training["validation"][metric] for metric in ("recall@20", "ndcg@20")},
        "best epoch": f"{training['ranker']['best_epoch']} of {len(training['ranker']['epochs'])}",
    }


def main(warehouse: Path) -> None:
    timings = {"build-features": recsys(warehouse, "build-features", data_folder("ml-1m"))}
    by_seed = {}
    for seed in SEEDS:
        name = f"seed-{seed}"
        timings[f"train {name}"] = recsys(
            warehouse, "train", "--preset", "classic", "--seed", seed, "--name", name
        )
        by_seed[name] = figures(warehouse, name)
    timings["recommend --all"] = recsys(warehouse, "recommend", "--all", "--output", warehouse / "lists.csv")
    timings["recommend --user 1"] = recsys(warehouse, "recommend", "--user", 1)
    print_table(
        [{"figure": key, **{name: row[key] for name, row in by_seed.items()}} for key in by_seed["seed-0"]]
    )
    print_table(
        [{"command": name, "seconds": run.seconds, "MB": run.megabytes} for name, run in timings.items()]
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
