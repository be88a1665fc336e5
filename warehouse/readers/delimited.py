"""Finds the header and delimiter of a CSV or TSV file, so that DuckDB guesses nothing."""

import csv
import io
import shutil
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.session import Session, literal
from recsys.warehouse.source_options import SourceOptions

DELIMITERS = (",", "\t", ";", "|")
HEADER_WITHIN_LINES = 30
MAX_LINE_BYTES = 2_000_000

# How many of the columns that a reader looks for are in a row.
HeaderScore = Callable[[Sequence[str]], int]


def file_literal(path: Path) -> str:
    """One file's path, which DuckDB would otherwise take for a pattern."""
    return literal("".join(f"[{c}]" if c in "*?[" else c for c in str(path.absolute())))


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    import pyarrow as pa

    try:
        return io.TextIOWrapper(pa.input_stream(str(path)), "utf-8-sig" if encoding == "utf-8" else encoding)
    except LookupError as error:
        raise RecsysError(f"There is no encoding {encoding!r}. Try --encoding cp1252 or utf-16.") from error


def readable_copy(session: Session, path: Path, encoding: str) -> Path:
    """The file as UTF-8, in a compression that DuckDB reads."""
    if encoding == "utf-8" and path.suffix not in (".bz2", ".lz4"):
        return path
    copy = session.scratch / "decoded.txt"
    with open_text(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(text, target)
    return copy


def delimited_scan(session: Session, path: Path, options: SourceOptions, score: HeaderScore) -> str:
    """A table function that reads every column of the file as text."""
    with open_text(path, options.encoding) as text:
        lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), HEADER_WITHIN_LINES))
    if any("\0" in line for line in lines):
        raise UnicodeError("it holds zero bytes")
    given = options.delimiter and options.delimiter.replace("\\t", "\t")
    rows = [
        (_cells(line, delimiter), place, delimiter)
        for place, line in enumerate(lines, 1)
        for delimiter in ([given] if given else DELIMITERS)
        if line.strip()
    ]
    if not rows:
        raise RecsysError(f"{path} is empty. It needs a header row and data.")
    # The header is the first row that names the most known columns, so titles above it are passed over.
    if options.header:
        cells, skip, delimiter = options.header, 0, max(rows, key=lambda row: len(row[0]))[2]
    else:
        cells, skip, delimiter = max(rows, key=lambda row: (score(row[0]), len(row[0]) > 1 or score(row[0])))
    names = [cell or f"column{place}" for place, cell in enumerate(cells, 1)]
    folded = [name.lower() for name in names]
    if (twice := [name for name in names if folded.count(name.lower()) > 1]) and score(names):
        raise RecsysError(f"{path} has two columns called {twice[0]!r}. Rename one.")
    columns = ", ".join(
        f"{literal(name)}: 'varchar'" for name in dict(zip(folded, names, strict=True)).values()
    )
    # Spreadsheets leave out trailing empty cells. Padding them needs a serial scan.
    return f"""read_csv(
        {file_literal(readable_copy(session, path, options.encoding))}, columns = {{{columns}}},
        delim = {literal(delimiter)}, quote = '"', escape = '"', skip = {skip}, header = false,
        auto_detect = false, hive_partitioning = false, null_padding = true, parallel = false,
        max_line_size = {MAX_LINE_BYTES})"""


def _cells(line: str, delimiter: str) -> list[str]:
    line = line[: csv.field_size_limit()]
    cells = line.split(delimiter)
    if len(delimiter) == 1:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]
