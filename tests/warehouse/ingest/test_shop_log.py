"""Worth, impressions, values and sessions."""

import polars as pl
import pytest

from recsys import RecsysError
from recsys.warehouse import Session, Warehouse
from support.command import refusal, run

HEADER = "user_id,item_id,timestamp"
TYPED = f"{HEADER},event"


@pytest.fixture
def query(tmp_path):
    def query(sql, **supplied):
        with Session() as session, Warehouse(tmp_path).reading(session):
            for table, frame in supplied.items():
                session.put(f"intake.{table}", frame)
            return session.query(sql).with_columns(pl.col(pl.Float32).cast(pl.Float64).round(3)).rows()

    return query


@pytest.fixture
def stored(query):
    return lambda columns: query(f"select {columns} from features.events order by seq")


def typed(*kinds):
    return [TYPED, *(f"u,i{place},{place},{kind}" for place, kind in enumerate(kinds))]


def test_usual_names_need_no_options(load, stored):
    usual = {
        1: ["purchase", "Purchased", "buy", "transaction", "Order Completed", "checkout_completed", "orders"],
        0.8: ["like", "thumbs-up"],
        0.7: ["begin_checkout", "Checkout Started", "add_payment_info"],
        0.5: ["cart", "addtocart", "add_to_cart", "addToCart", "Product Added", "product_added_to_cart"],
        0.3: ["fav", "Favourites", "add_to_wishlist", "Product Added to Wishlist"],
        0.1: ["view", "view_item", "page_view", "pv", "Product Viewed", "clicks", "select_item"],
        0: ["impression", "view_item_list", "Product List Viewed"],
        -0.1: ["remove_from_cart", "Product Removed", "product_removed_from_cart"],
        -1: ["return", "Refunded", "Order Refunded", "Order Cancelled", "dislike"],
    }
    built = load(*typed(*(kind for kinds in usual.values() for kind in kinds)))
    assert stored("event_type, worth, liked, bought") == [
        (kind.lower(), worth, worth > 0, worth == 1) for worth, kinds in usual.items() for kind in kinds
    ]
    assert (built["top_worth"], built["has_funnel"], built["is_shop"]) == (1, True, True)


def test_an_unknown_name_needs_a_worth_which_appends_keep_and_change(load, stored):
    with pytest.raises(RecsysError, match=r"--event-worth 'test drive=0\.3'"):
        load(*typed("view", "Test Drive"))
    with pytest.raises(RecsysError, match="event_worth"):
        load(*typed("view"), event_worth={"view": 2})
    load(*typed("view", "Test Drive"), event_worth={"Test Drive": 0.3}, unliked_events=["view"])
    load(TYPED, "u,a,5,test drive", "u,a,6,quote", append=True, event_worth={"quote": 0.9, "view": 0.2})
    load(TYPED, "u,a,7,quote", "u,a,8,view", append=True)
    assert stored("worth, liked") == [(worth, True) for worth in (0.2, 0.3, 0.3, 0.9, 0.9, 0.2)]


def test_the_lists_are_shorthand(load, stored):
    liked, unliked = ["cart", "play", "return"], ["purchase", "view", "skip", "refund", "impression"]
    load(*typed(*liked, *unliked), liked_events=liked, unliked_events=unliked)
    assert stored("worth") == [(0.5,), (1,), (1,), (0.1,), (0.1,), (-0.1,), (-1,), (0,)]
    assert stored("liked") == [(True,)] * 3 + [(False,)] * 5


def test_an_append_treats_a_usual_type_like_a_listed_one(load):
    load(*typed("view", "buy"))
    with pytest.raises(RecsysError, match="would change how the stored events"):
        load(TYPED, "u,a,5,view", append=True, unliked_events=["view"])
    assert load(TYPED, "u,a,5,view", append=True, ignored_events=["view"])["added_events"] == 0
    assert load(TYPED, "u,a,5,view", append=True)["added_events"] == 1


@pytest.mark.parametrize("minus_two", ["-2", "\N{MINUS SIGN}2", "(2)", "2-"])
def test_a_negative_quantity_is_a_return(load, stored, minus_two):
    kinds = ["buy,2", f"buy,{minus_two}", "buy,0", "view,0", "remove_from_cart,-1"]
    load(f"{TYPED},quantity", *typed(*kinds)[1:])
    assert stored("worth, liked") == [(1, True), (-1, False), (-0.1, False), (0.1, True), (-0.1, False)]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (typed("click", "impression"), (False, False)),
        (typed("Order Completed", "refund"), (False, True)),
        ([f"{HEADER},quantity", "u,a,1,1", "u,a,2,-1"], (False, False)),
        ([f"{TYPED},rating", "u,a,1,buy,5", "u,b,2,view,4"], (False, False)),
    ],
)
def test_which_logs_are_a_shops(load, lines, expected):
    built = load(*lines)
    assert (built["has_funnel"], built["is_shop"]) == expected


