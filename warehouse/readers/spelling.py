"""Matches `1` with a stored `1.0`, and the reverse.

A warehouse holds `1.0` if it is a code beside others such as `1.5`, or if release 0.1.0 stored it.
"""

import polars as pl

from recsys.warehouse.session import Session

_FLOAT = r"^-?[0-9]+([.,]0+|(\.[0-9]+)?[eE]\+[0-9]+)$"


def respell(session: Session, table: str, column: str, known: str) -> None:
    """Give a scratch table's ids the spelling that they have in the same column of `known`."""
    spellings = session.query("load.stored_spellings", supplied=table, id_column=f"^{column}$", known=known)
    if len(spellings):
        session.put("incoming.spellings", spellings)
        session.db.execute(
            f"update {table} as supplied set {column} = spellings.stored_id "
            f"from incoming.spellings where supplied.{column} = spellings.id"
        )


def as_stored(session: Session, rows: pl.DataFrame, *entities: str) -> pl.DataFrame:
    """The rows, with their `user_id` or `item_id` as the open warehouse spells it."""
    for entity in entities:
        column, known = f"{entity}_id", f"features.{entity}s"
        # Most requests need no query for this.
        if rows[column].str.contains(_FLOAT).any() or (rows[column].count() and _has_floats(session, entity)):
            session.put("incoming.given", rows)
            respell(session, "incoming.given", column, known)
            rows = session.select("from incoming.given").cast(rows.schema)
    return rows


def _has_floats(session: Session, entity: str) -> bool:
    query = f"select 1 from features.{entity}s where regexp_matches({entity}_id, ?) limit 1"
    return session.memo(f"{entity} ids as floats", [], lambda: len(session.select(query, _FLOAT)) > 0)
