"""Matches `1` with a stored `1.0`, and the reverse.

A warehouse holds `1.0` if it is a code beside others such as `1.5`, or if release 0.1.0 stored it.
"""

from collections.abc import Sequence
from functools import partial

import polars as pl

from recsys.warehouse import Session, scripts
from recsys.warehouse.ingest.readers.entities import StagedFile

_FLOAT = r"^-?[0-9]+([.,]0+|(\.[0-9]+)?[eE]\+[0-9]+)$"


def as_stored(session: Session, rows: pl.DataFrame, *entities: str) -> pl.DataFrame:
    """The rows, with their `user_id` or `item_id` as the open warehouse spells it."""
    for entity in entities:
        column, known = f"{entity}_id", f"features.{entity}s"
        stores_floats = partial(_has_floats, session, known, column)
        # Most requests need no query for this.
        if rows[column].str.contains(_FLOAT).any() or session.memo(f"{column} floats", [], stores_floats):
            session.define("incoming.given", "from recsys_supplied", rows)
            _respell(session, "incoming.given", column, known)
            rows = session.select("from incoming.given").cast(rows.schema)
    return rows


def respell_load(session: Session, staged: Sequence[StagedFile], *, append: bool) -> None:
    """Spell the log's staged ids as the item and user files do and, to append, all as the warehouse does."""
    numbered = r"select 1 from incoming.events where regexp_matches(event_id, '^-?\d+(\.0+)?$') limit 1"
    steps = [("incoming.events", "event_id", "raw.events")] * (append and len(session.select(numbered)))
    for entity in ("user", "item"):
        files = [file.table for file in staged if file.entity == entity]
        logged = ["incoming.events", *["incoming.titles"] * (entity == "item")]
        stored = [f"features.{entity}s"] * append
        steps += [(table, f"{entity}_id", known) for table in files for known in stored]
        steps += [(table, f"{entity}_id", known) for table in logged for known in (*stored, *files)]
    for table, column, known in steps:
        if _has_floats(session, table, column) or _has_floats(session, known, column):
            _respell(session, table, column, known)


def _has_floats(session: Session, table: str, column: str) -> bool:
    # Looking for one character is much faster than matching the pattern.
    marked = " or ".join(f"contains({column}, '{mark}')" for mark in ".,+")
    query = f"select 1 from {table} where case when {marked} then regexp_matches({column}, ?) end limit 1"
    return len(session.select(query, _FLOAT)) > 0


def _respell(session: Session, table: str, column: str, known: str) -> None:
    update = (
        f"update {table} as target set {column} = stored_id "
        f"from ({scripts()['load.stored_spellings'].code}) as spellings where target.{column} = spellings.id"
    )
    session.run(update, supplied=table, id_column=f"^{column}$", known=known)
