"""Cuts the event stream into chunks of consecutive positions, which share their embedding look-ups."""

import numpy as np
import polars as pl

from recsys.common import Array
from recsys.models import FIRST_CODE, Context
from recsys.models.retrievers.sequence import bucket
from recsys.settings import Settings
from recsys.training.user_shards import shards

# Events after a position that can be its targets, and events before it that are barred as negatives.
LOOKAHEAD = 16
LOOKBACK = 512


class Stream:
    """A shard of `fit.stream`. Position i stands just before event i, and a chunk is named by its first."""

    def __init__(self, events: pl.DataFrame, items: int, positions: int, settings: Settings) -> None:
        self.items = events["item_code"].to_numpy()
        self.reactions = events["reaction"].to_numpy()
        self.gaps = bucket(events["gap"].to_numpy()).astype(np.int8)
        self.starts_basket = events["starts_basket"].to_numpy()
        self.is_target = events["is_target"].to_numpy()
        self.weights = events["weight"].to_numpy()
        self.in_window = events["in_window"].to_numpy()
        self.context, self.repeats, self.use_wait = (
            settings.retriever.context,
            settings.repeats,
            settings.use_wait,
        )
        lengths = events["user_key"].rle().struct.field("len").to_numpy().astype(np.int64)
        self.ends = np.cumsum(lengths)
        self.starts = self.ends - lengths
        self.positions = positions
        self.catalogue = FIRST_CODE + items

    def chunks(self, targets: Array) -> Array:
        """Rows of (user, first position), covering every event that `targets` marks."""
        marked = np.flatnonzero(targets)
        users = np.searchsorted(self.ends, marked, side="right")
        firsts = self.ends[users] - ((self.ends[users] - 1 - marked) // self.positions + 1) * self.positions
        is_new = np.ones(len(marked), bool)
        is_new[1:] = (users[1:] != users[:-1]) | (firsts[1:] != firsts[:-1])
        return np.column_stack([users, firsts])[is_new]

    def batch(self, chunks: Array, targets: Array, negatives: Array) -> dict[str, Array]:
        """The network's inputs for these chunks, and what the loss needs. `negatives` are distinct codes."""
        users, firsts = chunks[:, 0], chunks[:, 1:]
        starts, ends = self.starts[users, None], self.ends[users, None]

        def window(first: int, last: int, *columns: Array) -> list[Array]:
            places = firsts + np.arange(first, last)
            inside = (places >= starts) & (places < ends)
            return [
                np.where(inside, column.take(places, mode="clip"), 0).astype(np.int32) for column in columns
            ]

        items, reactions, gaps = window(
            -self.context, self.positions - 1, self.items, self.reactions, self.gaps
        )
        following, wanted, new_basket, waits = window(
            0, self.positions + LOOKAHEAD - 1, self.items, targets, self.starts_basket, self.gaps
        )
        met_before = firsts + np.arange(self.positions) - starts
        first_met = np.full((len(chunks), len(negatives) + 1), self.positions, np.int32)
        if not self.repeats:
            (past,) = window(-LOOKBACK, self.positions - 1, self.items)
            slots = np.full(self.catalogue, len(negatives), np.int32)
            slots[negatives] = np.arange(len(negatives))
            first_met[np.arange(len(chunks))[:, None], slots[past]] = np.arange(-LOOKBACK, self.positions - 1)
        return {
            "items": items,
            "reactions": reactions,
            "gaps": gaps,
            "waits": waits[:, : self.positions] * self.use_wait,
            "lengths": bucket(np.log1p(np.maximum(met_before, 0))),
            "following": following,
            "wanted": wanted.astype(np.float32)
            * self.weights.take(firsts + np.arange(wanted.shape[1]), mode="clip"),
            "new_basket": new_basket,
            "first_met": first_met[:, :-1],
        }


class Shards:
    """The whole stream, of which one shard at a time is in memory."""

    def __init__(self, context: Context, items: int) -> None:
        self._context, self.items = context, items
        self._shards = shards(context.session)
        self._loaded: dict[int, Stream] = {}
        counts = context.session.arrays("fit.target_counts")
        self.target_counts = np.bincount(counts["item_code"], counts["targets"], FIRST_CODE + items)
        self.targets, self.window_targets = int(counts["targets"].sum()), int(counts["window_targets"].sum())
        users = context.session.select("select count(distinct user_key) from fit.learnable").item()
        # Longer chunks are cheaper, but mostly padding when histories are short.
        self.positions = int(2 ** np.clip(np.round(np.log2(counts["events"].sum() / users / 2)), 2, 4))

    def __len__(self) -> int:
        return len(self._shards)

    def __getitem__(self, index: int) -> Stream:
        if index not in self._loaded:
            self._loaded.clear()
            events = self._context.session.query("fit.stream", **self._shards[index])
            self._loaded[index] = Stream(events, self.items, self.positions, self._context.settings)
        return self._loaded[index]
