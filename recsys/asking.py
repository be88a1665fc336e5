"""Turns what a caller asks for into requests and lists of ids."""

import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from recsys.warehouse.readers import parse_time, read_item_ids, read_requests
from recsys.warehouse.session import Session

REQUEST_SCHEMA = pl.Schema({"request_id": pl.String(), "user_id": pl.String(), "as_of": pl.Datetime("us")})


def gather_requests(
    session: Session, user: str | int | None, requests: Any, as_of: datetime | str | int | None
) -> pl.DataFrame | datetime | None:
    """The requests of one user or of a table, or else the time at which every user asks."""
    time = _utc(session, as_of)
    if user is not None:
        return pl.DataFrame([(str(user), str(user), time)], REQUEST_SCHEMA, orient="row")
    if requests is not None:
        return read_requests(session, requests).with_columns(
            pl.coalesce("as_of", pl.lit(time, pl.Datetime("us")))
        )
    return time


def item_ids(session: Session, source: str | os.PathLike[str] | Sequence[str]) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return read_item_ids(session, Path(source))
    return [str(item) for item in source]


def _utc(session: Session, time: datetime | str | int | None) -> datetime | None:
    if isinstance(time, str | int):
        return parse_time(session, str(time))
    return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time
