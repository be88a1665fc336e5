"""Scores with an XGBoost model."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from recsys.common import Array, Floats, optional


def as_matrix(inputs: Mapping[str, Array]) -> Floats:
    """The numeric features, then the codes of the categorical fields."""
    return np.hstack([inputs["numeric"], inputs["codes"]], dtype=np.float32)


def load(file: Path, threads: int) -> Callable[[Mapping[str, Array]], Floats]:
    booster = optional("xgboost").Booster({"nthread": threads}, model_file=file)
    return lambda inputs: (
        booster.inplace_predict(as_matrix(inputs)) if len(inputs["numeric"]) else np.zeros(0, np.float32)
    )
