"""Writes what a load has read and judged into `raw` and `meta`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from recsys.warehouse import Session, scripts
from recsys.warehouse.features import catch_up, rebuild, touch
from recsys.warehouse.schema import define, install

# The features of stored events depend on these.
_RULES = """select split, liked_from, low_to, genre_attribute, options ->> 'returns',
(select list(kinds order by event_type) from raw.event_types as kinds) from meta.log"""


@dataclass(frozen=True)
class Load:
    tables: dict[str, str] = field(default_factory=dict)
    """The relation of each part: `events`, `titles`, `rejected`, and files as `item_0` or `user_1`."""
    log: dict[str, Any] = field(default_factory=dict)
    """The fields of meta.log that it sets."""
    attributes: list[dict[str, str]] = field(default_factory=list)
    """The rows of meta.attributes that it adds or changes."""
    sources: list[tuple[str, str]] = field(default_factory=list)
    withdrawn_items: list[str] = field(default_factory=list)
    promotion: dict[str, str | None] | None = None
    """A row of live.promotions."""


def store(session: Session, load: Load) -> set[str]:
    """Store all of a load but its events. Returns the entities whose features it has touched."""
    touched = set()
    if load.log:
        earlier = next(iter(session.read("meta.log").to_dicts()), {})
        session.run("load.describe_log", log=earlier | load.log)
    if load.attributes:
        session.run("load.add_attributes", attributes=load.attributes)
    if load.sources:
        session.run("load.add_sources", sources=load.sources)
    files = {table: part.partition("_")[0] for part, table in load.tables.items() if "_" in part}
    # A transaction cannot reshape a table after it has changed the table's rows.
    for entity in dict.fromkeys(files.values()):
        _make_room(session, entity, [table for table in files if files[table] == entity])
    for table, entity in files.items():
        _update_entities(session, entity, table)
        touched.add(entity)
    if "rejected" in load.tables:
        session.run("load.add_rejected", **load.tables)
    if "titles" in load.tables:
        session.run("fold.begin")
        touched |= {"item"} if session.count("load.add_titles", **load.tables) else set()
    if load.promotion:
        session.run("insert into live.promotions by name select unnest($row)", row=load.promotion)
    if load.withdrawn_items:
        session.run("fold.begin")
        session.run("load.withdraw_items", item_ids=load.withdrawn_items)
        touched.add("item")
    return touched


def add(session: Session, load: Load) -> set[str]:
    """Add a load to the stored log and its features. Returns the tables that changed."""
    rules = session.execute(_RULES).fetchall()
    is_whole = session.first("load.is_whole")["is_whole"]
    touched = store(session, load)
    if load.log:
        session.run("fold.worths")
    changed = {"meta.log"} if load.log or load.attributes else set()
    is_judged_anew = session.execute(_RULES).fetchall() != rules
    if "events" in load.tables:
        add_events(session, load.tables["events"], after_all=not is_whole)
    changed |= rebuild(session) if is_judged_anew or not is_whole else catch_up(session, touched)
    session.drop_temporary_tables()
    return changed


def add_events(session: Session, table: str, *, after_all: bool = False) -> None:
    """Store accepted events. `after_all` does not trust the features to know the last stored position."""
    source = (
        "coalesce(max(position), 0) from raw.events" if after_all else "last_position from features.totals"
    )
    last, given = session.execute(f"select (select {source}), count(*) from {table}").fetchall()[0]
    with session.joining_as_written():
        if session.count("fold.events", events=table, last_position=last) < given:
            session.run("fold.reused_ids", events=table)


def _make_room(session: Session, entity: str, staged: list[str]) -> None:
    """Give the stored table the columns of these tables, in types that hold the values of all."""
    stored = f"raw.{entity}s"
    widened = " union all by name ".join([f"from {stored}", *(f"(from {table} limit 0)" for table in staged)])
    if _columns(session, widened) != _columns(session, f"from {stored}"):
        session.run(f"create or replace table {stored} as {widened}")
        define(session, stored)
        define(session, "features.item_details")
        install(session, ["checks"])
        # A whole number is spelled in another way once its column has fractions.
        touch(session, entity, stored)


def _columns(session: Session, query: str) -> Mapping[str, str]:
    rows = session.relation(query)
    return dict(zip(rows.columns, map(str, rows.types), strict=True))


def _update_entities(session: Session, entity: str, table: str) -> None:
    stored, columns = f"raw.{entity}s", list(_columns(session, f"from {table}"))
    updated = f"create or replace temporary table updated as {scripts()['load.updated_entities'].code}"
    session.run(updated, stored=stored, staged=table, staged_columns=columns)
    session.run(f"delete from {stored} where {entity}_id in (select {entity}_id from updated)")
    session.run(f"insert into {stored} by name from updated")
    touch(session, entity, "updated")
