"""Tables and files for the results of commands."""

import json
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from enum import StrEnum
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import IO, TYPE_CHECKING

from recsys import RecsysError

if TYPE_CHECKING:
    import polars as pl

type Rows = pl.DataFrame | Iterable[pl.DataFrame]
"""A table, whole or in pieces."""

MAX_TABLE_ROWS = 200
_CONTROL_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Ordinary text needs these format characters: joiners, the Mongolian vowel separator, Arabic number signs.
_PART_OF_WRITING = "\u200c\u200d\u180e\u0600\u0601\u0602\u0603\u0604\u0605\u06dd"


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    TSV = "tsv"
    JSON = "json"
    JSONL = "jsonl"
    PARQUET = "parquet"


ENDINGS = {f".{form}": form for form in Format} | {".ndjson": Format.JSONL, ".pq": Format.PARQUET}


def printable(text: str, keep: str = "") -> str:
    """Text with its control and format characters spelled out, so that data cannot steer the display."""
    return "".join(repr(c)[1:-1] if _is_control(c) and c not in keep else c for c in text)


def choose_format(chosen: Format | None, output: Path | None, warehouse: Path | None = None) -> Format:
    """The chosen format, or else the one that the output's name implies. Call it before the work."""
    if output is None:
        if chosen is Format.PARQUET:
            raise RecsysError("Parquet is not text. Name a file for it with --output.")
        return chosen or Format.TABLE
    from recsys.warehouse import Warehouse
    from recsys.warehouse.destinations import check_destination, ending, is_stream

    check_destination(output, Warehouse(warehouse.expanduser()) if warehouse else None)
    if form := chosen or ENDINGS.get(ending(output), Format.CSV if is_stream(output) else None):
        return form
    raise RecsysError(
        f"The name {output.name!r} does not say what to write. End it in .csv, .tsv, .json, .jsonl or "
        ".parquet, or pass --format."
    )


def pieces_of(rows: Rows) -> Iterable[pl.DataFrame]:
    import polars as pl

    return [rows] if isinstance(rows, pl.DataFrame) else rows


def emit(rows: Rows, title: str, form: Format, output: Path | None = None) -> None:
    import polars as pl

    from recsys.warehouse.destinations import writing

    pieces = pieces_of(rows)
    if output is None and form is Format.TABLE:
        sys.stdout.write(_table(pl.concat(pieces), title, on_stdout=True))
    elif output is None:
        for text in _as_data(pieces, form):
            _print(text, form)
    else:
        with writing(output) as stream:
            if form is Format.PARQUET:
                _write_parquet(pieces, stream)
            elif form is Format.TABLE:
                stream.write(_table(pl.concat(pieces), title, on_stdout=False).encode())
            else:
                for text in _as_data(pieces, form):
                    stream.write(text.encode())


def show(frame: pl.DataFrame, title: str) -> None:
    emit(frame, title, Format.TABLE)


def print_json(result: object) -> None:
    """Print a result whose fields are frames and plain values."""
    import polars as pl

    from recsys.warehouse.export import to_json

    def plain(value: object) -> object:
        return json.loads(to_json(value)) if isinstance(value, pl.DataFrame) else str(value)

    print(json.dumps(vars(result), default=plain))


def _write_parquet(pieces: Iterable[pl.DataFrame], stream: IO[bytes]) -> None:
    from pyarrow.parquet import ParquetWriter

    first = next(tables := (piece.to_arrow() for piece in pieces))
    with ParquetWriter(stream, first.schema, compression="zstd") as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def _print(text: str, form: Format) -> None:
    if form in (Format.JSON, Format.JSONL):
        text = re.sub(r"[^\x00-~]", lambda found: _for_json(found[0]), text)
    elif sys.stdout.isatty():
        sys.stdout.write(_encodable(printable(text, keep="\n\t")))
        return
    # CSV has no escapes, so it is UTF-8 whatever stdout's encoding.
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def _as_data(pieces: Iterable[pl.DataFrame], form: Format) -> Iterator[str]:
    from recsys.warehouse.export import to_csv, to_json

    if form is Format.JSON:
        arrays = (to_json(piece).strip()[1:-1] for piece in pieces if len(piece))
        yield "[" + next(arrays, "")
        yield from ("," + objects for objects in arrays)
        yield "]\n"
    elif form is Format.JSONL:
        yield from (to_json(piece, lines=True) for piece in pieces)
    else:
        separator = "," if form is Format.CSV else "\t"
        yield from (to_csv(piece, header=not n, separator=separator) for n, piece in enumerate(pieces))


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in _CONTROL_CATEGORIES and character not in _PART_OF_WRITING


def _for_json(character: str) -> str:
    is_safe = sys.stdout.encoding.lower() == "utf-8" and not _is_control(character)
    return character if is_safe else json.dumps(character)[1:-1]


def _encodable(text: str) -> str:
    return text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding)


def _table(frame: pl.DataFrame, title: str, *, on_stdout: bool) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def text(value: object, style: str = "") -> Text:
        return Text(_encodable(cell(value)) if on_stdout else cell(value), style)

    max_rows = MAX_TABLE_ROWS if on_stdout else len(frame)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(text(name), justify="right" if dtype.is_numeric() else "left", overflow="fold")
    for row in frame.head(max_rows).iter_rows():
        table.add_row(*map(text, row))
    # A pipe or a file has no width to fit.
    width = None if on_stdout and sys.stdout.isatty() else 10_000
    console = Console(file=None if on_stdout else StringIO(), width=width)
    with console.capture() as capture:
        console.print(text(title, "bold"), table, sep="\n")
        if len(frame) > max_rows:
            console.print(Text(f"The first {max_rows} of {len(frame):,} rows. --format csv gives them all."))
    return capture.get() + "\n"


def cell(value: object) -> str:
    if isinstance(value, float):
        return (
            f"{value:.0f}" if value.is_integer() else f"{value:.4f}" if abs(value) >= 1e-3 else f"{value:.3g}"
        )
    return "" if value is None else printable(str(value))
