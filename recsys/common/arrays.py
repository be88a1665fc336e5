"""Array types, and conversions between Polars list columns and matrices."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Columns = dict[str, Array]


def matrix(vectors: pl.Series) -> Floats:
    """A column of equally long lists as a [rows, width] matrix."""
    if vectors.is_empty():
        return np.zeros((0, 0), np.float32)
    return vectors.explode().to_numpy().astype(np.float32, copy=False).reshape(len(vectors), -1)


def place_vectors(table: pl.LazyFrame, rows: Array, target: Floats) -> None:
    """Copy the `vector` of the table's row `rows[i]` to `target[i]`, unless it is null.

    The table is read in pieces, since all of it at once would take twice the memory of the result.
    """
    order, start = np.argsort(rows), 0
    ascending = rows[order]
    for piece in table.select("vector").collect_batches():
        own = slice(*ascending.searchsorted([start, start + len(piece)]))
        places, vectors, start = ascending[own] - start, piece["vector"], start + len(piece)
        is_present = vectors.is_not_null().to_numpy()
        if (is_copied := is_present[places]).any():
            present = (is_present.cumsum() - 1)[places[is_copied]]
            target[order[own][is_copied]] = rows_of(matrix(vectors.drop_nulls()), present)


def vector_width(table: pl.LazyFrame) -> int:
    """The length of the table's vectors, or 0 if it has none."""
    return int(table.select("vector").drop_nulls().head(1).collect()["vector"].list.len().sum())


def rows_of(values: Floats, rows: Array) -> Floats:
    """These rows, without a copy if they are all of them in order."""
    return values if np.array_equal(rows, np.arange(len(values))) else values[rows]


def vector_column(name: str, vectors: Array) -> pl.Series:
    return pl.Series(name, vectors.astype(np.float32, copy=False)).cast(pl.List(pl.Float32))


def left_padded(lists: pl.Series, width: int) -> Ints:
    """A column of lists no longer than `width` as a [rows, width] matrix, with zeros on the left."""
    filled = np.arange(width) >= width - lists.list.len().to_numpy().astype(np.int64)[:, None]
    padded = np.zeros(filled.shape, np.int32)
    padded[filled] = lists.explode().drop_nulls().to_numpy()
    return padded


def unit_rows(vectors: Array) -> Floats:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), np.float32)
