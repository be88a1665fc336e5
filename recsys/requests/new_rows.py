"""Events and items as callers send them to be stored, and as the warehouse reads them."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import polars as pl

from recsys.requests.ids import as_text
from recsys.warehouse import RecsysError
from recsys.warehouse.ingest.judging import MAX_ID_LENGTH
from recsys.warehouse.ingest.readers.sources import Frame, Frames

NewRows = Sequence[Mapping[str, Any]] | Frame

MOST_ROWS = 100_000
# Items with the same keys make one table, and each table takes a while to check.
MOST_KEY_SETS = 32
_BROKEN = re.compile(r"[\0\ud800-\udfff]")
_IDS = ("user_id", "session_id", "item_id", "event_id", "order_id", "recommendation_id")
_NUMBERS = ("rating", "quantity", "value")
_EVENT_FIELDS = (*_IDS, *_NUMBERS, "event_type", "occurred_at")


def event_texts(events: NewRows) -> list[dict[str, str | None]]:
    """Each event with its values as text, as a file would have them."""
    texts = []
    for place, event in enumerate(_records(events, "events")):
        try:
            texts.append({name: _field(name, value) for name, value in event.items() if value is not None})
        except RecsysError as error:
            raise RecsysError(f"Nothing was stored. events.{place}: {error}") from error
    return texts


def item_tables(items: NewRows) -> Frames:
    """A table for each set of keys, so that an item keeps the attributes that it does not mention."""
    merged: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for place, item in enumerate(_records(items, "items")):
        if item.get("item_id") is None or not (item_id := as_text(item["item_id"])):
            raise RecsysError(f"Nothing was stored. items.{place} has no item_id.")
        merged[item_id] |= {"item_id": None, **item} | {"item_id": item_id}
    alike = defaultdict(list)
    for item in merged.values():
        alike[frozenset(item)].append(item)
    if len(alike) > MOST_KEY_SETS:
        raise RecsysError(
            f"These items have {len(alike):,} different sets of keys, and one call may have {MOST_KEY_SETS}. "
            "Send fewer at a time, or give them the same keys."
        )
    return Frames(
        pl.DataFrame({name: _column([item[name] for item in group]) for name in group[0]})
        for group in alike.values()
    )


def _records(rows: NewRows, name: str) -> Sequence[Mapping[str, Any]]:
    table = pl.DataFrame(rows) if hasattr(rows, "__arrow_c_stream__") else rows
    if not isinstance(table, pl.DataFrame | Sequence) or isinstance(table, str):
        raise RecsysError(f"Give the {name} as a list of dicts or as a data frame.")
    if len(table) > MOST_ROWS:
        raise RecsysError(
            f"One call takes up to {MOST_ROWS:,} {name}. Load more with build_features(append=True)."
        )
    records = table.fill_nan(None).to_dicts() if isinstance(table, pl.DataFrame) else table
    if not all(isinstance(record, Mapping) for record in records):
        raise RecsysError(f"Give each of the {name} as a dict.")
    return records


def _field(name: str, value: object) -> str | None:
    if name not in _EVENT_FIELDS:
        raise RecsysError(f"There is no field {name!r}. An event has: {', '.join(_EVENT_FIELDS)}.")
    if name in _NUMBERS:
        if not _is_number(value) or not math.isfinite(number := float(value)):  # type: ignore[arg-type]
            raise RecsysError(f"Its {name} is no finite number.")
        return repr(number)
    text = as_text(value) if name in _IDS else str(value).strip()
    if len(text) > MAX_ID_LENGTH or _BROKEN.search(text):
        raise RecsysError(f"Its {name} has over {MAX_ID_LENGTH} characters, or is no valid text.")
    return text or None


def _column(values: list[Any]) -> pl.Series:
    """Numbers stay numbers, since the text `1.200` could also mean thousands."""
    if all(value is None or (_is_number(value) and abs(value) < 2**53) for value in values):
        return pl.Series([None if value is None else float(value) for value in values], dtype=pl.Float64)
    texts = [
        value
        if value is None or isinstance(value, str)
        else str(value)
        if isinstance(value, date | Decimal)
        else json.dumps(value, ensure_ascii=False, default=str)
        for value in values
    ]
    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeError, TypeError) as error:
        raise RecsysError("Nothing was stored. An item has text that is no valid Unicode.") from error


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Decimal) and not isinstance(value, bool)
