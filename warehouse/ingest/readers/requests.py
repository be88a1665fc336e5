"""Reads the inputs of `recommend`: requests, their own events, times, and lists of item ids."""

import os
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import polars as pl

from recsys.warehouse import RecsysError, Session, SourceOptions
from recsys.warehouse.ingest.readers import columns as known
from recsys.warehouse.ingest.readers.cells import checked, read_cells, without_faults
from recsys.warehouse.ingest.readers.delimited import FENCE, HEADER_WITHIN_LINES
from recsys.warehouse.ingest.readers.sources import JSON, PARQUET, SHEET, Source, ending, expand, source_name
from recsys.warehouse.ingest.readers.streams import open_text
from recsys.warehouse.ingest.readers.tables import copy_as_text, explained, opened
from recsys.warehouse.ingest.readers.times import SPELLINGS

_IDS = {f.label: replace(f, tiers=(*f.tiers, "id"), flag=None) for f in (known.ITEM, known.USER)}


def read_requests(session: Session, source: Source) -> pl.DataFrame:
    """`request_id, user_id, session_id, as_of`, in the source's order. A null `as_of` is "now"."""
    name = source_name(source)
    who = {"user_id": known.USER, "session_id": known.SESSION}
    cells = read_cells(session, source, {}, who | {"request_id": known.REQUEST_ID, "time_text": known.AS_OF})
    if cells.is_empty():
        raise RecsysError(f"{name} has no requests. Add a row for each user.")
    named = cells.with_columns(user_id=pl.coalesce(*who), given_user="user_id")
    if named["user_id"].is_null().all():
        # A file without a column for the user is refused with the names of those that it has.
        read_cells(session, source, {"user_id": known.USER}, {})
    fix = f"Give each row a user or a session, and its own request_id. {SPELLINGS}"
    requests = without_faults(name, checked(session, name, named, "request"), fix)
    return requests.select("request_id", pl.col("given_user").alias("user_id"), "session_id", "as_of")


def read_own_events(session: Session, source: Source) -> pl.DataFrame:
    """`item_id, rating, occurred_at, event_type` of one visitor's events, in the source's order."""
    name = source_name(source)
    optional = {"rating_text": known.RATING, "time_text": known.TIME, "event_type": known.EVENT_TYPE}
    cells = read_cells(session, source, {"item_id": known.ITEM}, {"user_id": known.USER} | optional)
    if (users := cells["user_id"].drop_nulls().n_unique()) > 1:
        raise RecsysError(f"{name} has events of {users:,} users. A request brings those of one.")
    fix = f"Each needs an item, and a rating is a plain number. {SPELLINGS}"
    events = without_faults(name, checked(session, name, cells, "event"), fix)
    return events.select("item_id", "rating", pl.col("as_of").alias("occurred_at"), "event_type")


def parse_time(session: Session, text: str) -> datetime:
    """A time spelled as in a log, as naive UTC."""
    cells = pl.DataFrame({"place": 1, "time_text": text.strip()})
    time: datetime | None = checked(session, "The request", cells, "request")["as_of"].item()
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
    # Either header counts, so that a list of users is refused where one of items is wanted.
    return any(field.matches([line]) for field in _IDS.values())


def _bare_ids(path: Path) -> list[str] | None:
    """The lines of a text file without a header; None for any other source."""
    if (
        not path.is_file()
        or ending(path) in (*PARQUET, *JSON, ".duckdb", ".ddb", ".db")
        or SHEET.fullmatch(str(path))
    ):
        return None
    with explained(str(path)), open_text(path, "utf-8") as text:
        lines = [line for line in map(str.strip, text) if line.strip('"') and not line.startswith(FENCE)]
    # A heading may stand above the header. A line without spaces is never taken for a heading, since it could
    # be an id, which would then drop out of the list.
    top = next((line for line in lines[:HEADER_WITHIN_LINES] if _names_ids(line) or " " not in line), "")
    is_header = any(map(_names_ids, lines[:1])) or (_names_ids(top) and known.plain(top).endswith("id"))
    if is_header or any(mark in line for line in lines for mark in ",;\t"):
        return None
    return [line[1:-1] if line[0] == line[-1] == '"' else line for line in lines]
