"""What a warehouse holds, and what to do next."""

from dataclasses import dataclass, field

import polars as pl

from recsys.evaluation.promotion import Promotions
from recsys.models import Context, Model, ModelStore
from recsys.models.lineage import is_of_this_log
from recsys.warehouse import Session, Warehouse
from recsys.warehouse.errors import EmptyWarehouseError

DUE_SHARE = 0.1


@dataclass(frozen=True)
class Status:
    next_step: str
    splits: pl.DataFrame = field(default_factory=pl.DataFrame)
    """The rows of `features.profile`."""
    models: pl.DataFrame = field(default_factory=pl.DataFrame)
    runs: pl.DataFrame = field(default_factory=pl.DataFrame)
    waiting: pl.DataFrame = field(default_factory=pl.DataFrame)
    """What is in the inbox and not yet in `warehouse.duckdb`, and what it waits for."""
    live_model: str | None = None
    unknown_share: float | None = None
    """The share of recent events that are on items which the live model has not learned."""


def status(warehouse: Warehouse, store: ModelStore) -> Status:
    try:
        with Session() as session:
            waiting = _waiting(warehouse, session)
            with warehouse.reading(session):
                runs, models, live = session.query("report.runs"), store.all(), Promotions(warehouse).live()
                share = _unknown_share(session, live) if live else None
                step, splits = (
                    _next_step(session, models, live, share, runs),
                    session.read("features.profile"),
                )
        return Status(
            step, splits, list_models(store, models, live), runs, waiting, live.name if live else None, share
        )
    except EmptyWarehouseError:
        return Status("Load a log: recsys build-features SOURCE")


def list_models(store: ModelStore, sound: list[Model], live: Model | None) -> pl.DataFrame:
    """A row for each sound model, followed by a row of the kind "damaged" for each other folder."""
    rows: list[tuple[object, ...]] = [
        (
            model.name,
            model.manifest.preset,
            "holdout" if model.settings.holdout else "serving",
            model.manifest.created_at.replace(tzinfo=None, microsecond=0),
            model.manifest.learned_until,
            model.manifest.training["validation"]["recall@20"],
            live is not None and model.name == live.name,
        )
        for model in sound
    ]
    names = {model.name for model in sound}
    rows += [(name, None, "damaged", None, None, None, False) for name in store.names() if name not in names]
    columns = ["model", "preset", "kind", "created_at", "learned_until", "validation_recall@20", "live"]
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


def _unknown_share(session: Session, live: Model) -> float:
    Context(session, live.settings, live.folder / "recall").mount()
    return float(session.first("report.unknown_share", cut=live.manifest.learned_until)["share"])


def _next_step(
    session: Session, models: list[Model], live: Model | None, unknown_share: float | None, runs: pl.DataFrame
) -> str:
    if live is None:
        return "Train a model: recsys train"
    newest = models[-1]
    if not is_of_this_log(session, live):
        return "The live model learned from another log. Train on this one: recsys train"
    if not live.is_current(session) and (unknown_share or 0) >= DUE_SHARE:
        return (
            f"Retraining is due: {unknown_share:.0%} of recent events are on items that {live.name} has not "
            "learned. Run: recsys train"
        )
    is_scored = not runs.filter(model=newest.name, kind="evaluate").is_empty()
    if newest.settings.holdout and newest.is_current(session) and not is_scored:
        return "Score the newest model: recsys evaluate"
    if all(model.settings.holdout for model in models):
        return "See the results with `recsys report`, then learn from all events: recsys train"
    return "Recommend: recsys recommend --user ID, or --all"
