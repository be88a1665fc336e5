"""What the readers of small tables share: their known columns as text, and one message for faulty rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from recsys.warehouse import RecsysError, Session, SourceOptions
from recsys.warehouse.ingest.readers.columns import Field
from recsys.warehouse.ingest.readers.sources import Source, expand
from recsys.warehouse.ingest.readers.tables import copy_as_text, opened
from recsys.warehouse.ingest.readers.times import SPELLINGS, date_order

_CHECKED = ("request_id", "user_id", "item_id", "rating_text", "time_text")


def read_cells(
    session: Session, source: Source, required: Mapping[str, Field], optional: Mapping[str, Field]
) -> pl.DataFrame:
    """These columns as text, after each row's `place`."""

    def score(row: Sequence[str]) -> int:
        return sum(bool(field.matches(row)) for field in (*required.values(), *optional.values()))

    parts = []
    for part in expand(source):
        with opened(session, part, SourceOptions(), score) as table:
            # These commands have no flags to name columns by.
            columns: dict[str, str | None] = {
                key: replace(field, flag=None).require(table.name, table.columns)
                for key, field in required.items()
            }
            columns |= {key: field.find(table.name, table.columns) for key, field in optional.items()}
            copy_as_text(session, table, columns, ids=("user_id", "item_id", "session_id"))
            parts.append(session.select("from incoming.cells"))
    return pl.concat(parts).with_row_index("place", 1)


def checked(session: Session, name: str, cells: pl.DataFrame, kind: str) -> pl.DataFrame:
    """The cells of requests, pairs or events, with their `as_of` and `rating` parsed, and each `fault`."""
    absent = {column: pl.lit(None, pl.String) for column in _CHECKED if column not in cells}
    session.define("incoming.cells", "from recsys_supplied", cells.with_columns(**absent))
    order = date_order(session, name, "incoming.cells", "time_text", SPELLINGS)
    return session.query("load.checked_cells", kind=kind, date_order=order)


def without_faults(name: str, rows: pl.DataFrame, fix: str) -> pl.DataFrame:
    """The rows less their `place` and `fault`, if none has a fault."""
    faulty = rows.drop_nulls("fault")
    if len(faulty):
        place, fault = faulty.select("place", "fault").row(0)
        raise RecsysError(f"{name} has invalid rows ({len(faulty):,}). Row {place} {fault}. {fix}")
    return rows.drop("place", "fault")
