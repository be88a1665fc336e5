"""Runs the views of `checks`, each of which lists the rows that break one rule."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.engine.scripts import in_dependency_order
from recsys.warehouse.ingest.readers.entities import StagedFile

EXAMPLE_ROWS = 3


def validate(session: Session) -> None:
    """Raise an error that names each broken rule, its count and a few of its rows."""
    failures = []
    for check in in_dependency_order(["checks"]):
        count = session.select("select count(*) from query_table(?)", check.name).item()
        if count:
            examples = session.select("from query_table(?) order by all limit ?", check.name, EXAMPLE_ROWS)
            rows = (", ".join(f"{key}={value}" for key, value in row.items()) for row in examples.to_dicts())
            failures.append(f"  {check.name}: {count:,} row{'s' * (count > 1)}. {check.description}")
            failures += [f"    {row}" for row in rows]
    if failures:
        lines = ["The data is invalid, so nothing was stored.", *failures, "Fix these rows and run again."]
        raise RecsysError("\n".join(lines))


def validate_addition(session: Session, files: Sequence[StagedFile], log: Mapping[str, object]) -> None:
    """Run the same checks on a stand-in for the warehouse, which has only the rows that an addition brings.

    `log` is meta.log as it will be. The stored events that it could clash with are the table `nearby`.
    """
    stored = session.row("meta.log")
    is_rescaled = any(log[name] != stored[name] for name in ("rating_min", "rating_max"))
    items, users = ([file.table for file in files if file.entity == entity] for entity in ("item", "user"))
    session.db.execute("attach ':memory:' as proposed; use proposed")
    try:
        session.db.execute("create schema meta; create schema raw; create schema checks")
        session.run("create table meta.log as select unnest($log)", log=log)
        earlier = "warehouse.raw.events" if is_rescaled else "temp.main.nearby"
        staged = "select * exclude (file_number) from incoming.events"
        session.run(f"create view raw.events as from {earlier} union all by name {staged}")
        # Each file is checked alone, since a later one may update the rows of an earlier one.
        for pair in list(zip_longest(items, users)) or [(None, None)]:
            for table, own in zip(("raw.items", "raw.users"), pair, strict=True):
                session.run(f"create or replace view {table} as from {own or f'warehouse.{table} limit 0'}")
            for check in in_dependency_order(["checks"]):
                session.run(check.name)
            validate(session)
    finally:
        session.db.execute("use warehouse; detach proposed")
