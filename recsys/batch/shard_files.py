"""Spreads a warehouse over Parquet files, and opens one shard of its users from them as a warehouse."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from recsys.warehouse import Session
from recsys.warehouse.engine.connection import parquet_scan
from recsys.warehouse.engine.scripts import STORED_SCHEMAS, Script, in_dependency_order, schema_of, scripts

EVENTS = "features.histories"
# Only the whole log can give these.
_OF_WHOLE_LOG = ("run.hidden", "run.debuts")
_PIPELINE_FOLDERS = ("run", "moment", "batch", "channels", "rules", "signals")
_READ_BY_PYTHON = ("features.summary", "features.users", "features.item_details", "meta.log")


def spread(session: Session, requests: pl.DataFrame, count: int, folder: Path, extra: Sequence[str]) -> None:
    """Write the tables that every shard shares, `extra` scratch tables among them, and each one's events."""
    session.put("intake.sharded", requests)
    stored = [script.name for script in _needed() if script.object_type == "table"]
    for name in (*stored, *_OF_WHOLE_LOG, *extra):
        rows = session.relation("intake.shared_timeline" if name == "features.timeline" else f"from {name}")
        # The events come in files of their own, so this one only gives their columns.
        (rows.limit(0) if name == EVENTS else rows).write_parquet(str(folder / f"{name}.parquet"))
    session.relation("intake.shard_events", shards=count).write_parquet(
        str(folder / EVENTS), partition_by=["shard"]
    )


def open_shard(session: Session, folder: Path, shard: int, extra: Sequence[str]) -> None:
    session.db.execute("attach ':memory:' as warehouse; use warehouse")
    for schema in STORED_SCHEMAS:
        session.db.execute(f"create schema {schema}")
    for script in _needed():
        if script.object_type != "table":
            session.run(script.name)
            continue
        files = [
            folder / f"{script.name}.parquet",
            *(folder / script.name / f"shard={shard}").glob("*.parquet"),
        ]
        kind = "table" if script.name == EVENTS else "view"
        session.db.execute(f"create {kind} {script.name} as from {parquet_scan(files)}")
    for name in (*_OF_WHOLE_LOG, *extra):
        session.mount(name, folder / f"{name}.parquet")


def _needed() -> Iterator[Script]:
    """The stored relations and macros that the pipeline reads, each after those that it needs."""
    names = {*_READ_BY_PYTHON}
    names.update(
        *(script.references for name, script in scripts().items() if schema_of(name) in _PIPELINE_FOLDERS)
    )
    stored = in_dependency_order(STORED_SCHEMAS)
    for script in reversed(stored):
        if script.name in names and script.object_type != "table":
            names.update(script.references)
    return (script for script in stored if script.name in names)
