"""Gives a holdout model the events and splits that it was trained with, after more have been appended."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from recsys.models import Model
from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.engine.connection import parquet_scan
from recsys.warehouse.features import rebuild

LISTED_ITEMS = "audit/listed_items.parquet"


class ChangedEventsError(RecsysError):
    """The warehouse no longer holds the events that a model was trained with."""


def note_listed_items(session: Session, draft: Path) -> None:
    """A listed item is offered from the start of the log, so one that is listed later must be told apart."""
    session.select("select item_id from raw.items order by item_id").write_parquet(draft / LISTED_ITEMS)


@contextmanager
def reading_as_trained(warehouse: Warehouse, session: Session, model: Model) -> Iterator[None]:
    """Attach the warehouse or, if it has grown since training, a copy without the later loads."""
    trained_on = model.manifest.sizes["events"]
    with warehouse.reading(session):
        if model.is_current(session):
            yield
            return
        has_grown = session.row("features.summary")["events"] > trained_on
    if has_grown:
        with warehouse.snapshot(session):
            session.run("load.keep_first_events", events=trained_on)
            if LISTED_ITEMS in model.manifest.files:
                listed = parquet_scan([model.origin / LISTED_ITEMS])
                session.run(f"delete from raw.items where item_id not in (from {listed})")
            rebuild(session)
            if model.is_current(session):
                yield
                return
    raise ChangedEventsError(
        f"The events or their splits have changed since {model.name!r} was trained, other than by an append, "
        "so it may have learned from today's test events. Run `recsys train --holdout` again."
    )


def can_be_tested(warehouse: Warehouse, model: Model) -> bool:
    if not model.settings.holdout:
        return False
    try:
        with Session() as session, reading_as_trained(warehouse, session, model):
            return True
    except ChangedEventsError:
        return False
