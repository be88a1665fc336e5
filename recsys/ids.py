"""Ids and attribute values as callers give them, and as the warehouse holds them."""

from collections.abc import Iterable
from typing import Any

from recsys.warehouse.errors import RecsysError

Id = str | int


def as_text(value: object) -> str:
    if not isinstance(value, str) and not hasattr(value, "__index__"):
        raise RecsysError(f"An id or a value to match is text or a whole number, not {value!r}.")
    return str(value).strip()


def several(given: object) -> Iterable[Any]:
    """A collection as it is, and one value, such as a text, as a collection of one."""
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
