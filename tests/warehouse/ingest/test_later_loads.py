"""What an append or a rebuild takes over from earlier loads, and what it leaves to later ones."""

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from support.logs import build
from support.tables import rows

DAY = 86_400
START = 1_711_908_000
ITEMS = pl.DataFrame({"id": ["1", "2"], "shelf": ["x", "y"], "available_until": "2030-01-01"})
USERS = pl.DataFrame({"id": ["1"], "age": [30]})
CATALOGUE = "from raw.items order by all", "from raw.users", "from meta.attributes order by all"


def log(**columns):
    return pl.DataFrame({"user": "u", "item": "a", "time": 1} | columns)


def test_orders_and_quantities_tell_events_apart(tmp_path):
    recsys, first, second = Recsys(tmp_path), log(order_id="A", qty=1), log(order_id="B", qty=2)
    recsys.build_features(first)
    with pytest.raises(RecsysError, match="drop 1 stored"):
        recsys.build_features(second)
    loads = second, pl.concat([second, first]), log(), log(order_id="B")
    assert [recsys.build_features(one, append=True)["added_events"] for one in loads] == [1, 0, 0, 0]
    stored = "select order_id, quantity from raw.events order by all"
    assert rows(tmp_path, stored) == [("A", 1), ("B", 2)]
    for number, part in enumerate((first, second, first)):
        part.write_csv(tmp_path / f"part{number}.csv")
    recsys.build_features(tmp_path / "part*.csv")
    assert rows(tmp_path, stored) == [("A", 1), ("B", 2)]


def test_an_old_export_with_orders_adds_nothing_twice(released):
    columns = ["user_id", "item_id", "rating", "occurred_at"]
    export = pl.DataFrame(
        rows(released, f"select {', '.join(columns)} from raw.events"), columns, orient="row"
    )
    export = export.with_row_index("order_id").with_columns(quantity=2)
    recsys = Recsys(released)
    assert recsys.build_features(export, append=True)["added_events"] == 0
    longer = pl.concat([export, export.head(1).with_columns(pl.col("order_id") + len(export))])
    assert [recsys.build_features(longer, append=True)["added_events"] for _ in range(2)] == [1, 0]
    assert recsys.build_features(longer)["events"] == len(longer)


def test_options_of_one_append_do_not_last(tmp_path):
    recsys = Recsys(tmp_path)
    recsys.build_features(log(rating=5), reject_invalid=True)
    once = {"rating_column": "", "reject_invalid": True, "filter": "item = 'b'", "time_format": "%Y"}
    recsys.build_features(log(item="b", time="1971"), append=True, **once)
    built = recsys.build_features(log(item="c", rating=1), append=True)
    assert (built["events"], built["liked_events"]) == (3, 2)
    with pytest.raises(RecsysError, match="1 row is invalid"):
        recsys.build_features(log(time="noon", rating=1), append=True)


def test_stored_events_are_judged_anew_only_by_an_append_without_events(tmp_path):
    recsys = Recsys(tmp_path)
    events = log(rating=[3, 5], event=["buy", "view"])
    recsys.build_features(events, liked_from=4, liked_events=["buy"], unliked_events=["view"])
    for change in ({"liked_from": 3}, {"liked_events": ["view"]}):
        with pytest.raises(RecsysError, match="no SOURCE"):
            recsys.build_features(events, append=True, **change)
    assert recsys.build_features(events, append=True, ignored_events=["view"])["liked_events"] == 0
    assert recsys.build_features(log(time=2, event="view"), append=True)["added_events"] == 1
    assert recsys.build_features(append=True, liked_from=3)["liked_events"] == 1


def test_later_files_follow_the_columns_that_were_read(tmp_path):
    recsys = Recsys(tmp_path)
    recsys.build_features(log(customer_id="c").drop("user"))
    recsys.build_features(log(customer_id="c", user_id="other", time=2).drop("user"), append=True)
    recsys.build_features(pl.DataFrame({"Visitor ID": "c", "sku": "a", "ts": 3}), append=True)
    assert rows(tmp_path, "select user_id from raw.events") == [("c",)] * 3
    with pytest.raises(RecsysError, match="lacks the log's user column 'customer_id'"):
        recsys.build_features(log(user_id="other").drop("user"), append=True)


def test_movielens_without_its_ratings(tmp_path):
    warehouse = build(tmp_path, [(1, 1, 1, 10), (1, 2, 5, 20)], rating_column="")
    assert rows(warehouse, "select liked from features.events") == [(True,), (True,)]


def shop(users, start):
    return log(user=users, item=["1", "2"], time=[start, start + DAY])


def test_a_rebuild_of_the_same_shop_keeps_its_items_and_users(tmp_path):
    recsys = Recsys(tmp_path)
    recsys.build_features(shop(["1", "2"], START), items=ITEMS, users=USERS, genre_column="shelf")
    before = [rows(tmp_path, query) for query in CATALOGUE]
    for start, replace in ((START, False), (START, True), (START + 2 * DAY, True)):
        built = recsys.build_features(shop(["1", "2"], start), replace=replace)
        assert [rows(tmp_path, query) for query in CATALOGUE] == before
        assert built["genre_attribute"] == "shelf"
    recsys.build_features(shop(["1", "2"], START + 2 * DAY), keep_catalogue=False)
    assert [rows(tmp_path, query) for query in CATALOGUE] == [[], [], []]


@pytest.mark.parametrize("start", [START + 5, START + 900 * DAY])
def test_another_log_on_the_same_ids_sets_the_catalogue_aside(tmp_path, start):
    recsys = Recsys(tmp_path)
    recsys.build_features(shop(["1", "2"], START), items=ITEMS)
    before = rows(tmp_path, CATALOGUE[0])
    built = recsys.build_features(shop(["2", "1"], start), replace=True)
    assert "Dropped the 2 stored item rows" in built["notices"][0]
    assert rows(tmp_path, CATALOGUE[0]) == []
    recsys.build_features(items=f"{tmp_path}/warehouse.duckdb:raw.replaced_items", append=True)
    assert rows(tmp_path, CATALOGUE[0]) == before


def test_an_item_file_of_other_ids_is_refused_and_an_appended_one_noticed(tmp_path):
    recsys = Recsys(tmp_path)
    with pytest.raises(RecsysError, match=r"No item of .* is in the log"):
        recsys.build_features(log(), items=ITEMS)
    recsys.build_features(log())
    assert "is in the log" in recsys.build_features(items=ITEMS, append=True)["notices"][0]


def test_erased_users_are_left_out_and_counted_once(tmp_path):
    recsys, events = Recsys(tmp_path), log(user=["gone", "u"])
    recsys.build_features(events)
    recsys.remove_user("gone")
    for append, skipped in ((True, 1), (False, 0)):
        built = recsys.build_features(events, append=append)
        assert (built["events"], built["erased_rows"], built["skipped_events"]) == (1, 1, skipped)
