"""The items most like one item, by behaviour or by content."""

from typing import Literal

import numpy as np
import polars as pl

from recsys.models.content import content_vectors
from recsys.models.context import Context
from recsys.requests import clock
from recsys.search.exact import best_pairs, products
from recsys.search.vectors import item_vectors
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers.spelling import as_stored

Likeness = Literal["behaviour", "content"]


def similar(context: Context, item_id: str, by: Likeness) -> pl.DataFrame:
    """Rows of (rank, item_id, title, score), where the score is a cosine."""
    session = context.session
    if by not in ("behaviour", "content"):
        raise RecsysError(f"Items are alike by 'behaviour' or by 'content', not by {by!r}.")
    if by == "content" and not session.is_mounted("model.content_vectors"):
        raise RecsysError("The model has no content vectors. Run `recsys train`.")
    vectors = content_vectors(context) if by == "content" else item_vectors(session, "model.item_vectors")
    (row,) = vectors.positions(pl.Series([item_key(session, item_id)]))
    if row < 0:
        lack = "has no text that the model can read" if by == "content" else "had no events in training"
        other = "behaviour" if by == "content" else "content"
        raise RecsysError(f"The item {item_id!r} {lack}. Try --by {other}.")
    barred = session.arrays("scope.unshowable", now=clock.now())
    masked = np.append(vectors.positions(barred["item_key"]), row)
    masked, query = masked[masked >= 0], vectors.values[row : row + 1]
    found = best_pairs(query, vectors.values, session.parameter("k"), (np.zeros_like(masked), masked))
    scores = products(query, vectors.values, found)
    session.put("work.matches", pl.DataFrame({"item_key": vectors.keys[found[1]], "score": scores}))
    return session.query("output.similar_items")


def item_key(session: Session, item_id: str) -> int:
    stored = as_stored(session, pl.DataFrame({"item_id": [item_id]}), "item").item()
    found = session.select("select item_key from features.items where item_id = ?", stored)
    if found.is_empty():
        raise RecsysError(
            f"The item {item_id!r} is not in the warehouse. "
            'List the known ones with: recsys sql "select item_id, title from features.items"'
        )
    return int(found.item())
