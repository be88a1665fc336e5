"""The kinds of source, and the parts that each consists of."""

import glob
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

from recsys.warehouse import RecsysError
from recsys.warehouse.databases import Database
from recsys.warehouse.ingest.readers.streams import COMPRESSIONS

STANDARD_INPUT = "-"
PARQUET, JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
DUCKDB_TABLE = re.compile(r"(.+\.(?:duckdb|ddb|db))(?::([^/\\]+))?", re.IGNORECASE)
SHEET = re.compile(r"(.+\.(?:xls[xmb]?|ods))(?::([^/\\]+))?", re.IGNORECASE)
# These folders keep files that are no longer part of their table.
_VERSIONED = ("_delta_log", ".hoodie", "metadata/*.metadata.json")


class Frame(Protocol):
    """A Polars, pandas or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


class Frames(tuple[Frame, ...]):
    """Tables that are read one after another, like the files of a glob."""


@dataclass(frozen=True)
class Partition:
    """A file of a folder, with the columns that subfolders such as `date=2024-03-31` give it."""

    path: Path
    values: dict[str, str | None]

    def __fspath__(self) -> str:
        return str(self.path)


Source = str | os.PathLike[str] | Frame | Frames | Database


def source_name(source: Source) -> str:
    if database := as_database(source):
        return str(database)
    if not isinstance(source, str | os.PathLike):
        return "the data frame"
    return "standard input" if os.fspath(source) == STANDARD_INPUT else os.fspath(source)


def as_database(source: Source | None) -> Database | None:
    return source if isinstance(source, Database) else Database.named_by(source)


def is_pipe(path: Path) -> bool:
    return str(path) == STANDARD_INPUT or (path.exists() and not path.is_file() and not path.is_dir())


def ending(path: Path) -> str:
    return (path.with_suffix("") if path.suffix.lower() in COMPRESSIONS else path).suffix.lower()


def expand(source: Source) -> list[Source]:
    """The files of a folder or a glob, in name order, or else the one source."""
    if database := as_database(source):
        return [database]
    if not isinstance(source, str | os.PathLike):
        return list(source) if isinstance(source, Frames) else [source]
    path = Path(source).expanduser()
    if path.is_dir():
        return list(_partitions(path))
    container = DUCKDB_TABLE.fullmatch(str(path)) or SHEET.fullmatch(str(path))
    if path.is_file() or is_pipe(path) or (container and Path(container[1]).is_file()):
        return [path]
    matches = sorted(map(Path, glob.glob(str(path), recursive=True)))  # noqa: PTH207 (may be absolute)
    if files := [match for match in matches if match.is_file()]:
        return list(files)
    if re.search(
        "://|password=", os.fspath(source), re.IGNORECASE
    ):  # It is not repeated, since it may hold a password.
        raise RecsysError(
            "The only addresses that can be read are PostgreSQL's, which start with postgresql://."
        )
    raise RecsysError(f"There is no file {path}. Check the path.")


def _partitions(folder: Path) -> list[Partition]:
    if any(next(folder.glob(pattern), None) for pattern in _VERSIONED):
        raise RecsysError(
            f"{folder} is a Delta, Hudi or Iceberg table, with outdated files. Export it first."
        )
    found = []
    for file in sorted(folder.rglob("*")):
        parts = file.relative_to(folder).parts
        # Writers mark their bookkeeping and unfinished files with a leading underscore or dot.
        is_hidden = any(part.startswith(("_", ".")) for part in parts)
        if (
            file.is_file()
            and file.stat().st_size
            and ending(file) in (*PARQUET, *JSON, ".csv", ".tsv")
            and not is_hidden
        ):
            pairs = (map(unquote, part.split("=", 1)) for part in parts[:-1] if "=" in part)
            values = {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}
            found.append(Partition(file, values))
    if not found:
        raise RecsysError(f"{folder} has no CSV, TSV, Parquet or JSON files, and is no MovieLens folder.")
    return found
