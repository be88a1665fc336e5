"""Ids and attribute values as callers give them, and as the warehouse holds them."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from recsys.warehouse import RecsysError

Id = str | int


def as_text(value: object) -> str:
    """Text as it is, and a whole number of any type in plain digits: 1.0 is the id `1`."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        if abs(np.spacing(value)) > 1:
            raise RecsysError(f"The id {value!r} is too large for a float to hold exactly. Pass it as text.")
        return str(int(value))
    if isinstance(value, Decimal) and value.is_finite() and value == int(value):
        return str(int(value))
    if not isinstance(value, str) and not hasattr(value, "__index__"):
        raise RecsysError(f"An id or a value to match is text or a whole number, not {value!r}.")
    return str(value).strip()


def is_table(given: object) -> bool:
    """Whether it is a data frame of any library, and not one of its columns."""
    return hasattr(type(given), "columns")


def several(given: object) -> Iterable[Any]:
    """A collection as it is, and one value, such as a text, as a collection of one."""
    if is_table(given):  # Its elements would be its columns, or their names.
        raise RecsysError("A list of values is expected here, and not a table. Pass one of its columns.")
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