@pytest.mark.parametrize("split", ["time", "leave-last-out"])
def test_impressions_change_nothing_else(load, query, split):
    clicks = [f"u{n % 5},i{n % 13},{10 * n},click" for n in range(1, 60)]
    shown = [f"u{n % 5},i{n % 13},{n * n // 5},impression" for n in range(1, 70)]
    others = """
        select events.user_id, events.item_id, split, is_first_contact, is_vote, votes, previous_key_1,
            previous_key_3, (select repeat_share from features.summary)
        from features.events join features.timeline using (seq) where worth > 0 order by seq"""
    load(TYPED, *clicks, split=split)
    without = query(others)
    load(TYPED, *shown, append=True)
    assert query(others) == without
    hidden = (
        "select distinct split, split_order, liked, is_first_contact from features.events where worth = 0"
    )
    assert query(hidden) == [("impression", 5, False, False)]


def test_a_requests_events_are_judged_like_the_logs(load, query):
    def judged(*kinds):
        events = pl.DataFrame({"event_type": kinds}).with_row_index("place")
        events = events.with_columns(request_id=1, item_id=1, rating=None, occurred_at=None)
        sql = "select worth, liked, in_cart, fault is not null from intake.judged_events order by place"
        return query(sql, events=events)

    load(*typed("view"))
    assert judged(None) == [(0.1, True, True, False)]
    load(TYPED, "u,a,5,buy", append=True)
    assert judged(None, "View", "impression", "Refund") == [
        (0.5, True, True, False),
        (0.1, True, False, False),
        (-1, False, False, False),
    ]
    assert judged("quote")[0][-1]


@pytest.mark.parametrize(
    ("column", "cells", "values"),
    [
        ("revenue", ["$1,200.50", "USD 3", "1,200", ""], [1200.5, 3, 1200, None]),
        ("Amount", ["1.200,50 €", "1.200", "1 200,5", "NULL"], [1200.5, 1200, 1200.5, None]),
        ("total", ["1.200", "35"], [1200, 35]),
        ("UnitPrice", ["1.125", "£4", "free"], [2.25, 8, None]),
    ],
)
def test_values_as_people_write_them(load, stored, column, cells, values):
    load(f"{HEADER},qty,{column}", *(f'u,a,{place},2,"{cell}"' for place, cell in enumerate(cells)))
    assert stored("value") == [(value,) for value in values]


def test_a_refund_may_have_a_negative_value(load, stored):
    load(f"{TYPED},amount", "u,a,1,buy,12.50", "u,a,2,refund,($12.50)")
    assert stored("value") == [(12.5,), (-12.5,)]


@pytest.mark.parametrize(
    ("columns", "cells"),
    [("value", "red"), ("session_id", "1.2E+17"), ("session,visit_id", "a,b"), ("price,sale_price", "1,2")],
)
def test_a_column_that_cannot_be_read_stops_no_load(load, columns, cells):
    built = load(f"{HEADER},{columns}", f"u,a,1,{cells}")
    assert built["unused_columns"] == columns.split(",")


def test_events_stored_without_sessions_and_values_are_not_added_again(load, stored):
    lines = [f"{HEADER},session_id,price", "u,a,1,s,5"]
    load(HEADER, "u,a,1")
    load(*lines, "u,b,2,s,6", append=True)
    assert stored("item_id, session_id, value") == [("a", None, None), ("b", "s", 6)]


def test_an_event_without_a_user_is_kept_under_its_session(load, query, stored):
    lines = [f"{HEADER},session_id", ",a,1,s", "u,b,2,s", "NULL,c,3,t", "u,c,4,null", ",d,5,undefined"]
    assert load(*lines, reject_invalid=True)["rejected_rows"] == 1
    assert stored("user_id, session_id") == [("session:s", "s"), ("u", "s"), ("session:t", "t"), ("u", None)]
    assert query("select user_id from features.users where not is_session") == [("u",)]
    assert query("select user_id from intake.every_user") == [("u",)]
    assert load(*lines[:-1], append=True)["added_events"] == 0
    with pytest.raises(RecsysError, match="--user-column ''"):
        load("who,item_id,timestamp,session_id", "u,a,6,v", append=True)
    assert load("item_id,timestamp,session_id", "a,6,v", append=True, user_column="")["added_events"] == 1


def test_a_log_may_have_only_sessions(load, query):
    with pytest.raises(RecsysError, match="--user-column"):
        load("customer_email,session,item_id,timestamp", "u,0,a,1")
    load("session,item_id,timestamp", "0,a,1", "1,a,2")
    assert query("select user_id from intake.every_user") == [("session:0",), ("session:1",)]


def test_the_command_takes_and_prints_worths(tmp_path):
    (tmp_path / "events.csv").write_text("\n".join(typed("view", "buy", "share", '"a, b"')), encoding="utf-8")
    worths = ["--event-worth", "share=0.4, view=.05", "--event-worth", "a, b=-1"]
    printed = run(tmp_path, "build-features", tmp_path / "events.csv", *worths).stdout
    assert "Worth: buy = 1 (1), share = 0.4 (1), view = 0.05 (1), a, b = -1 (1)." in printed
    assert "but not those bought or returned" in printed
    assert "NAME=NUMBER" in refusal(tmp_path, "build-features", "--event-worth", "view=0,1,buy=1")
