"""The form that events, served lists and loads have in the inbox."""

import json
from collections.abc import Iterable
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
SHOWN_COLUMNS = pl.Schema(
    dict.fromkeys(("recommendation_id", "user_id", "session_id", "scenario"), pl.String())
    | dict.fromkeys(("variant", "experiment", "model"), pl.String())
    | dict.fromkeys(("item_ids", "sources"), pl.List(pl.String))
    | {"shown_at": pl.Datetime("us"), "share": pl.Float64(), "is_control": pl.Boolean()}
    | {"first_rank": pl.Int32(), "keep_days": pl.Float64()}
)
_FIELDS = EVENT_COLUMNS.names()


def post_events(inbox: Inbox, events: list[dict[str, Any]]) -> int:
    given = ({name: event[name] for name in _FIELDS if event[name] is not None} for event in events)
    return inbox.add("events", _lines(given), len(events))


def post_shown(inbox: Inbox, lists: list[dict[str, Any]]) -> int:
    """Each has the columns of live.lists, and the `keep_days` after which earlier ones are dropped."""
    return inbox.add("shown", _lines(lists), len(lists))


def shown_of(entries: list[Entry]) -> pl.DataFrame:
    return pl.read_ndjson(b"".join(entry.body for entry in entries), schema=SHOWN_COLUMNS)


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


def _lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row, default=datetime.isoformat) + "\n" for row in rows).encode()
