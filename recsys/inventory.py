"""Lists the models of a warehouse, and erases a user from it and from them."""

import shutil
from pathlib import Path

import polars as pl

from recsys.cluster import FOLDER_PREFIX
from recsys.model_folder import Model, ModelStore
from recsys.warehouse import removal
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse


def list_models(store: ModelStore) -> pl.DataFrame:
    rows = [
        (
            model.name,
            model.manifest.preset,
            "holdout" if model.settings.holdout else "serving",
            model.manifest.created_at.replace(tzinfo=None, microsecond=0),
            model.manifest.learned_until,
            model.manifest.training["validation"]["recall@20"],
        )
        for model in store.all()
    ]
    columns = ["model", "preset", "kind", "created_at", "learned_until", "validation_recall@20"]
    return pl.DataFrame(rows, columns, orient="row")


def remove_user(warehouse: Warehouse, store: ModelStore, user_id: str) -> None:
    models = [store.load(name, whole=True) for name in store.names()]
    with Session() as session, warehouse.writing(session):
        found = removal.remove_user(session, user_id)
    for left_behind in warehouse.folder.glob(f"{FOLDER_PREFIX}*"):
        shutil.rmtree(left_behind)
    scrubbed = [_scrub(store, model, user_id) for model in models]
    if not found and not any(scrubbed):
        raise RecsysError(f"Nothing is stored about the user {user_id!r}.")


def _scrub(store: ModelStore, model: Model, user_id: str) -> bool:
    """Drop the rows of a model's tables that name the user. Says if there were any."""
    store.discard_replaced(model.name)
    tables = [file.relative_to(model.folder) for file in model.folder.rglob("*.parquet")]
    kept = {table: rows for table in tables if (rows := _without(model.folder / table, user_id)) is not None}
    if kept:
        with store.draft() as draft:
            shutil.copytree(model.folder, draft, dirs_exist_ok=True)
            for table, rows in kept.items():
                rows.sink_parquet(draft / table)
            store.replace(draft, model)
    return bool(kept)


def _without(file: Path, user_id: str) -> pl.LazyFrame | None:
    rows = pl.scan_parquet(file, glob=False)
    if "user_id" in (columns := rows.collect_schema()):
        own = {"user_id": user_id}
    elif "field_value" in columns:
        own = {"entity": "user", "field": "user_id", "field_value": user_id}
    else:
        return None
    return None if rows.filter(**own).head(1).collect().is_empty() else rows.remove(**own)
