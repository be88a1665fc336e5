"""Opens a file, a glob, a table of a DuckDB file or a data frame as the view `incoming.source`."""

import glob
import math
import os
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol

import duckdb
import polars as pl

from recsys.warehouse import RecsysError, Session, SourceOptions, literal
from recsys.warehouse.ingest.readers.columns import listed
from recsys.warehouse.ingest.readers.delimited import HeaderScore, delimited_scan
from recsys.warehouse.ingest.readers.streams import COMPRESSIONS, file_literal, readable_copy


class Frame(Protocol):
    """A Polars, pandas or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Frames(tuple[Frame, ...]):
    """Tables that are read one after another, like the files of a glob."""


Source = str | os.PathLike[str] | Frame | Frames

_DATABASE = re.compile(r"(.+\.(?:duckdb|ddb|db))(?::([^/\\]+))?", re.IGNORECASE)
_UNREADABLE = (".xlsx", ".xls", ".ods", ".zip", ".xz", ".tar", ".7z")
_NESTED = re.compile(r"(STRUCT|MAP)\(.*|.*\]", re.DOTALL)
# A float of this size or more cannot hold every whole number, so such an id may have been rounded.
_EXACT_BELOW = {"FLOAT": 2.0**24, "DOUBLE": 2.0**53, "DECIMAL": math.inf}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


@dataclass(frozen=True)
class Table:
    """What `incoming.source` shows at the moment."""

    name: str
    types: dict[str, str]
    session: Session

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    def text(self, column: str | None) -> str:
        """An expression for a column as trimmed text, null when empty or absent."""
        if column is None:
            return "null::varchar"
        value, kind = quoted(column), self.types[column]
        if kind.endswith("]"):
            value = f"to_json({value})"
        elif kind in ("DOUBLE", "FLOAT"):
            # pandas turns whole numbers into floats, and gaps into NaN, once a column has a gap.
            value = f"nullif(regexp_replace({value}::varchar, '\\.0$', ''), 'nan')"
        return f"nullif(trim({value}::varchar), '')"

    def id(self, column: str | None) -> str:
        """An expression for a column of ids as text, in which `1.0` is `1`. Refuses what cannot be ids."""
        if column is None or re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?", self.types[column]):
            return self.text(column)
        kind, text = self.types[column], self.text(column)
        cell = f"to_json({quoted(column)})" if _NESTED.fullmatch(kind) else quoted(column)
        ids = f"select trim({cell}::varchar) as id from incoming.source"
        self.session.define("incoming.ids", ids, kind="view")
        exact_below = _EXACT_BELOW.get(kind.partition("(")[0], _EXACT_BELOW["DOUBLE"])
        found = dict(self.session.relation("load.id_spellings", exact_below=exact_below).fetchall())
        if "nested" in found:
            raise RecsysError(
                f"{self.name} has a list or an object as an id in {column!r}: {listed([found['nested']])}. "
                "Flatten the data, so that each row holds one plain id."
            )
        if "rounded" in found:
            raise RecsysError(
                f"{self.name} has ids in {column!r} that were rounded as floating-point numbers, such as "
                f"{listed([found['rounded']])}. Export the column again as text or as whole numbers."
            )
        # Beside `2.5`, the text `2.0` is a code of its own, like a version number.
        is_code = "fraction" in found and not kind.startswith("DECIMAL")
        return f"incoming.whole_id({text})" if "whole" in found and not is_code else text

    @property
    def first_cell(self) -> str:
        """An expression for the first cell of a row that is not empty. It is null in a blank row."""
        return f"coalesce({', '.join(map(self.text, self.columns))})"


def source_name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the data frame"


def expand(source: Source) -> list[Source]:
    """The files that a glob matches, in name order, or else the one source."""
    if not isinstance(source, str | os.PathLike):
        return list(source) if isinstance(source, Frames) else [source]
    path = Path(source).expanduser()
    if path.is_dir():
        raise RecsysError(f"{path} is a folder, and not MovieLens. Name a file, or a glob: '{path}/*.csv'.")
    database = _DATABASE.fullmatch(str(path))
    if path.is_file() or (database and Path(database[1]).is_file()):
        return [path]
    if path.exists():
        raise RecsysError(f"{path} is a pipe or device, which cannot be read twice. Save it as a file.")
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (may be absolute)
    if files := [match for match in matches if match.is_file()]:
        return list(files)
    raise RecsysError(f"There is no file {path}. Check the path.")


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the errors of reading a source into messages."""
    try:
        yield
    except (duckdb.Error, UnicodeError, OSError) as error:
        if isinstance(error, UnicodeError) or "Invalid unicode" in str(error):
            raise RecsysError(
                f"{name} is not text in the expected encoding. Save it as UTF-8 or, for build-features, "
                "name its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from error
        if isinstance(error, OSError) and error.errno is None and name.endswith(COMPRESSIONS):
            raise RecsysError(
                f"{name} is cut short or damaged ({str(error).strip('. ')}). Fetch or compress it again."
            ) from error
        cause = re.split(r"Possible (?:fix|Solution)|\n\s*\n|\nLINE ", str(error))[0]
        cause = " ".join(line.strip()[:200] for line in cause.splitlines())
        hint = " Look for a delimiter in a field without quotes." * ("CSV Error" in cause)
        raise RecsysError(
            f"Cannot read {name}: {cause.rstrip('. ')}.{hint} Correct it and run again."
        ) from error


@contextmanager
def opened(session: Session, source: Source, options: SourceOptions, score: HeaderScore) -> Iterator[Table]:
    """One source of `expand`, readable inside the block."""
    name = source_name(source)
    with explained(name):
        try:
            yield show(session, name, _scan(session, source, options, score))
        finally:
            session.db.execute("detach database if exists source_database")


def show(session: Session, name: str, scan: str) -> Table:
    session.define("incoming.source", f"from {scan}", kind="view")
    rows = session.relation("from incoming.source")
    return Table(name, dict(zip(rows.columns, map(str, rows.types), strict=True)), session)


def select_list(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} as {quoted(name)}" for name, expression in expressions.items())


def copy_as_text(
    session: Session, table: Table, columns: Mapping[str, str | None], ids: Collection[str] = ()
) -> None:
    """Fill `incoming.cells` with some columns of the rows that are not blank, under new names.

    `ids` are the new names of the columns that hold ids; by default, the first.
    """
    ids = ids or list(columns)[:1]
    # The renaming is a step of its own, since a new name may be that of another column.
    cells = select_list(
        {name: (table.id if name in ids else table.text)(column) for name, column in columns.items()}
    )
    filled = f"from incoming.source where {table.first_cell} is not null"
    session.define("incoming.cells", f"select {cells} from ({filled})")


def _scan(session: Session, source: Source, options: SourceOptions, score: HeaderScore) -> str:
    if not isinstance(source, str | os.PathLike):
        if not hasattr(source, "__arrow_c_stream__"):
            raise RecsysError(f"Cannot read a {type(source).__name__}. Pass a path or a data frame.")
        # DuckDB would need PyArrow for a Polars frame, but reads its bare stream by itself.
        stream = SimpleNamespace(__arrow_c_stream__=source.__arrow_c_stream__)
        session.db.register("source_frame", stream if isinstance(source, pl.DataFrame) else source)
        return "source_frame"
    path = Path(source)
    if database := _DATABASE.fullmatch(str(path)):
        return _database_table(session, database[1], database[2])
    suffix = (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix.lower()
    if suffix in _UNREADABLE:
        raise RecsysError(f"Cannot read {suffix} files such as {path}. Unpack it, or save it as CSV.")
    if suffix in (".parquet", ".pq"):
        return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
    if suffix in (".jsonl", ".ndjson", ".json"):
        file = file_literal(readable_copy(session, path, options.encoding))
        # Every value is read as text, since DuckDB would rewrite ids that look like dates or UUIDs.
        scan = f"read_json({file}, hive_partitioning = false"
        keys = session.db.sql(f"from {scan}, sample_size = -1, maximum_depth = 1)").columns
        columns = ", ".join(f"{literal(key)}: 'varchar'" for key in keys)
        return f"{scan}, columns = {{{columns}}})"
    return delimited_scan(session, path, options, score)


def _database_table(session: Session, file: str, wanted: str | None) -> str:
    # An append has the warehouse attached, and may read one of its tables.
    paths = session.select("select path from duckdb_databases() where database_name = 'warehouse'")["path"]
    is_attached = any(Path(path).exists() and Path(path).samefile(file) for path in paths)
    database = "warehouse" if is_attached else "source_database"
    if not is_attached:
        session.db.execute(f"attach {literal(file)} as source_database (type duckdb, read_only)")
    tables = {
        name if schema == "main" else f"{schema}.{name}": f"{database}.{quoted(schema)}.{quoted(name)}"
        for schema, name in session.relation("load.source_tables", database=database).fetchall()
    }
    chosen = [scan for name, scan in tables.items() if not wanted or name.lower() == wanted.lower()]
    if len(chosen) != 1:
        raise RecsysError(f"Name a table of {file}, as in {file}:TABLE. It has {listed(list(tables))}.")
    return chosen[0]
