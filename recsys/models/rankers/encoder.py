"""The ranker's inputs: standardised numeric features and the codes of its categorical fields."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from recsys.common import Array, Floats
from recsys.models import vocabulary
from recsys.settings import Ranker
from recsys.warehouse import RecsysError, Session

SCALER_FILE = "scaler.parquet"
VOCABULARY_FILE = "vocabulary.parquet"
VOCABULARY_TABLE = "run.ranker_vocabulary"


@dataclass(frozen=True)
class Rows:
    """Pairs to score: `pairs` has their request, user_key and item_key, and `features` is [pairs, names]."""

    pairs: pl.DataFrame
    names: list[str]
    features: Floats


class Encoder:
    def __init__(self, session: Session, settings: Ranker, folder: Path) -> None:
        self._session = session
        self._fields: dict[vocabulary.Entity, list[str]] = {
            "user": settings.user_fields,
            "item": settings.item_fields,
        }
        self.scaler = pl.read_parquet(folder / SCALER_FILE, glob=False)
        self._means, self._scales = self.scaler["mean"].to_numpy(), self.scaler["scale"].to_numpy()
        session.mount(VOCABULARY_TABLE, folder / VOCABULARY_FILE)

    @classmethod
    def fit(
        cls, session: Session, settings: Ranker, folder: Path, rows: Rows, samples: pl.DataFrame
    ) -> Encoder:
        """Learn the scaler from the ranker's lists and the vocabularies from its samples, and save them."""
        means = [column.mean(dtype=np.float64) for column in rows.features.T]
        deviations = np.array([column.std(dtype=np.float64) for column in rows.features.T])
        deviations = np.maximum(deviations, settings.least_scale * np.ptp(rows.features, axis=0))
        scales = np.where(deviations > 1e-9, deviations, 1)
        scaler = pl.DataFrame({"feature": rows.names, "mean": means, "scale": scales})
        scaler.cast({pl.Float64: pl.Float32}).write_parquet(folder / SCALER_FILE)
        users = vocabulary.fit_vocabulary(
            session, "user", samples["user_key"].to_numpy(), settings.user_fields
        )
        items = vocabulary.fit_vocabulary(
            session, "item", samples["item_key"].to_numpy(), settings.item_fields
        )
        pl.concat([users, items]).write_parquet(folder / VOCABULARY_FILE)
        return cls(session, settings, folder)

    def field_sizes(self) -> list[int]:
        known = self._session.read(VOCABULARY_TABLE)
        return [
            size
            for entity in self._fields
            for size in vocabulary.field_sizes(known, entity, self._fields[entity])
        ]

    def __call__(self, rows: Rows) -> dict[str, Array]:
        """`numeric` [rows, features] and `codes` [rows, fields]."""
        if rows.names != self.scaler["feature"].to_list():
            raise RecsysError("This model's ranker was trained on other features. Train it again.")
        return {"numeric": self.scaled(rows.features), "codes": self.codes(rows.pairs)}

    def scaled(self, features: Floats) -> Floats:
        numeric: Floats = np.subtract(features, self._means, order="C")
        numeric /= self._scales
        return numeric

    def codes(self, pairs: pl.DataFrame) -> Array:
        return np.hstack(
            [
                vocabulary.encode(
                    self._session, VOCABULARY_TABLE, entity, pairs[f"{entity}_key"].to_numpy(), fields
                )
                for entity, fields in self._fields.items()
            ]
        )
