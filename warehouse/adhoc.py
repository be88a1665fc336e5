"""Runs a user's own SQL."""

import re

import duckdb
import polars as pl

from recsys.warehouse import RecsysError, Session, Warehouse

# In a type, quoted text is a field's name or an enum's value.
_QUOTED = r"""'[^']*'|"[^"]*\""""
_TEXT_ONLY_TYPES = r"\b(INTERVAL|BLOB|BIT|BIGNUM|UNION|VARIANT|GEOMETRY|TIME WITH)\b"
_NESTED_KEYS = r"\bMAP\((STRUCT|TUPLE|MAP|[^,]*\[)"
_TIME_TYPES = r"\b(DATE\b|TIME)"
_HUGE_TYPES = r"\bU?HUGEINT\b"
# How DuckDB writes the times that Python has no value for.
_ODD_TIMES = r"infinity|\(BC\)|\d{5}-\d\d-\d\d|24:00:00"


def run_sql(warehouse: Warehouse, query: str, *, write: bool) -> pl.DataFrame:
    """The rows of the query's last statement. With `write`, all its statements land or none does."""
    with Session() as session, warehouse.writing(session) if write else warehouse.reading(session):
        # Otherwise Ctrl-C waits for the end of a long task.
        session.db.execute("set scheduler_process_partial = true")
        # The user's own query may ask for an extension, as it could in a DuckDB shell.
        session.db.execute("set autoinstall_known_extensions = true")
        try:
            if not session.db.extract_statements(query):
                raise RecsysError('The query is empty. Try: recsys sql "from stages.latest"')
            return _frame(session, session.db.sql(query))
        except duckdb.Error as error:
            hint = " Pass --write to change the warehouse." if "read-only mode" in str(error) else ""
            raise RecsysError(f"{error}{hint}") from error


def _frame(session: Session, rows: duckdb.DuckDBPyRelation | None) -> pl.DataFrame:
    """The rows in types that Polars and Python can hold. A repeated column name gets a number."""
    if rows is None:
        return pl.DataFrame()
    # The values decide some types, and the query must run only once.
    session.db.register("recsys_rows", rows)
    session.db.execute("create temp table recsys_result as from recsys_rows")
    result = session.db.table("temp.main.recsys_result")
    columns = (_held(result, f"#{place}", str(kind)) for place, kind in enumerate(result.types, 1))
    frame = pl.DataFrame(result.project(", ".join(columns)))
    frame.columns = rows.columns if len(set(rows.columns)) == len(rows.columns) else result.columns
    return frame


def _held(result: duckdb.DuckDBPyRelation, column: str, kind: str) -> str:
    """An expression for a column: as it is, with sums as plain integers, or as text if nothing else fits."""

    def has_type(pattern: str) -> bool:
        return bool(re.search(pattern, re.sub(_QUOTED, "", kind)))

    def has_value(pattern: str) -> bool:
        found = result.aggregate(f"bool_or(regexp_matches({column}::varchar, '{pattern}'))")
        return bool(found.fetchall()[0][0])

    if (
        has_type(_TEXT_ONLY_TYPES)
        or has_type(_NESTED_KEYS)
        or (has_type(_TIME_TYPES) and has_value(_ODD_TIMES))
        or (has_type(_HUGE_TYPES) and has_value(r"\d{39}"))
    ):
        return f"{column}::varchar"
    if has_type(_HUGE_TYPES) and not has_value(r"\d{19}"):
        narrow = re.sub(f"({_QUOTED})|{_HUGE_TYPES}", lambda found: found[1] or "BIGINT", kind)
        return f"{column}::{narrow}"
    return column
