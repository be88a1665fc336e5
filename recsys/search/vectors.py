"""Vectors of requests or items, by key."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recsys.common.arrays import Array, Floats, matrix, rows_of
from recsys.models.vocabulary import FIRST_CODE, item_codes
from recsys.warehouse.engine.session import Session


@dataclass(frozen=True)
class Vectors:
    keys: Array
    """Ascending requests or item keys, one for each row of `values`."""
    values: Floats
    table: str = ""
    """The model table that item vectors were read from."""

    def positions(self, keys: pl.Series | Array) -> Array:
        """The row of each key, or -1."""
        return np.asarray(self._rows.take(np.asarray(keys), mode="clip"))

    @cached_property
    def _rows(self) -> Array:
        rows = np.full(self.keys.max(initial=0) + 2, -1)
        rows[self.keys] = np.arange(len(self.keys))
        return rows


def as_stored(rows: pl.DataFrame) -> Floats:
    return matrix(rows["vector"])


def item_vectors(
    session: Session, table: str, values: Callable[[pl.DataFrame], Floats] = as_stored
) -> Vectors:
    """The `values` of a model table with a row for each item code, in the order of this warehouse's keys."""

    def read() -> Vectors:
        codes = item_codes(session)
        keys = np.flatnonzero(codes >= FIRST_CODE)
        return Vectors(keys, rows_of(values(session.read(table)), codes[keys] - FIRST_CODE), table)

    return session.memo(f"{values.__name__} of {table}", [table, "scope.catalogue"], read)
