"""Checks that item and user files describe the items and users of the log."""

from collections.abc import Sequence

import polars as pl

from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers.columns import listed
from recsys.warehouse.ingest.readers.entities import id_field

EXAMPLES = 3


def check_matches(session: Session, entity_tables: Sequence[tuple[str, str]], *, append: bool) -> list[str]:
    """Refuse staged item or user files that have none of the stored log's ids. Returns notices to print.

    An append may list only new ids, so it is refused only if another id column holds the log's.
    """
    notices = []
    for entity in dict(entity_tables):
        tables = [table for kind, table in entity_tables if kind == entity]
        session.run("load.logged_ids", id_column=f"{entity}_id")
        files = pl.concat(session.query("load.id_matches", staged=table, most=EXAMPLES) for table in tables)
        files = files.filter(pl.col("ids") > 0)
        if files.is_empty() or files["logged_ids"].sum():
            continue
        file = files.row(0, named=True)
        problem = (
            f"No {entity} of {file['source_name']} is in the log. Its id column {file['id_column']!r} has "
            f"{listed(file['examples'])}, and the log has {listed(file['logged_examples'] or [])}."
        )
        field = id_field(entity)
        holders = session.query("load.id_holders", staged=file["staged"])["name"]
        better = field.matches([name.removeprefix("source_") for name in holders])
        if better and not (append and file["is_named"]):
            raise RecsysError(
                f"{problem} Its column {better[0]!r} has the log's ids: pass {field.flag} {better[0]!r}."
            )
        if not append:
            raise RecsysError(
                f"{problem} Name the right column with {field.flag}, or write the ids as the log does. If "
                f"they are all new, build without --{entity}s, then add them with --append --{entity}s."
            )
        notices.append(f"{problem} They are stored as {entity}s without events.")
    return notices
