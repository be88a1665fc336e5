"""Learns what each attribute value and word adds to the vector of an item that has it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from recsys.common import Array, Floats
from recsys.models import FIRST_CODE
from recsys.models.terms import bags, item_words
from recsys.warehouse import Session

LEAST_ITEMS, MOST_WORDS = 3, 30_000
RATE = 0.07


@dataclass(frozen=True)
class Terms:
    """The terms of all learnable items, so that both fits of the retriever number them alike."""

    words: pl.DataFrame
    """For each term code, its `word` and that word's `rarity`, or nulls for an attribute's value."""
    bags: pl.DataFrame

    @classmethod
    def of_log(cls, session: Session) -> Terms:
        keys = session.select("select distinct item_key from fit.learnable").to_series()
        found = item_words(session, keys.to_numpy())
        counts = found["word"].value_counts().filter(pl.col("count") >= LEAST_ITEMS)
        common = counts.sort("count", "word", descending=True).head(MOST_WORDS)
        rarities = common.select("word", rarity=(len(keys) / pl.col("count")).log())
        words = pl.concat([rarities.clear(len(session.read("model.terms"))), rarities])
        return cls(words, bags(session, found, words["word"]))

    def by_code(self, codes: Array) -> csr_array:
        """The weights [item code, term code], given the code of each item key."""
        rows = codes[self.bags["item_key"].to_numpy()]
        known = self.bags.filter(rows >= FIRST_CODE)
        places = rows[rows >= FIRST_CODE], known["term_code"].to_numpy()
        return csr_array((known["weight"].to_numpy(), places), (codes.max() + 1, len(self.words)))


class TermBags:
    """Holds the terms' vectors outside the network, and moves only those of a step's items, by Adagrad."""

    def __init__(self, weights: csr_array, width: int) -> None:
        self._weights = weights
        self.vectors = np.zeros((weights.shape[1], width), np.float32)
        self._squares = np.full(len(self.vectors), 1e-12, np.float32)
        self._step = weights[:0]

    @property
    def has_any(self) -> Array:
        """For each item of the latest step, whether it has a term."""
        return np.asarray(np.diff(self._step.indptr) > 0)

    def of_all(self) -> Floats:
        return np.asarray(self._weights @ self.vectors)

    def of_step(self, codes: Array) -> Floats:
        """What their terms add to these items."""
        self._step = self._weights[codes]
        return np.asarray(self._step @ self.vectors)

    def learn(self, slopes: Floats) -> None:
        """Follow the loss's gradient with respect to the latest result of `of_step`."""
        step = self._step
        is_used = np.bincount(step.indices, minlength=len(self.vectors)) > 0
        used, columns = np.flatnonzero(is_used), (np.cumsum(is_used, dtype=np.int32) - 1)[step.indices]
        gradients = csr_array((step.data, columns, step.indptr), (step.shape[0], len(used))).T @ slopes
        self._squares[used] += np.einsum("td,td->t", gradients, gradients) / gradients.shape[1]
        self.vectors[used] -= gradients * (RATE / np.sqrt(self._squares[used]))[:, None]
