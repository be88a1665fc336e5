"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass, field

import polars as pl

from recsys.models import Model, ModelStore
from recsys.models.lineage import is_of_this_log
from recsys.warehouse import Session, Warehouse
from recsys.warehouse.errors import EmptyWarehouseError


@dataclass(frozen=True)
class Status:
    next_step: str
    splits: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows of `features.profile`."""
    models: pl.DataFrame = field(default_factory=pl.DataFrame)
    runs: pl.DataFrame = field(default_factory=pl.DataFrame)
    waiting: pl.DataFrame = field(default_factory=pl.DataFrame)
    """What is in the inbox and not yet in `warehouse.duckdb`, and what it waits for."""


def status(warehouse: Warehouse, store: ModelStore) -> Status:
    try:
        with Session() as session:
            waiting = _waiting(warehouse, session)
            with warehouse.reading(session):
                runs, models = session.query("report.runs"), store.all()
                step, splits = _next_step(session, models, runs), session.read("features.profile")
        return Status(step, splits, list_models(store, models), runs, waiting)
    except EmptyWarehouseError:
        return Status("Load a log: recsys build-features SOURCE")


def list_models(store: ModelStore, sound: list[Model]) -> pl.DataFrame:
    """A row for each sound model, followed by a row of the kind "damaged" for each other folder."""
    rows: list[tuple[object, ...]] = [
        (
            model.name,
            model.manifest.preset,
            "holdout" if model.settings.holdout else "serving",
            model.manifest.created_at.replace(tzinfo=None, microsecond=0),
            model.manifest.learned_until,
            model.manifest.training["validation"]["recall@20"],
        )
        for model in sound
    ]
    names = {model.name for model in sound}
    rows += [(name, None, "damaged", None, None, None) for name in store.names() if name not in names]
    columns = ["model", "preset", "kind", "created_at", "learned_until", "validation_recall@20"]
    return pl.DataFrame(rows, columns, orient="row")


def _waiting(warehouse: Warehouse, session: Session) -> pl.DataFrame:
    holder = warehouse.deliver(session) or "the next fold"
    rows = [
        (
            kind,
            events or entries,
            round(oldest),
            f"nothing, as it was set aside: {fault}" if fault else holder,
        )
        for kind, entries, events, oldest, fault in warehouse.inbox.waiting()
    ]
    columns = {"kind": pl.String, "count": pl.Int64, "since": pl.Int64, "waiting_for": pl.String}
    return pl.DataFrame(rows, columns, orient="row").with_columns(pl.from_epoch("since"))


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
