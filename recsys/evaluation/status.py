"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass, field

import polars as pl

from recsys.models.folder import Model, ModelStore
from recsys.models.inventory import list_models
from recsys.models.lineage import is_of_this_log
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import EmptyWarehouseError
from recsys.warehouse.store import Warehouse


@dataclass(frozen=True)
class Status:
    next_step: str
    splits: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows of `features.profile`."""
    models: pl.DataFrame = field(default_factory=pl.DataFrame)
    runs: pl.DataFrame = field(default_factory=pl.DataFrame)


def status(warehouse: Warehouse, store: ModelStore) -> Status:
    try:
        with Session() as session, warehouse.reading(session):
            runs, models = session.query("report.runs"), store.all()
            step = _next_step(session, models, runs)
            return Status(step, session.read("features.profile"), list_models(store, models), runs)
    except EmptyWarehouseError:
        return Status("Load a log: recsys build-features SOURCE")


def _next_step(session: Session, models: list[Model], runs: pl.DataFrame) -> str:
    if not models:
        return "Train a model: recsys train"
    newest = models[-1]
    if not is_of_this_log(session, newest):
        return "The newest model learned from another log. Train on this one: recsys train"
    if not newest.is_current(session):
        return (
            "The events have changed since training. "
            "Recommendations use them; to learn from them: recsys train"
        )
    if newest.settings.holdout and runs.filter(model=newest.name, kind="evaluate").is_empty():
        return "Score the newest model: recsys evaluate"
    if all(model.settings.holdout for model in models):
        return "See the results with `recsys report`, then learn from all events: recsys train"
    return "Recommend: recsys recommend --user ID, or --all"
