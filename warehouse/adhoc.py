"""Runs a user's own SQL."""

import re

import duckdb
import polars as pl

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse

_TEXT_ONLY_TYPES = re.compile(r"\b(INTERVAL|BLOB|BIT|BIGNUM|UNION|VARIANT|GEOMETRY|TIME WITH)\b")


def run_sql(warehouse: Warehouse, query: str, *, write: bool) -> pl.DataFrame:
    """The rows of the query's last statement. With `write`, all its statements land or none does."""
    with Session() as session, warehouse.writing(session) if write else warehouse.reading(session):
        # Otherwise Ctrl-C waits for the end of a long task.
        session.db.execute("set scheduler_process_partial = true")
        try:
            if not session.db.extract_statements(query):
                raise RecsysError('The query is empty. Try: recsys sql "from stages.latest"')
            return _frame(session.db.sql(query))
        except duckdb.Error as error:
            hint = " Pass --write to change the warehouse." if "read-only mode" in str(error) else ""
            raise RecsysError(f"{error}{hint}") from error


def _frame(rows: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    """The rows, with the types that Polars lacks, or would show as bytes, turned into text."""
    as_text = [_TEXT_ONLY_TYPES.search(str(column_type)) for column_type in rows.types]
    if not any(as_text):
        return pl.DataFrame(rows)
    columns = ", ".join(f"#{place}{'::varchar' if text else ''}" for place, text in enumerate(as_text, 1))
    frame = pl.DataFrame(rows.project(columns))
    frame.columns = pl.DataFrame(rows.limit(0).project("columns(*)::varchar")).columns
    return frame
