"""Writes frames and recorded runs to files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import polars.selectors as cs

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import STAGES
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse

# A spreadsheet evaluates a cell that starts like this, unless the cell is a plain number.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
ROWS_PER_WRITE = 500_000


def to_csv(frame: pl.DataFrame, *, header: bool = True) -> str:
    """CSV in which no text is a formula. Ids (`*_id`) stay verbatim, so one that is a formula is refused."""
    frame = frame.with_columns(
        *(_as_json(frame[name]) for name in cs.expand_selector(frame, cs.nested())),
        (cs.enum() | cs.categorical()).cast(pl.String),
    )
    ids = cs.string() & cs.ends_with("_id")
    for name in cs.expand_selector(frame, ids):
        formulas = frame.filter(_is_formula(pl.col(name)))[name]
        if len(formulas):
            raise RecsysError(
                f"The {name} {formulas[0]!r} would run as a formula in a spreadsheet, and ids are never "
                "altered. Write Parquet or JSON instead."
            )
    names = pl.DataFrame({"name": frame.columns}).select(_escaped("name"))["name"]
    escaped = frame.with_columns(map(_escaped, cs.expand_selector(frame, cs.string() - ids)))
    return escaped.rename(dict(zip(frame.columns, names, strict=True))).write_csv(include_header=header)


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write to, which replaces `file` only once the block has finished."""
    if file.exists() and not file.is_file() and not file.is_dir():
        yield file  # A device or a pipe, such as /dev/stdout, cannot be replaced.
        return
    file = file.resolve()
    if file.is_dir() or not file.parent.is_dir():
        raise RecsysError(f"Cannot write {file}: name a file in a folder that exists.")
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def export_run(warehouse: Warehouse, folder: Path, run_id: int | None) -> list[Path]:
    with Session() as session, warehouse.reading(session):
        run_id = resolve_run(session, run_id)
        folder.mkdir(parents=True, exist_ok=True)
        files = [folder / f"run-{run_id}-{stage}.csv" for stage in STAGES]
        for stage, file in zip(STAGES, files, strict=True):
            rows = session.relation("output.stored_stage", stage=f"stages.{stage}", run_id=run_id)
            with replacing(file) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
                stream.write(to_csv(pl.DataFrame(schema=rows.columns)))
                for batch in rows.to_arrow_reader(ROWS_PER_WRITE):
                    stream.write(to_csv(pl.DataFrame(batch), header=False))
        return files


def resolve_run(session: Session, run_id: int | None) -> int:
    """`run_id` if that run exists, or the newest run's when it is None."""
    runs: list[int] = session.select("select run_id from stages.runs order by run_id")["run_id"].to_list()
    if not runs:
        raise RecsysError("No run is recorded. Run `recsys recommend --all` or `recsys evaluate` first.")
    if run_id is not None and run_id not in runs:
        raise RecsysError(f"There is no run {run_id}. The newest is {runs[-1]}.")
    return runs[-1] if run_id is None else run_id


def _as_json(column: pl.Series) -> pl.Series:
    wrapped = column.alias("v").to_frame().to_struct().struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None).alias(column.name)


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def _escaped(name: str) -> pl.Expr:
    text = cs.by_name(name).as_expr()
    return pl.when(_is_formula(text)).then("'" + text).otherwise(text).alias(name)
