"""Inner-product search over the items that each request of a batch may be shown."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from recsys.common import Array
from recsys.models import Context
from recsys.search import Pairs, Search, Vectors, among, products
from recsys.search.stored_index import stored_index


@dataclass(frozen=True)
class Space:
    """Requests and items whose inner products are their scores."""

    requests: Vectors
    items: Vectors

    def recall(self, context: Context, channel_index: int, spare: int = 0) -> pl.DataFrame:
        """Rows of (request, item_key, score) with each request's best eligible items, up to its quota."""
        members = context.session.read("batch.members")
        quotas, are_given = members["quotas"].list.get(channel_index), members["is_given"]
        wanted = zip(members["request"], members["pool"], quotas, are_given, strict=True)
        found = self.best(context, [(r, pool, n + spare) for r, pool, n, given in wanted if n and not given])
        if not are_given.any():
            return found
        given = self.score(context.session.read("batch.given"))
        return pl.concat([found, given], how="vertical_relaxed")

    def best(self, context: Context, wanted: Sequence[tuple[int, int, int]]) -> pl.DataFrame:
        """The same for some triples of a request, a pool and a number of items."""
        session, groups = context.session, defaultdict(list)
        rows = self.requests.positions(np.array([request for request, _, _ in wanted], np.int64))
        for row, (_, pool, quota) in zip(rows, wanted, strict=True):
            if row >= 0:
                groups[pool, quota].append(row)
        masked_rows, masked_items = self.positions(session.read("batch.excluded"))[1]
        found = [(rows[:0], rows[:0])]
        for (pool, quota), listed in groups.items():
            own = np.array(listed)
            places = np.full(len(self.requests.keys), -1)
            places[own] = np.arange(len(own))
            is_own = places[masked_rows] >= 0
            masked = places[masked_rows[is_own]], masked_items[is_own]
            queries, items = self._search(context, pool)(self.requests.values[own], quota, masked)
            found.append((own[queries], items))
        queries, items = map(np.concatenate, zip(*found, strict=True))
        scores = products(self.requests.values, self.items.values, (queries, items))
        return pl.DataFrame(
            {"request": self.requests.keys[queries], "item_key": self.items.keys[items], "score": scores}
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

    def _search(self, context: Context, pool: int) -> Search:
        """A search among a pool's offered items: by the model's index, if it has one and they are many."""
        session, items = context.session, self.items

        def prepare() -> Search:
            query = "select item_key from moment.offered where pool = ? order by item_order"
            offered = items.positions(session.select(query, pool)[:, 0])
            rows = offered[offered >= 0]
            is_large = len(rows) >= context.settings.recall.approximate_from
            index = stored_index(session, items) if is_large else None
            return index.among(np.sort(rows)) if index else among(items.values, rows)

        return session.memo(f"search of {items.table} in {pool}", ["moment.offered", items.table], prepare)
