"""Vectors of requests or items, by key."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recsys.arrays import Array, Floats, matrix
from recsys.warehouse.session import Session


@dataclass(frozen=True)
class Vectors:
    keys: Array
    """Ascending requests or item keys, one for each row of `values`."""
    values: Floats
    table: str = ""
    """The scratch table that item vectors were read from."""

    def positions(self, keys: pl.Series | Array) -> Array:
        """The row of each key, or -1."""
        return np.asarray(self._rows.take(np.asarray(keys), mode="clip"))

    @cached_property
    def _rows(self) -> Array:
        rows = np.full(self.keys.max(initial=0) + 2, -1)
        rows[self.keys] = np.arange(len(self.keys))
        return rows


def item_vectors(session: Session, table: str) -> Vectors:
    """The vectors of a table of (item_key, vector) in key order, kept for as long as that table."""

    def read() -> Vectors:
        rows = session.read(table)
        return Vectors(rows["item_key"].to_numpy(), matrix(rows["vector"]), table)

    return session.memo(f"vectors of {table}", [table], read)
