"""Rankers. Each scores (request, item) pairs one by one, from the inputs that `encoder` prepares."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from recsys.common import Array, Floats, Registry, deferred
from recsys.models.network import Network
from recsys.models.rankers import boosted

Scorer = Callable[[Mapping[str, Array]], Floats]


@dataclass(frozen=True)
class Ranker:
    file: str
    """The name of its file in the model's `ranker/` folder."""
    fit: Callable[..., dict[str, Any]]
    """Trains on a `RankingTask`, writes that file, and returns a record."""
    load: Callable[[Path, int], Scorer] = Network
    """Opens that file, to score with this many threads."""
    gives_probabilities: bool = False
    samples: str | None = None
    """The script that gives its training pairs, when it does not learn from the candidate lists."""
    libraries: Sequence[str] = ()
    """What it needs of the install extras."""


RANKERS = Registry(
    "ranker",
    {
        "dcn": Ranker("ranker.onnx", deferred("recsys.training.ranker.dcn:fit")),
        "xgboost": Ranker(
            "ranker.ubj",
            deferred("recsys.training.ranker.boosted:fit"),
            boosted.load,
            gives_probabilities=True,
            libraries=["xgboost"],
        ),
        "deepfm": Ranker(
            "ranker.onnx",
            deferred("recsys.training.ranker.deepfm:fit"),
            gives_probabilities=True,
            samples="fit.pointwise_samples",
        ),
    },
)


def judged(outputs: Floats) -> tuple[Floats, Floats]:
    """A scorer's scores, and each item's chance to be liked once met: NaN unless it has a second output."""
    return (outputs[:, 0], outputs[:, 1]) if outputs.ndim > 1 else (outputs, np.full_like(outputs, np.nan))
