"""Divides the users into shards, so that training holds only some of the events at a time."""

from recsys.warehouse import Session

EVENTS_PER_SHARD = 4_000_000


def shards(session: Session) -> list[dict[str, int]]:
    """The `$shard` and `$shards` of each. Users take turns, so every shard is a fair sample."""
    count = -(-session.row("features.summary")["events"] // EVENTS_PER_SHARD)
    return [{"shard": index, "shards": count} for index in range(count)]
