"""For each format, SQL that reads one part of a source."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import polars as pl

from recsys.warehouse import RecsysError, Session, SourceOptions, literal, quoted
from recsys.warehouse.databases import Database
from recsys.warehouse.ingest.readers.columns import listed
from recsys.warehouse.ingest.readers.delimited import HEADER_WITHIN_LINES, HeaderScore, delimited_scan
from recsys.warehouse.ingest.readers.sources import (
    DUCKDB_TABLE,
    JSON,
    PARQUET,
    SHEET,
    STANDARD_INPUT,
    Frames,
    Source,
    ending,
    is_pipe,
)
from recsys.warehouse.ingest.readers.streams import file_literal, readable_copy

DATABASE_COPY = "database.parquet"
_ARCHIVES = (".zip", ".xz", ".tar", ".7z")
# A pipe has no name to tell its format by.
_ENDINGS_BY_START = {b"PAR1": ".parquet", b"{": ".json", b"[": ".json"}


def scan(session: Session, source: Source, options: SourceOptions, score: HeaderScore) -> str:
    if isinstance(source, Database):
        source.save(copy := session.scratch / DATABASE_COPY)
        source = copy
    if not isinstance(source, str | os.PathLike):
        if isinstance(source, Frames) or not hasattr(source, "__arrow_c_stream__"):
            raise RecsysError(f"Cannot read a {type(source).__name__}. Pass a path or a data frame.")
        # DuckDB would need PyArrow for a Polars frame, but reads its bare stream by itself.
        stream = SimpleNamespace(__arrow_c_stream__=source.__arrow_c_stream__)
        session.db.register("source_frame", stream if isinstance(source, pl.DataFrame) else source)
        return "source_frame"
    path = Path(source)
    if database := DUCKDB_TABLE.fullmatch(str(path)):
        return _duckdb_table(session, database[1], database[2])
    if book := SHEET.fullmatch(str(path)):
        as_written = options.model_copy(update={"encoding": "utf-8", "delimiter": ",", "quote": "double"})
        return delimited_scan(
            session, _sheet_as_csv(session, Path(book[1]), book[2], score), as_written, score
        )
    if is_pipe(path):
        path = _saved(session, path)
    if ending(path) in _ARCHIVES:
        raise RecsysError(f"Cannot read {ending(path)} files such as {path}. Unpack it.")
    if ending(path) in PARQUET:
        return f"read_parquet({file_literal(path)}, hive_partitioning = false)"
    if ending(path) in JSON:
        if not path.stat().st_size:
            raise RecsysError(f"{path} is empty.")
        return _json(session, readable_copy(session, path, options.encoding))
    return delimited_scan(session, path, options, score)


def _json(session: Session, file: Path) -> str:
    """Every value is read as text, since DuckDB would rewrite ids that look like dates or UUIDs."""
    start = f"read_json({file_literal(file)}, hive_partitioning = false"
    # DuckDB would take objects with many or rare keys for one column of maps.
    as_records = "map_inference_threshold = -1, field_appearance_threshold = 0"
    keys = session.db.sql(f"from {start}, sample_size = -1, maximum_depth = 1, {as_records})").columns
    return f"{start}, columns = {{{', '.join(f"{literal(key)}: 'varchar'" for key in keys)}}})"


def _saved(session: Session, pipe: Path) -> Path:
    """A copy of what a pipe gives, since a source is read more than once."""
    copy = session.scratch / "piped"
    with copy.open("w+b") as target:
        if str(pipe) == STANDARD_INPUT:
            shutil.copyfileobj(sys.stdin.buffer, target)
        else:
            with pipe.open("rb") as stream:
                shutil.copyfileobj(stream, target)
        target.seek(0)
        start = target.read(100).lstrip()
    suffix = next((suffix for mark, suffix in _ENDINGS_BY_START.items() if start.startswith(mark)), ".csv")
    return copy.replace(copy.with_suffix(suffix))


def _sheet_as_csv(session: Session, file: Path, wanted: str | None, score: HeaderScore) -> Path:
    """The reader of text files then finds the header, as it does below the titles of any other export."""
    import fastexcel

    try:
        book = fastexcel.read_excel(file)
        names = [name for name in book.sheet_names if not wanted or name.lower() == wanted.lower()]
        sheets = [book.load_sheet(name, header_row=None, dtypes="string") for name in names]
        filled = [sheet for sheet in sheets if sheet.height and (wanted or sheet.visible == "visible")]
        # A sheet of notes names none of the wanted columns.
        filled = [sheet for sheet in filled if _has_header(sheet.to_polars(), score)] or filled
        if len(filled) != 1:
            raise RecsysError(
                f"Name a sheet with rows, as in {file}:SHEET. It has {listed(book.sheet_names)}."
            )
        # Only a cell that is a number, and not text, can be read as a boolean.
        numbers = book.load_sheet(filled[0].name, header_row=None, dtypes="boolean").to_polars()
        texts = map(_marked_as_floats, filled[0].to_polars(), numbers, strict=True)
        pl.select(texts).write_csv(copy := session.scratch / f"{file.name}.csv", include_header=False)
    except fastexcel.FastExcelError as error:
        raise RecsysError(
            f"Cannot read {file}: {str(error).splitlines()[0]}. Save it again, or as CSV."
        ) from error
    return copy


def _has_header(cells: pl.DataFrame, score: HeaderScore) -> bool:
    return any(map(score, cells.head(HEADER_WITHIN_LINES).fill_null("").rows()))


def _marked_as_floats(texts: pl.Series, numbers: pl.Series) -> pl.Expr:
    """A whole number that is too large to be exact gets a `.0`, so that it is refused as an id."""
    is_rounded = numbers.is_not_null() & (texts.str.extract(r"^([0-9]+)$").cast(pl.Float64) >= 2**53)
    return pl.when(is_rounded).then(texts + ".0").otherwise(texts).alias(texts.name)


def _duckdb_table(session: Session, file: str, wanted: str | None) -> str:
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
