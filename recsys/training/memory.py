"""Estimates the memory that training needs outside DuckDB, from the peaks in docs/scale.md."""

from recsys.settings import Settings
from recsys.training.user_shards import EVENTS_PER_SHARD

LIBRARY_BYTES = 1_300_000_000
BYTES_PER_SHARD_EVENT = 250
BYTES_PER_LIST = 44_000
# This covers an item's vectors and the optimiser's state for them.
BYTES_PER_ITEM = 4000


def needed_bytes(events: int, items: int, settings: Settings) -> int:
    # About one list is made for each event of the window at the end of the log.
    lists = min(round(events * (1 - settings.lists.history_share)), settings.lists.most)
    shard = min(events, EVENTS_PER_SHARD)
    return LIBRARY_BYTES + BYTES_PER_SHARD_EVENT * shard + BYTES_PER_LIST * lists + BYTES_PER_ITEM * items
