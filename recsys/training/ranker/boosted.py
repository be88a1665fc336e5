"""The XGBoost ranker: a classifier of the candidates that the user went on to like."""

from typing import Any

import numpy as np

from recsys.common import optional
from recsys.models.rankers.boosted import as_matrix
from recsys.training.ranker.task import RankingTask

TREES_PER_EPOCH = 25


def fit(task: RankingTask) -> dict[str, Any]:
    xgboost, settings = optional("xgboost"), task.context.settings
    inputs = task.encoder(task.lists)
    types = ["q"] * inputs["numeric"].shape[1] + ["c"] * inputs["codes"].shape[1]
    gains = task.lists.pairs["gain"].to_numpy()
    rows = xgboost.QuantileDMatrix(as_matrix(inputs), gains, feature_types=types, enable_categorical=True)
    validation = as_matrix(task.encoder(task.validation))
    parameters = {
        "objective": "binary:logistic",
        "max_depth": settings.ranker.tree_depth,
        "eta": settings.ranker.tree_rate,
        "min_child_weight": float(np.clip(gains.sum() / 1000, 0.1, 20)),
        "seed": settings.seed,
    }
    booster = xgboost.Booster(parameters, [rows])
    for _ in task.epochs_until_flat():
        for _ in range(TREES_PER_EPOCH):
            booster.update(rows, booster.num_boosted_rounds())
        task.judge(float(booster.eval(rows).rpartition(":")[2]), booster.inplace_predict(validation))
    booster[: task.best_epoch * TREES_PER_EPOCH].save_model(task.file)
    return {"trees": task.best_epoch * TREES_PER_EPOCH}
