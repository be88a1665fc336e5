"""What each channel and signal of a model earns on validation: ablation.py WAREHOUSE...

For each warehouse's newest holdout model, the ranker is trained again without one part. Leaving out a channel
drops its features and the candidates that only it proposed.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
from measure import print_table

from recsys.models.context import Context
from recsys.models.folder import ModelStore
from recsys.models.rankers.encoder import Rows
from recsys.pipeline.signals import SIGNALS
from recsys.training.ranker.fitting import RankingData, fit_ranker, ranking_data
from recsys.training.train import prepare
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse


def without(rows: Rows, features: set[str], channel: str | None) -> Rows:
    columns = [index for index, name in enumerate(rows.names) if name not in features]
    kept = np.ones(len(rows.pairs), bool)
    if channel:
        others = [index for index in columns if rows.names[index].endswith("_present")]
        kept = rows.features[:, others].any(axis=1)
    return Rows(
        rows.pairs.filter(kept), [rows.names[i] for i in columns], rows.features[np.ix_(kept, columns)]
    )


def variants(context: Context, data: RankingData) -> Iterator[tuple[str, RankingData]]:
    settings = context.settings
    parts = [
        (
            f"channel `{name}`",
            {f"{name}_{feature}" for feature in ("present", "score", "reciprocal_rank")},
            name,
        )
        for name in settings.recall.channels
    ]
    parts += [
        (f"signal `{name}`", {column for part in SIGNALS[name](context) for column in part}, None)
        for name in settings.ranker.signals
    ]
    for label, features, channel in parts:
        lists, validation = (without(rows, features, channel) for rows in (data.lists, data.validation))
        yield label, replace(data, lists=lists, validation=validation)


def ndcg(context: Context, data: RankingData, seed: int) -> float:
    seeded = replace(context, settings=context.settings.model_copy(update={"seed": seed}))
    folder = Path(mkdtemp(dir=context.session.scratch)) / "ranker"
    return float(fit_ranker(seeded, data, folder)["validation"]["ndcg@20"])


def ablate(warehouse: Warehouse) -> dict[str, str]:
    model = ModelStore(warehouse.models).load(None, prefer_holdout=True)
    with Session() as session, warehouse.reading(session):
        to_validate = prepare(session, model.settings)
        earlier, served = (
            Context(session, model.settings, model.folder / part) for part in ("audit/recall", "recall")
        )
        data = ranking_data(earlier, served, to_validate)
        seeds = [ndcg(served, data, seed) for seed in range(3)]
        column = {"nothing": f"{np.mean(seeds):.4f} ± {np.std(seeds, ddof=1):.4f}"}
        for label, variant in variants(served, data):
            column[label] = f"{ndcg(served, variant, 0) - np.mean(seeds):+.4f}"
        return column


if __name__ == "__main__":
    columns = {folder.name: ablate(Warehouse(folder)) for folder in map(Path, sys.argv[1:])}
    labels = next(iter(columns.values()))
    print_table(
        [{"Left out": label, **{name: cells[label] for name, cells in columns.items()}} for label in labels]
    )
