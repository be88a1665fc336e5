"""Writes frames and recorded runs to files."""

from pathlib import Path

import polars as pl
import polars.selectors as cs
from polars.datatypes import DataTypeClass

from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.destinations import check_destination, refuse_warehouse_files, replacing as replacing
from recsys.warehouse.runs import STAGES

# A spreadsheet evaluates a cell that starts like this, unless the cell is a plain number.
_FORMULA = r"^\s*[=+\-@]|^[\t\r]"
_NUMBER = r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"
# Keys, handles, phone numbers and base64 may start like a formula, but cannot call anything.
_PLAIN_ID = r"^[+\-@][\w.\-]*$|^\+[A-Za-z0-9+/]{15,}={0,2}$"
_ID_NAMES = r"(?i)(^|_)id(_\d+)?$"
ROWS_PER_WRITE = 500_000


def to_csv(frame: pl.DataFrame, *, header: bool = True, separator: str = ",") -> str:
    """CSV in which no text is a formula. Ids (`*_id`) stay verbatim, so one that is a formula is refused."""
    frame = frame.with_columns(
        *(_as_json(frame[name]) for name in cs.expand_selector(frame, cs.nested())),
        (cs.enum() | cs.categorical()).cast(pl.String),
    )
    ids = cs.string() & cs.matches(_ID_NAMES)
    for name in cs.expand_selector(frame, ids):
        formulas = frame[name].filter(frame.select(_is_live_id(cs.by_name(name).as_expr())).to_series())
        if len(formulas):
            raise RecsysError(
                f"The {name} {formulas[0]!r} would run as a formula in a spreadsheet, and ids are never "
                "altered. Write Parquet or JSON instead."
            )
    names = pl.DataFrame({"name": frame.columns}).select(_escaped("name"))["name"]
    escaped = frame.with_columns(map(_escaped, cs.expand_selector(frame, cs.string() - ids)))
    return escaped.rename(dict(zip(frame.columns, names, strict=True))).write_csv(
        include_header=header, separator=separator
    )


def to_json(frame: pl.DataFrame, *, lines: bool = False) -> str:
    """An array of objects, or one object a line, with decimals as numbers."""
    frame = frame.with_columns(column.cast(_for_json(column.dtype)) for column in frame)
    return frame.write_ndjson() if lines else frame.write_json() + "\n"


def export_run(warehouse: Warehouse, folder: Path, run_id: int | None) -> list[Path]:
    with Session() as session, warehouse.reading(session):
        run_id = resolve_run(session, run_id)
        refuse_warehouse_files(folder, warehouse)
        folder.mkdir(parents=True, exist_ok=True)
        files = [folder / f"run-{run_id}-{stage}.csv" for stage in STAGES]
        for file in files:
            check_destination(file, warehouse)
        for stage, file in zip(STAGES, files, strict=True):
            rows = session.relation("load.stored_stage", stage=f"stages.{stage}", run_id=run_id)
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
    wrapped = column.cast(_for_json(column.dtype)).alias("v").to_frame().to_struct().struct.json_encode()
    return wrapped.str.strip_prefix('{"v":').str.strip_suffix("}").replace("null", None).alias(column.name)


def _for_json(kind: pl.DataType | DataTypeClass) -> pl.DataType | DataTypeClass:
    """The type to write as JSON: Polars would quote a decimal, and takes only text as a key."""
    match kind:
        case pl.Decimal():
            return pl.Float64() if kind.scale else pl.Int128()
        case pl.List():
            return pl.List(_for_json(kind.inner))
        case pl.Array():
            return pl.Array(_for_json(kind.inner), kind.size)
        case pl.Map() if kind.key == pl.String:
            return pl.Map(kind.key, _for_json(kind.value))
        case pl.Map():
            return pl.List(pl.Struct({"key": _for_json(kind.key), "value": _for_json(kind.value)}))
        case pl.Struct():
            return pl.Struct({field.name: _for_json(field.dtype) for field in kind.fields})
    return kind


def _is_live_id(text: pl.Expr) -> pl.Expr:
    return _is_formula(text) & ~text.str.contains(_PLAIN_ID)


def _is_formula(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)


def _escaped(name: str) -> pl.Expr:
    text = cs.by_name(name).as_expr()
    return pl.when(_is_formula(text)).then("'" + text).otherwise(text).alias(name)
