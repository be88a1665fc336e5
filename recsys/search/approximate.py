"""Approximate inner-product search of a large catalogue, with a Faiss inverted file."""

from functools import cache
from importlib import import_module

import numpy as np

from recsys.common import Array, Floats, in_parallel
from recsys.search.exact import ROUNDING, Pairs, Search, among

CHECKED_QUERIES = 256
CHECKED_DEPTH = 100
# The probed cells must hold this share of the checked queries' best items, so that other queries get 95%.
WANTED_RECALL = 0.98
LEAST_PROBES = 4
# The longest vectors win most searches from any direction, so they are all scored.
LONG_SHARE = 1 / 64
# A query that has more vectors left out than this is searched exactly.
MOST_MASKED = 4096
QUERIES_PER_BLOCK = 64
ROWS_PER_FILL = 65_536


class Index:
    """Groups vectors into cells by direction. A query scores the nearest cells and the longest vectors."""

    def __init__(self, vectors: Floats, centres: Floats, cells: Array, probes: int) -> None:
        """`cells` has each vector's row of `centres`, or -1 for one that is to be placed in the nearest."""
        self._faiss = import_module("faiss")
        self.vectors, self.centres, self.cells, self.probes = vectors, centres, cells.astype(np.int64), probes
        self._quantiser = self._faiss.IndexFlatIP(centres.shape[1])
        self._quantiser.add(centres)
        unplaced = np.flatnonzero(cells < 0)
        self.cells[unplaced] = self._quantiser.search(vectors[unplaced], 1)[1][:, 0]
        self._lengths = np.sqrt(np.vecdot(vectors, vectors))
        self._file = self._faiss.IndexIVFFlat(
            self._quantiser, *centres.shape[::-1], self._faiss.METRIC_INNER_PRODUCT
        )
        self._add = import_module("faiss.contrib.ivf_tools").add_preassigned
        self._is_filled = np.zeros(len(centres), bool)

    @classmethod
    def fit(cls, vectors: Floats, queries: Floats) -> Index:
        """An index that probes as many cells as these queries need."""
        rows = np.arange(len(vectors))
        means = import_module("faiss").Kmeans(
            vectors.shape[1],
            int(len(rows) ** 0.5),
            niter=10,
            spherical=True,
            min_points_per_centroid=1,
            max_points_per_centroid=64,
        )
        means.train(vectors)
        index = cls(vectors, means.centroids, np.full(len(rows), -1), LEAST_PROBES)
        asked, best = among(vectors, rows)(queries, CHECKED_DEPTH, (rows[:0], rows[:0]))
        places = np.argsort(np.argsort(-queries @ index.centres.T, axis=1), axis=1)
        needed = np.where(np.isin(best, index._longest(rows)), 0, places[asked, index.cells[best]] + 1)
        # Ties give some queries more pairs than others, and each query should count alike.
        weights = 1 / np.bincount(asked)[asked]
        enough = np.quantile(needed, WANTED_RECALL, method="inverted_cdf", weights=weights)
        index.probes = max(int(enough), LEAST_PROBES)
        return index

    def among(self, rows: Array) -> Search:
        """A search of these ascending rows. A query whose cells hold too few of them is searched exactly."""
        longest = self._longest(rows)
        in_longest, exactly = among(self.vectors, longest), cache(lambda: among(self.vectors, rows))
        others = np.zeros(len(self.vectors), bool)
        others[rows], others[longest] = True, False
        bits = np.packbits(others, bitorder="little")
        probes = round(self.probes * len(self.vectors) / len(rows))

        def search(queries: Floats, k: int, masked: Pairs) -> Pairs:
            parts = [in_longest(queries, k, masked), self._probe(queries, k, masked, bits, probes)]
            asked, found = (np.concatenate(side) for side in zip(*parts, strict=True))
            is_short = np.bincount(parts[1][0], minlength=len(queries)) < k
            if not is_short.any():
                return asked, found
            short, own = np.flatnonzero(is_short), is_short[masked[0]]
            again = exactly()(queries[short], k, (short.searchsorted(masked[0][own]), masked[1][own]))
            kept = ~is_short[asked]
            return np.concatenate([asked[kept], short[again[0]]]), np.concatenate([found[kept], again[1]])

        return search

    def _probe(self, queries: Floats, k: int, masked: Pairs, bits: Array, probes: int) -> Pairs:
        """Up to `k` pairs for each query, among the vectors whose bits are set."""
        faiss, file, size = self._faiss, self._file, len(self.vectors)
        self._fill(queries, probes)
        left_out = np.bincount(masked[0], minlength=len(queries))
        # A query asks for extra results to make up for its masked ones. That number follows from the query
        # alone, since with a number for the whole batch, the batch would decide which ties it finds.
        depths = np.where(left_out > MOST_MASKED, 0, k + 2 ** np.ceil(np.log2(left_out + 1)).astype(int))
        barred = np.sort(masked[0].astype(np.int64) * size + masked[1])

        def probe(block: Array) -> Array:
            faiss.omp_set_num_threads(1)
            selector = faiss.IDSelectorBitmap(len(bits), faiss.swig_ptr(bits))
            parameters = faiss.SearchParametersIVF(nprobe=probes, sel=selector)
            found = file.search(queries[block], int(depths[block[0]]), params=parameters)[1]
            pairs = block[:, None] * size + found
            is_free = (found >= 0) & (barred.searchsorted(pairs) == barred.searchsorted(pairs, "right"))
            return np.asarray(pairs[is_free & (is_free.cumsum(axis=1) <= k)])

        groups = (np.flatnonzero(depths == depth) for depth in np.unique(depths[depths > 0]))
        blocks = [block for own in groups for block in np.array_split(own, len(own) // QUERIES_PER_BLOCK + 1)]
        return np.divmod(np.concatenate([np.zeros(0, np.int64), *in_parallel(probe, blocks)]), size)

    def _longest(self, rows: Array) -> Array:
        """The rows with the longest vectors. There are none if all vectors are about equally long."""
        return np.asarray(rows[self._lengths[rows] > 1.01 * np.quantile(self._lengths[rows], 1 - LONG_SHARE)])

    def _fill(self, queries: Floats, probes: int) -> None:
        """Copy into the file the cells that these queries may probe. One request needs only a few."""
        if self._is_filled.all():
            return
        nearness = queries @ self.centres.T
        last = np.sort(nearness)[:, -min(probes, len(self.centres))]
        floors = last - ROUNDING * np.linalg.norm(queries, axis=1)
        is_wanted = (nearness >= floors[:, None]).any(axis=0) & ~self._is_filled
        if not is_wanted.any():
            return
        rows = np.flatnonzero(is_wanted[self.cells])
        for own in np.array_split(rows, len(rows) // ROWS_PER_FILL + 1):
            self._add(self._file, self.vectors[own], self.cells[own], own)
        self._is_filled |= is_wanted
