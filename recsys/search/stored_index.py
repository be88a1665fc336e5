"""Keeps a vector index with its model, as two plain tables: the cells' centres, and each item's cell."""

from pathlib import Path

import numpy as np
import polars as pl

from recsys.common import Floats, log, matrix, vector_column
from recsys.search.approximate import Index
from recsys.search.vectors import Vectors
from recsys.warehouse import Session


def store_index(session: Session, folder: Path, items: Vectors, queries: Floats) -> None:
    """Fit an index of these vectors into a recall model's folder, unless it has one."""
    centres, cells = (folder / f"{name}.parquet" for name in _names(items))
    if cells.exists():
        return
    index = Index.fit(items.values, queries)
    log.info("Indexed %s: %d of %d cells a search", items.table, index.probes, len(index.centres))
    pl.DataFrame({"vector": vector_column("vector", index.centres), "probes": index.probes}).write_parquet(
        centres
    )
    ids = session.select("select item_id from features.items order by item_key")["item_id"]
    rows = {"item_id": ids[items.keys - 1], "cell": index.cells, "checksum": items.values.sum(axis=1)}
    pl.DataFrame(rows).write_parquet(cells)


def stored_index(session: Session, items: Vectors) -> Index | None:
    centres_table, cells_table = (f"model.{name}" for name in _names(items))

    def load() -> Index:
        session.put("run.index_cells", session.read(cells_table))
        with session.all_threads():
            centres, stored = session.read(centres_table), session.arrays("run.index_cells_by_key")
        rows = items.positions(stored["item_key"])
        # An item that is new, or whose content has changed, is placed afresh.
        is_same = (rows >= 0) & np.isclose(items.values.sum(axis=1)[rows], stored["checksum"])
        cells = np.full(len(items.keys), -1)
        cells[rows[is_same]] = stored["cell"][is_same]
        return Index(items.values, matrix(centres["vector"]), cells, centres["probes"][0])

    return (
        session.memo(f"index of {items.table}", [items.table, "model.items", "features.item_contents"], load)
        if session.is_mounted(cells_table)
        else None
    )


def _names(items: Vectors) -> tuple[str, str]:
    name = items.table.partition(".")[2]
    return f"centres_of_{name}", f"cells_of_{name}"
