"""Inner-product search over the items that a batch may be shown."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.common.arrays import Array, matrix
from recsys.search.approximate import CHECKED_QUERIES, Index
from recsys.search.exact import Pairs, Search, among, products
from recsys.search.stored_index import stored_index
from recsys.search.vectors import Vectors
from recsys.settings import Recall
from recsys.warehouse.engine.session import Session

ITEMS_PER_BLOCK = 16_384


@dataclass(frozen=True)
class Space:
    """Requests and items whose inner products are their scores."""

    requests: Vectors
    items: Vectors

    def recall(self, session: Session) -> pl.DataFrame:
        """The best eligible items for each request, as a channel's (request, item_key, score)."""
        items = self.items
        search = session.memo(
            f"search of {items.table}", ["work.offered", items.table], lambda: _search(session, items)
        )
        excluded = self.positions(session.read("work.excluded"))[1]
        found = search(self.requests.values, session.parameter("quota"), excluded)
        return pl.DataFrame(
            {
                "request": self.requests.keys[found[0]],
                "item_key": items.keys[found[1]],
                "score": products(self.requests.values, items.values, found),
            }
        )

    def score(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """The rows of `pairs` whose request and item_key both have a vector, with their `score`."""
        present, positions = self.positions(pairs)
        scores = pl.Series("score", products(self.requests.values, self.items.values, positions))
        return (pairs if present.all() else pairs.filter(present)).hstack([scores])

    def positions(self, pairs: pl.DataFrame) -> tuple[Array, Pairs]:
        """Which rows of (request, item_key) have both vectors, and where those are."""
        rows, columns = self.requests.positions(pairs["request"]), self.items.positions(pairs["item_key"])
        present = (rows >= 0) & (columns >= 0)
        return present, (rows[present], columns[present])


def _search(session: Session, items: Vectors) -> Search:
    """A search among the offered items: by the model's index, if it has one and they are many."""
    session.need("work.offered")
    offered = items.positions(session.select("select item_key from work.offered")["item_key"])
    rows = np.sort(offered[offered >= 0])
    if len(rows) >= session.parameter("recall_approximate_from") and (index := stored_index(session, items)):
        return index.among(rows)
    return among(items.values, rows)


def nearest_neighbours(items: pl.DataFrame, settings: Recall) -> pl.DataFrame:
    """Each item's nearest others by unit `vector`, as rows of (item_code, neighbour_code, score)."""
    codes, vectors, k = items["item_code"].to_numpy(), matrix(items["vector"]), settings.neighbours
    rows = np.arange(len(codes))
    if len(rows) < settings.approximate_from:
        search = among(vectors, rows)
    else:
        search = Index.fit(vectors, vectors[:: len(rows) // CHECKED_QUERIES + 1]).among(rows)
    parts = []
    for own in np.split(rows, range(ITEMS_PER_BLOCK, len(rows), ITEMS_PER_BLOCK)):
        queries, neighbours = search(vectors[own], k, (np.arange(len(own)), own))
        pairs = {"item_code": codes[own[queries]], "neighbour_code": codes[neighbours]}
        found = pl.DataFrame(pairs | {"score": products(vectors, vectors, (own[queries], neighbours))})
        # In code order within an item, the ordinal rank breaks a tie by id.
        place = pl.col("score").rank("ordinal", descending=True).over("item_code")
        parts.append(found.sort("item_code", "neighbour_code").filter(place <= k))
    return pl.concat(parts)
