import polars as pl
import pytest

from recsys import Recsys, RecsysError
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
    "multiplied_events": ({"users": [1, 1]}, 2, "user_id=1, item_id=2"),
    "unknown_items": ({"events": [*EVENTS, (1, 9, 3, 30)]}, 1, "item_id=9"),
    "unknown_users": ({"events": [*EVENTS, (9, 1, 3, 30)]}, 1, "user_id=9"),
}


def contents(warehouse):
    tables = "raw.events", "raw.items", "raw.users", "features.events", "meta.sources"
    return [rows(warehouse, f"from {table} order by all") for table in tables]


@pytest.mark.parametrize("rule", [f"checks.{name}" for name in FAULTS])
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


def test_invalid_rows_are_counted_by_reason(tmp_path):
    events = [(1, 1, "", 1), (1, 2, 3, "noon"), ("", 3, 3, 1), (2, 1, 0, 1), (2, 2, 6, 2), (2, 3, 5, 3)]
    with pytest.raises(RecsysError, match="5 rows are invalid") as raised:
        build(tmp_path, events, ITEMS, [1, 2])
    for part in ("missing rating: 1", "unreadable time: 1", "missing user: 1", "outside the scale: 2"):
        assert part in str(raised.value)
    assert "ratings.dat row 5: user=2, item=2, time=2, rating=6" in str(raised.value)


def test_stored_events_are_checked_against_a_new_scale(tmp_path):
    warehouse = build(tmp_path, EVENTS)
    with pytest.raises(RecsysError, match="ratings_out_of_range: 1 row"):
        Recsys(warehouse).build_features(users=pl.DataFrame({"id": [1]}), append=True, rating_scale=(2, 5))


def test_an_event_id_names_one_event(tmp_path):
    events = pl.DataFrame({"event_id": 1, "user": "a", "item": ["x", "y"], "time": 1})
    with pytest.raises(RecsysError, match="reused_event_ids: 2 rows"):
        Recsys(tmp_path).build_features(events)
