"""Reads another tool's lists, and the (user, item, time) rows of the feature store."""

import polars as pl

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.ingest.readers.cells import checked, read_cells, without_faults
from recsys.warehouse.ingest.readers.columns import AS_OF, ITEM, USER, Field
from recsys.warehouse.ingest.readers.sources import Source, source_name
from recsys.warehouse.ingest.readers.times import SPELLINGS

_IDS = {"user_id": USER, "item_id": ITEM}
_RANK = Field("rank", ("rank|position|place",))
_SCORE = Field("score", ("score|prediction",))


def read_lists(session: Session, source: Source) -> pl.DataFrame:
    """`user_id, item_id, rank, score`, from a table that orders each user's items by rank, else by score."""
    name = source_name(source)
    cells = read_cells(session, source, _IDS, {"ordering": _RANK, "score": _SCORE})
    by_score = cells["ordering"].null_count() == len(cells)
    if by_score and cells["score"].null_count() == len(cells):
        raise RecsysError(f"{name} has no ranks. It needs rows with a user, an item, and a rank or a score.")
    session.define("incoming.cells", "from recsys_supplied", cells)
    lists = session.query("load.lists", by_score=by_score)
    return without_faults(name, lists, "Correct them and import again.")


def read_pairs(session: Session, source: Source) -> pl.DataFrame:
    """`user_id, item_id, as_of`, one row for each of the source's, in its order. `as_of` is naive UTC."""
    name = source_name(source)
    cells = read_cells(session, source, _IDS, {"time_text": AS_OF})
    if not cells["time_text"].count():
        raise RecsysError(f"{name} has no times. It needs rows with user_id, item_id and as_of.")
    fix = f"Each needs a user_id, an item_id and an as_of. {SPELLINGS}"
    return without_faults(name, checked(session, name, cells, "pair"), fix).select(*_IDS, "as_of")
