"""How many rare words a candidate shares with the latest liked items. Vectors blur just those words."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from recsys.common.arrays import Array, Columns, Floats, unit_rows
from recsys.models import Context
from recsys.models.terms import MOST_WORDS, TERM_VECTORS, item_words
from recsys.models.vocabulary import ITEM_KEYS, item_codes
from recsys.warehouse import Session

READ_AT_ONCE = 20_000


class ItemWords:
    """Each item's words as codes, with TF-IDF weights of unit length. It reads items on demand."""

    def __init__(self, session: Session) -> None:
        self._session, items = session, len(item_codes(session))
        known = session.read(TERM_VECTORS).drop_nulls("word")
        self._rarities: dict[str, float] = dict(known["word", "rarity"].rows())
        self._rarest = max(self._rarities.values(), default=0) + 1
        self._is_read = np.zeros(items, bool)
        self._codes = np.zeros((items, MOST_WORDS), np.int32)
        self._weights = np.zeros((items, MOST_WORDS), np.float32)
        self.vocabulary = {"": 0}

    def of(self, keys: Array) -> tuple[Array, Floats]:
        if len(unread := np.unique(keys[~self._is_read[keys]])):
            # A second call shows that the model stays open, and then one query for all is cheaper.
            if len(self.vocabulary) > 1 and len(self._is_read) <= READ_AT_ONCE:
                unread = np.flatnonzero(~self._is_read)
            found = item_words(self._session, unread)
            places = tuple(found.select("item_key", place=pl.int_range(pl.len()).over("item_key")))
            words = found["word"].to_list()
            self._codes[places] = [self.vocabulary.setdefault(word, len(self.vocabulary)) for word in words]
            self._weights[places] = [self._rarities.get(word, self._rarest) for word in words]
            self._weights[unread], self._is_read[unread] = unit_rows(self._weights[unread]), True
        return self._codes[keys], self._weights[keys]


def features(context: Context) -> Iterator[Columns]:
    """The sum of the cosines with those items, each divided by its recency."""
    session = context.session
    words = session.memo("item words", [TERM_VECTORS, *ITEM_KEYS], lambda: ItemWords(session))
    latest, candidates = session.read("batch.latest_liked"), session.read("batch.candidates")
    latest = latest.sort("request", "recency")
    codes, weights = words.of(pl.concat([latest["item_key"], candidates["item_key"]]).to_numpy())
    weights[: len(latest)] /= latest["recency"].to_numpy()[:, None]
    profile, overlaps = np.zeros(len(words.vocabulary), np.float32), np.zeros(len(codes), np.float32)
    requests = latest["request"].unique(maintain_order=True).to_numpy()
    for past, own in zip(_rows(latest, requests, 0), _rows(candidates, requests, len(latest)), strict=True):
        np.add.at(profile, codes[past], weights[past])
        overlaps[own] = (profile[codes[own]] * weights[own]).sum(axis=1)
        profile[codes[past]] = 0
    yield {"candidate": candidates["candidate"].to_numpy(), "shared_words": np.sqrt(overlaps[len(latest) :])}


def _rows(table: pl.DataFrame, requests: Array, offset: int) -> Iterator[slice]:
    """Where each request is in a table that is sorted by request."""
    listed = table["request"].to_numpy()
    starts, ends = (offset + listed.searchsorted(requests, side) for side in ("left", "right"))
    return map(slice, starts, ends, strict=True)
