"""Reading what users supply: events, items, users, requests and lists of ids."""

from recsys.warehouse.ingest.readers.lists import read_lists, read_pairs
from recsys.warehouse.ingest.readers.requests import parse_time, read_ids, read_own_events, read_requests
from recsys.warehouse.ingest.readers.tables import Source

__all__ = [
    "Source",
    "parse_time",
    "read_ids",
    "read_lists",
    "read_own_events",
    "read_pairs",
    "read_requests",
]
