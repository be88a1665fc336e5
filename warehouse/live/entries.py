"""The form that events, loads and runs have in the inbox."""

import json
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from recsys.warehouse import Session
from recsys.warehouse.engine.connection import literal, parquet_scan
from recsys.warehouse.live.inbox import Entry, Inbox
from recsys.warehouse.storing import Load

EVENT_COLUMNS = pl.Schema(
    dict.fromkeys(("user_id", "item_id", "event_type", "event_id"), pl.String())
    | dict.fromkeys(("order_id", "session_id", "recommendation_id"), pl.String())
    | dict.fromkeys(("rating", "quantity", "value"), pl.Float64())
    | {"is_return": pl.Boolean(), "occurred_at": pl.Datetime("us")}
)
_FIELDS = EVENT_COLUMNS.names()


def post_events(inbox: Inbox, events: list[dict[str, Any]]) -> int:
    given = ({name: event[name] for name in _FIELDS if event[name] is not None} for event in events)
    lines = "".join(json.dumps(event, default=datetime.isoformat) + "\n" for event in given)
    return inbox.add("events", lines.encode(), len(events))


def events_of(entries: list[Entry]) -> pl.DataFrame:
    return pl.read_ndjson(b"".join(entry.body for entry in entries), schema=EVENT_COLUMNS)


def post_load(inbox: Inbox, session: Session, load: Load) -> int:
    with inbox.draft() as folder:
        for part, table in load.tables.items():
            session.db.execute(f"copy (from {table}) to {literal(folder / part)} (format parquet)")
        return inbox.add("load", json.dumps(asdict(load)).encode(), files=folder)


def load_of(session: Session, body: bytes, folder: Path) -> Load:
    """The load, with its files as temporary tables."""
    load = Load(**json.loads(body))
    tables = {part: f"arrived_{part}" for part in load.tables}
    for part, table in tables.items():
        session.db.execute(
            f"create or replace temporary table {table} as from {parquet_scan([folder / part])}"
        )
    return replace(load, tables=tables)
