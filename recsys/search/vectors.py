"""Vectors of requests or items, by key."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from recsys.common import Array, Floats


@dataclass(frozen=True)
class Vectors:
    keys: Array
    """Requests or item keys, one for each row of `values`."""
    values: Floats
    table: str = ""
    """The model table that item vectors were read from, if they may have an index there."""

    def positions(self, keys: pl.Series | Array) -> Array:
        """The row of each key, or -1."""
        return np.asarray(self._rows.take(np.asarray(keys), mode="clip"))

    @cached_property
    def _rows(self) -> Array:
        rows = np.full(self.keys.max(initial=0) + 2, -1)
        rows[self.keys] = np.arange(len(self.keys))
        return rows
