"""Turns what a caller asks for into requests and lists of ids."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from recsys.rules import Rules
from recsys.warehouse.readers import parse_time, read_item_ids, read_requests
from recsys.warehouse.session import Session

Ids = str | os.PathLike[str] | Sequence[str]

REQUEST_SCHEMA = pl.Schema({"request_id": pl.String(), "user_id": pl.String(), "as_of": pl.Datetime("us")})


def gather_requests(
    session: Session, user: str | int | None, requests: Any, as_of: datetime | str | int | None
) -> pl.DataFrame | datetime | None:
    """The requests of one user or of a table, or else the time at which every user asks."""
    time = utc(session, as_of)
    if user is not None:
        return one_request(user, time)
    if requests is not None:
        return read_requests(session, requests).with_columns(
            pl.coalesce("as_of", pl.lit(time, pl.Datetime("us")))
        )
    return time


def one_request(user: str | int, time: datetime | None) -> pl.DataFrame:
    return pl.DataFrame([(str(user).strip(), str(user).strip(), time)], REQUEST_SCHEMA, orient="row")


def gather_rules(
    session: Session, where: str | None, allow: Ids | None, deny: Ids, max_run: Mapping[str, int] | None
) -> Rules:
    return Rules(
        where, None if allow is None else _item_ids(session, allow), _item_ids(session, deny), max_run or {}
    )


def _item_ids(session: Session, source: Ids) -> list[str]:
    if isinstance(source, str | os.PathLike):
        return read_item_ids(session, Path(source))
    return [str(item) for item in source]


def utc(session: Session, time: datetime | str | int | None) -> datetime | None:
    if isinstance(time, str | int):
        return parse_time(session, str(time))
    return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time
