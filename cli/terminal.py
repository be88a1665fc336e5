"""Tables and files for the results of commands."""

import json
import sys
import unicodedata
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING

from recsys import RecsysError

if TYPE_CHECKING:
    import polars as pl

MAX_TABLE_ROWS = 200


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"
    PARQUET = "parquet"


def printable(text: str, keep: str = "") -> str:
    """Text with its control characters spelled out, so that data cannot steer the terminal."""
    return "".join(repr(c)[1:-1] if unicodedata.category(c) == "Cc" and c not in keep else c for c in text)


def choose_format(chosen: Format | None, output: Path | None) -> Format:
    """The chosen format, or else the one that the output file's name implies."""
    if output is None:
        if chosen is Format.PARQUET:
            raise RecsysError("Parquet is not text. Name a file for it with --output.")
        return chosen or Format.TABLE
    implied = {f".{option}": option for option in Format}.get(output.suffix.lower(), Format.CSV)
    return chosen or implied


def emit(frame: "pl.DataFrame", title: str, form: Format, output: Path | None = None) -> None:
    from recsys.warehouse.export import replacing

    if output is None:
        sys.stdout.write(_as_text(frame, title, form, MAX_TABLE_ROWS))
        return
    with replacing(output) as partial:
        if form is Format.PARQUET:
            frame.write_parquet(partial)
        else:
            partial.write_text(_as_text(frame, title, form, len(frame)), encoding="utf-8", newline="")


def show(frame: "pl.DataFrame", title: str) -> None:
    emit(frame, title, Format.TABLE)


def print_json(result: object) -> None:
    """Print a result whose fields are frames and plain values."""
    print(
        json.dumps(
            vars(result), default=lambda value: value.to_dicts() if hasattr(value, "to_dicts") else str(value)
        )
    )


def _as_text(frame: "pl.DataFrame", title: str, form: Format, max_rows: int) -> str:
    from recsys.warehouse.export import to_csv

    if form is Format.CSV:
        return to_csv(frame)
    if form is Format.JSON:
        return frame.write_json() + "\n"
    return _table(frame, title, max_rows)


def _table(frame: "pl.DataFrame", title: str, max_rows: int) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for name, dtype in frame.schema.items():
        table.add_column(
            Text(printable(name)), justify="right" if dtype.is_numeric() else "left", overflow="fold"
        )
    for row in frame.head(max_rows).iter_rows():
        table.add_row(*(Text(cell(value)) for value in row))
    # A pipe has no width to fit.
    console = Console(width=None if sys.stdout.isatty() else 10_000)
    with console.capture() as capture:
        console.print(Text(printable(title), style="bold"), table, sep="\n")
        if len(frame) > max_rows:
            console.print(Text(f"The first {max_rows} of {len(frame):,} rows. --format csv gives them all."))
    return capture.get() + "\n"


def cell(value: object) -> str:
    if isinstance(value, float):
        return (
            f"{value:.0f}" if value.is_integer() else f"{value:.4f}" if abs(value) >= 1e-3 else f"{value:.3g}"
        )
    return "" if value is None else printable(str(value))
