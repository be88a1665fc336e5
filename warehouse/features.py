"""Brings the features up to the rows of `raw`, by the files of sql/fold. A rebuild does so from nothing."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from recsys.warehouse import Session
from recsys.warehouse.schema import install

ENTITIES = ("user", "item")
# With more events than this to place, DuckDB's own choice of joins is the better one.
FEW_EVENTS = 200_000
_BEGINNING = datetime(1, 1, 1)  # noqa: DTZ001 (stored times are naive UTC)


def rebuild(session: Session) -> set[str]:
    install(session, ["features"])
    session.run("delete from raw.event_types")
    for entity in ENTITIES:
        touch(session, entity, f"raw.{entity}s")
    return catch_up(session, ENTITIES)


def touch(session: Session, entity: str, table: str) -> None:
    """Have the next `catch_up` make the features of a table's users or items anew."""
    session.run("fold.begin")
    session.run(f"insert into touched select $entity, {entity}_id from {table}", entity=entity)


def catch_up(session: Session, touched: Collection[str] = ()) -> set[str]:
    """Take in the events that the features lack, and the `touched` entities. Returns the changed tables."""
    totals, changed = session.first("from features.totals"), set()
    with session.joining_as_written():
        arrived = session.first("fold.arrivals", **totals)
    is_small = totals["events"] > 0 and arrived["events"] <= FEW_EVENTS
    with session.joining_as_written(is_small):
        for entity in ENTITIES:
            if arrived[f"new_{entity}s"]:
                session.run("fold.begin")
                session.run("fold.strangers", entity=entity, **totals)
            if arrived[f"new_{entity}s"] or entity in touched:
                changed.add(_refresh(session, entity))
        if arrived["events"]:
            changed |= _place(session, totals, arrived)
    if changed & {"features.users", "features.items"}:
        session.drop_temporary_tables()
    return changed


def _refresh(session: Session, entity: str) -> str:
    table = f"features.{entity}s"
    session.run(f"fold.{entity}s", **session.first(f"select count(*) as {entity}s from {table}"))
    session.run("fold.attributes", entity=entity)
    if entity == "item":
        session.run("fold.contents")
    return table


def _place(session: Session, totals: dict[str, Any], arrived: dict[str, Any]) -> set[str]:
    """Give the new events their places. The stored ones that are later move, so they are made anew too."""
    values = totals | {"first_at": arrived["first_at"], "new_position": arrived["last_position"]}
    session.run("fold.user_counts", **values)
    if arrived["typed_events"]:
        session.run("fold.event_types", **values)
    if arrived["may_raise_worth"] or not totals["liked_events"]:
        session.run("fold.worths")
        highest = session.first("fold.top_worth", **values)["top_worth"]
        if highest and (highest > totals["top_worth"] or not totals["liked_events"]):
            # What counted as bought no longer does.
            values |= {"top_worth": highest, "first_at": _BEGINNING}
    is_late = totals["events"] > 0 and values["first_at"] < totals["last_at"]
    moved = session.first("fold.tail", **values) if is_late else {"events": 0, "contacts": 0}
    values |= {
        "first_seq": totals["events"] - moved["events"] + 1,
        "contacts": totals["contacts"] - moved["contacts"],
    }
    if (events := moved["events"] + arrived["events"]) > FEW_EVENTS:
        with session.joining_as_written(False):
            return _redo_tail(session, values | {"few_events": None}, is_late=is_late)
    return _redo_tail(session, values | {"few_events": events}, is_late=is_late)


def _redo_tail(session: Session, values: dict[str, Any], *, is_late: bool) -> set[str]:
    debuts = 0
    if is_late:
        session.run("fold.tally", sign=-1, **values)
        debuts = session.count("fold.take_back", **values)
    session.run("fold.histories", **values)
    session.run("fold.timeline", **values)
    session.run("fold.tally", sign=1, **values)
    debuts += session.count("fold.debuts", **values)
    return {"features.histories", "features.timeline", "features.totals", *["features.debuts"] * bool(debuts)}
