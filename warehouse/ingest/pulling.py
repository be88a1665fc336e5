"""Finds the rows of a database that are new since the last load.

A row can be committed long after its time, so no latest time tells where to go on. Each day's rows are
counted instead, and a day is read again if its count or its last time has changed.
"""

from typing import TypedDict

from recsys.warehouse import Session, literal, quoted
from recsys.warehouse.databases import Database
from recsys.warehouse.engine.connection import parquet_scan
from recsys.warehouse.ingest.readers.formats import DATABASE_COPY


class Origin(TypedDict):
    """What a warehouse remembers of a database that it was loaded from."""

    source: str
    time_column: str | None
    days: dict[str, str]


def origin_of(database: Database) -> Origin:
    return Origin(source=str(database), time_column=None, days={})


def narrowed(database: Database, earlier: Origin | None) -> Database | None:
    """The same source, less the days that are as they were. None if all are."""
    if not earlier or earlier["source"] != str(database) or not (column := earlier["time_column"]):
        return database
    days = [day for day, tally in database.rows(_tallies(column)) if earlier["days"].get(day) != tally]
    return database.where(f"{_day(column)} in ({', '.join(map(literal, days))})") if days else None


def after_reading(
    session: Session, database: Database, time_column: str | None, earlier: Origin | None
) -> Origin:
    """What to remember of the rows that were just read."""
    copy = f"from {parquet_scan([session.scratch / DATABASE_COPY])}"
    if not time_column or time_column not in session.db.sql(copy).columns:
        return origin_of(database)
    read = session.db.sql(f"with source as ({copy}) {_tallies(time_column)}").fetchall()
    kept = earlier["days"] if earlier and database.condition != "true" else {}
    return Origin(source=str(database), time_column=time_column, days=kept | dict(read))


def _day(column: str) -> str:
    """The date of an ISO time or, about as long, the first five digits of a Unix time."""
    time = f"coalesce(cast({quoted(column)} as text), '')"
    return f"substr({time}, 1, case when substr({time}, 5, 1) in ('-', '/') then 10 else 5 end)"


def _tallies(column: str) -> str:
    """This runs in PostgreSQL, SQLite and DuckDB alike."""
    last = f"coalesce(max(cast({quoted(column)} as text)), '')"
    return f"select {_day(column)}, count(*) || ' until ' || {last} from source group by 1"
