"""Reads the inputs of `recommend`: requests, their own events, times, and lists of item ids."""

import os
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers.cells import read_cells, without_faults
from recsys.warehouse.ingest.readers.columns import (
    AS_OF,
    EVENT_TYPE,
    ITEM,
    RATING,
    REQUEST_ID,
    TIME,
    USER,
    plain,
)
from recsys.warehouse.ingest.readers.delimited import FENCE, HEADER_WITHIN_LINES
from recsys.warehouse.ingest.readers.streams import open_text
from recsys.warehouse.ingest.readers.tables import (
    Source,
    copy_as_text,
    expand,
    explained,
    opened,
    source_name,
)
from recsys.warehouse.ingest.readers.times import SPELLINGS, date_order
from recsys.warehouse.ingest.source_options import SourceOptions

_IDS = {field.label: replace(field, tiers=(*field.tiers, "id"), flag=None) for field in (ITEM, USER)}


def read_requests(session: Session, source: Source) -> pl.DataFrame:
    """`request_id, user_id, as_of`, in the source's order. `as_of` is naive UTC, and null for "now"."""
    name = source_name(source)
    if read_cells(session, source, {"user_id": USER}, {"request_id": REQUEST_ID, "as_of": AS_OF}).is_empty():
        raise RecsysError(f"{name} has no requests. Add a row for each user.")
    order = date_order(session, name, "incoming.cells", "as_of", SPELLINGS)
    requests = session.query("load.requests", date_order=order)
    return without_faults(name, requests, f"Give each row a user and its own request_id. {SPELLINGS}")


def read_own_events(session: Session, source: Source) -> pl.DataFrame:
    """`item_id, rating, occurred_at, event_type` of one visitor's events, in the source's order."""
    name = source_name(source)
    optional = {"user_id": USER, "rating": RATING, "occurred_at": TIME, "event_type": EVENT_TYPE}
    users = read_cells(session, source, {"item_id": ITEM}, optional)["user_id"].drop_nulls().n_unique()
    if users > 1:
        raise RecsysError(f"{name} has events of {users:,} users. A request brings those of one.")
    order = date_order(session, name, "incoming.cells", "occurred_at", SPELLINGS)
    events = session.query("load.own_events", date_order=order)
    return without_faults(name, events, f"Each needs an item, and a rating is a plain number. {SPELLINGS}")


def parse_time(session: Session, text: str) -> datetime:
    """A time spelled as in a log, as naive UTC."""
    session.put(
        "incoming.cells", pl.DataFrame({"place": 1, "request_id": "", "user_id": "", "as_of": text.strip()})
    )
    order = date_order(session, "The request", "incoming.cells", "as_of", SPELLINGS)
    time: datetime | None = session.query("load.requests", date_order=order)["as_of"].item()
    if time is None:
        raise RecsysError(f"Cannot read the time {text!r}. {SPELLINGS}")
    return time


def read_ids(session: Session, source: Source, entity: str = "item") -> list[str]:
    """The distinct ids of a table with an item (or user) column, or of a text file with one id a line."""
    field, column = _IDS[entity], f"{entity}_id"
    ids: list[str] = []
    for part in expand(source):
        bare = _bare_ids(Path(part)) if isinstance(part, str | os.PathLike) else None
        rows = part if bare is None else pl.DataFrame({column: bare}, {column: pl.String})
        with opened(session, rows, SourceOptions(), lambda row: len(field.matches(row))) as table:
            named = replace(table, name=source_name(part))
            copy_as_text(session, named, {column: field.require(named.name, named.columns)})
            ids += session.select("from incoming.cells")[column].drop_nulls().to_list()
    return list(dict.fromkeys(ids))


def _names_ids(line: str) -> bool:
    # A list of users is no list of items, so either header counts.
    return any(field.matches([line]) for field in _IDS.values())


def _bare_ids(path: Path) -> list[str] | None:
    """The lines of a text file without a header; None for any other source."""
    if not path.is_file() or {".parquet", ".pq", ".json", ".jsonl", ".ndjson", ".duckdb", ".ddb", ".db"} & {
        *path.suffixes
    }:
        return None
    with explained(str(path)), open_text(path, "utf-8") as text:
        lines = [line for line in map(str.strip, text) if line.strip('"') and not line.startswith(FENCE)]
    # Titles may stand above a header. No id is taken for one, as it would drop out of the list.
    top = next((line for line in lines[:HEADER_WITHIN_LINES] if _names_ids(line) or " " not in line), "")
    is_header = any(map(_names_ids, lines[:1])) or (_names_ids(top) and plain(top).endswith("id"))
    if is_header or any(mark in line for line in lines for mark in ",;\t"):
        return None
    return [line[1:-1] if line[0] == line[-1] == '"' else line for line in lines]
