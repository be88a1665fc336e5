"""Estimates the memory that training needs outside DuckDB, from the peaks in docs/scale.md."""

from recsys.settings import Settings
from recsys.training.user_shards import EVENTS_PER_SHARD

LIBRARY_BYTES = 1_300_000_000
BYTES_PER_SHARD_EVENT = 250
BYTES_PER_LIST = 44_000
# The vectors, with their optimiser's state.
BYTES_PER_ITEM = 4000


def needed_bytes(events: int, items: int, settings: Settings) -> int:
    # About one list is made for each event of the window at the end of the log.
    lists = min(round(events * (1 - settings.lists.history_share)), settings.lists.most)
    shard = min(events, EVENTS_PER_SHARD)
    return LIBRARY_BYTES + BYTES_PER_SHARD_EVENT * shard + BYTES_PER_LIST * lists + BYTES_PER_ITEM * items
