"""Writes all that is stored about one user and their sessions as CSV files."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from recsys.models import ModelStore
from recsys.privacy.scrubbing import UNREADABLE, scan
from recsys.warehouse import RecsysError, Session, Warehouse
from recsys.warehouse.destinations import refuse_warehouse_files
from recsys.warehouse.export import replacing, to_csv
from recsys.warehouse.removal import USER_COLUMNS, own_sessions, stored_spellings


def export_user(warehouse: Warehouse, folder: Path, user_id: str) -> list[Path]:
    """Empty tables are written too, so that no file of an earlier export passes for this user's."""
    (user_id,) = stored_spellings(warehouse, [user_id])
    ids = [user_id, *own_sessions(warehouse, [user_id])]
    with Session() as session, warehouse.reading(session):
        tables = {
            table.replace(".", "-"): session.select(f"from {table} where {key} in (select unnest(?))", ids)
            for table, key in USER_COLUMNS.items()
        }
    tables["model-events"] = _learned_events(ModelStore(warehouse.models), ids)
    if all(rows.is_empty() for rows in tables.values()):
        raise RecsysError(f"Nothing is stored about the user {user_id!r}.")
    texts = {folder / f"user-{name}.csv": to_csv(rows) for name, rows in tables.items()}
    refuse_warehouse_files(folder, warehouse)
    folder.mkdir(parents=True, exist_ok=True)
    for file, text in texts.items():
        with replacing(file) as partial:
            partial.write_text(text, encoding="utf-8", newline="")
    return list(texts)


def _learned_events(store: ModelStore, user_ids: list[str]) -> pl.DataFrame:
    """Models keep the events that they learned from, which the log may have lost since."""
    parts = [pl.DataFrame(schema={"model": pl.String})]
    for name in store.names():
        with suppress(FileNotFoundError, *UNREADABLE):
            rows = scan(store.folder_of(name) / "audit" / "events.parquet")
            parts.append(
                rows.filter(pl.col("user_id").is_in(user_ids)).with_columns(model=pl.lit(name)).collect()
            )
    return pl.concat(parts, how="diagonal_relaxed")
