"""Each item's nearest others."""

import numpy as np
import polars as pl

from recsys.common import matrix
from recsys.search.approximate import CHECKED_QUERIES, Index
from recsys.search.exact import among, products
from recsys.settings import Recall

ITEMS_PER_BLOCK = 16_384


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
