"""Gives a holdout model the events and splits that it was trained with, after more have been appended."""

from collections.abc import Iterator
from contextlib import contextmanager

from recsys.models import Model
from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.store import install


class ChangedEventsError(RecsysError):
    """The warehouse no longer holds the events that a model was trained with."""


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
        with warehouse.snapshot(session, writable=True):
            session.run("load.keep_first_events", events=trained_on)
            install(session, ["features"])
            if model.is_current(session):
                # A transaction can write to only one database, and each scratch schema is another.
                session.db.commit()
                try:
                    yield
                finally:
                    session.db.begin()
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
