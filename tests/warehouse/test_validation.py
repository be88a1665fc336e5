import pytest

from recsys import RecsysError
from recsys.warehouse.scripts import in_dependency_order
from support.logs import build
from support.tables import rows

EVENTS = [(1, 1, 5, 10), (1, 2, 1, 20)]
ITEMS = [(1, "One (1990)", "A"), (2, "Two (1990)", "A"), (3, "Three (1990)", "A")]
# For each rule: the rows that break it, how many it lists, and part of one.
FAULTS = {
    "duplicate_items": ({"items": [*ITEMS, (3, "Again", "B")]}, 2, "title=Again"),
    "duplicate_ratings": ({"events": [*EVENTS, (1, 2, 3, 30)]}, 2, "item_id=2, rating=3.0"),
    "duplicate_users": ({"users": [1, 2, 2]}, 2, "user_id=2"),
    "malformed_ids": ({"users": [1, "x7", 0]}, 2, "id=x7"),
    "missing_values": ({"events": [(1, 1, "", 1), (1, 2, 3, "noon"), ("", 3, 3, 1)]}, 3, "rating=None"),
    "multiplied_events": ({"users": [1, 1]}, 2, "user_id=1, item_id=2"),
    "ratings_out_of_range": ({"events": [(1, 1, 0, 1), (1, 2, 6, 2), (1, 3, 5, 3)]}, 2, "rating=6.0"),
    "unknown_items": ({"events": [*EVENTS, (1, 9, 3, 30)]}, 1, "item_id=9"),
    "unknown_users": ({"events": [*EVENTS, (9, 1, 3, 30)]}, 1, "user_id=9"),
}


def contents(warehouse):
    tables = "raw.events", "raw.items", "raw.users", "features.events", "meta.sources"
    return [rows(warehouse, f"from {table} order by all") for table in tables]


@pytest.mark.parametrize("rule", [check.name for check in in_dependency_order(["checks"])])
def test_a_broken_rule_is_reported_and_changes_nothing(rule, tmp_path):
    changes, count, example = FAULTS[rule.removeprefix("checks.")]
    valid = {"events": EVENTS, "items": ITEMS, "users": [1]}
    warehouse = build(tmp_path, **valid)
    before = contents(warehouse)
    with pytest.raises(RecsysError, match=f"{rule}: {count} row") as raised:
        build(tmp_path, **valid | changes, replace=True)
    assert example in str(raised.value).partition(rule)[2]
    assert contents(warehouse) == before


def test_stored_events_are_dropped_only_when_asked(tmp_path):
    warehouse = build(tmp_path, EVENTS)
    with pytest.raises(RecsysError, match="--replace"):
        build(tmp_path, EVENTS[:1])
    assert len(rows(warehouse, "from features.events")) == 2
    build(tmp_path, EVENTS[:1], replace=True)
    assert len(rows(warehouse, "from features.events")) == 1
