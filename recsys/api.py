"""The public Python API. The command line calls nothing else."""

import os
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from recsys.evaluate import Evaluation, evaluate
from recsys.model_folder import Model, ModelStore
from recsys.progress import log
from recsys.recommend import recommend
from recsys.settings import MAX_K, load_settings
from recsys.warehouse.adhoc import run_sql
from recsys.warehouse.build import build_features
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.export import export_run
from recsys.warehouse.store import Warehouse

Location = str | os.PathLike[str]


class Recsys:
    """A warehouse folder and the verbs that work on it."""

    def __init__(self, warehouse: Location = "recsys-warehouse") -> None:
        self._warehouse = Warehouse(Path(warehouse))
        self._models = ModelStore(self._warehouse.models)

    def build_features(self, source: Location, *, replace: bool = False) -> dict[str, Any]:
        """Load and check a log, and build the feature tables."""
        return build_features(self._warehouse, Path(source), replace=replace)

    def train(
        self,
        preset: str = "classic",
        *,
        config: Location | None = None,
        settings: Mapping[str, object] | None = None,
        name: str | None = None,
        recall_from: str | None = None,
    ) -> Model:
        """Train a model. `settings` maps dotted keys, such as `ranker.epochs`, to values."""
        from recsys.training.train import train

        chosen = load_settings(preset, Path(config) if config else None, settings or {})
        return train(self._warehouse, preset, chosen, name, recall_from)

    def recommend(
        self,
        user: str | None = None,
        *,
        as_of: datetime | None = None,
        k: int = 20,
        model: str | None = None,
        record: bool = False,
    ) -> pl.DataFrame:
        """The best `k` items for one user, or for every user."""
        if not 1 <= k <= MAX_K:
            raise RecsysError(f"k must be from 1 to {MAX_K}, not {k}.")
        chosen = self._models.load(model)
        log.info("Using the model %s", chosen.name)
        schema = {"request_id": pl.String, "user_id": pl.String, "as_of": pl.Datetime}
        asked = as_of if user is None else pl.DataFrame([(user, user, as_of)], schema, orient="row")
        return recommend(self._warehouse, chosen, asked, k, record=record or user is None)

    def evaluate(
        self, model: str | None = None, *, with_validation_history: bool = False, all_targets: bool = False
    ) -> Evaluation:
        """Score a holdout model on the test split, and record the run."""
        chosen = self._models.load(model, prefer_holdout=True)
        return evaluate(
            self._warehouse, chosen, with_validation_history=with_validation_history, all_targets=all_targets
        )

    def sql(self, query: str, *, write: bool = False) -> pl.DataFrame:
        """Run SQL on the warehouse, read-only unless `write` is set."""
        return run_sql(self._warehouse, query, write=write)

    def export(self, folder: Location, *, run: int | None = None) -> list[Path]:
        """Write each stage of a run (the newest by default) as a CSV file."""
        return export_run(self._warehouse, Path(folder), run)
