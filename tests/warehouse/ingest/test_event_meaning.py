"""Ids, feedback, times and titles that could be misread without any error."""

from datetime import datetime

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from support.tables import rows

HEADER = "user_id,item_id,timestamp"


def test_placeholders_are_missing_ids(load, tmp_path):
    blanks = ["NA", "null", "NaN", "nan", "None", "undefined", "UNDEFINED", "(not set)", "<NA>", "-1"]
    lines = [HEADER, "7,a,1", *(f"{blank},a,1" for blank in blanks), *(f"7,{blank},1" for blank in blanks)]
    with pytest.raises(RecsysError, match=r"missing item: 10.*'NA'.*--real-ids"):
        load(*lines)
    assert load(*lines, reject_invalid=True)["rejected_rows"] == 20
    assert rows(tmp_path, "select user_id, item_id from raw.events") == [("7", "a")]
    assert load(HEADER, "7,a,1", "NA,a,1", real_ids=["NA"])["users"] == 2


def test_na_is_real_among_many_text_ids_unless_it_is_a_giant(load):
    ordinary = [f"name{n},a,1" for n in range(1000)]
    load(HEADER, *ordinary)
    assert load(HEADER, "NA,a,2", "NA,b,2", append=True)["users"] == 1001
    assert load(HEADER, *ordinary, "NA,a,2", replace=True)["users"] == 1001
    with pytest.raises(RecsysError, match="missing user: 300"):
        load(HEADER, *ordinary, *(f"NA,a,{n}" for n in range(300)))
    with pytest.raises(RecsysError, match="missing user: 1"):
        load(HEADER, *(f"{n},a,1" for n in range(1000)), "NA,a,2")


def test_user_zero_is_a_guest_only_if_it_is_a_giant_among_ids_that_do_not_count_from_it(load):
    zero = [f"0,0,{n}" for n in range(40)]
    customers = [f"{1000 + 3 * n},p{n},1" for n in range(20)]
    with pytest.raises(RecsysError, match=r"missing user: 40.*'0'.*--real-ids"):
        load(HEADER, *zero, *customers)
    assert load(HEADER, *zero, *customers, real_ids=["0"])["users"] == 21
    assert load(HEADER, *zero[:3], *customers, replace=True)["users"] == 21
    assert load(HEADER, *zero, *(f"{n},{n},1" for n in range(1, 21)), replace=True)["users"] == 21
    assert load(HEADER, *(f"u{n},0,1" for n in range(40)), *customers, replace=True)["items"] == 21


@pytest.mark.parametrize(("column", "value"), [("cancelled_at", "2024-01-01"), ("amount", "-9.5")])
def test_a_date_or_an_amount_is_not_offered_as_an_event_type(load, column, value):
    with pytest.raises(RecsysError, match=r"likes\. Leave those rows out with --filter\."):
        load(f"{HEADER},{column}", "u,a,1,", f"u,b,2,{value}")


def test_a_placeholder_is_no_event_id(load):
    assert load(f"{HEADER},event_id", "u,a,1,null", "u,a,2,null", "v,b,3,null")["events"] == 3


@pytest.mark.parametrize("foot", ["Total,,,,9", ",Grand Total,,,9", ",,Total,,9"])
def test_a_row_of_totals_is_no_event(load, foot):
    built = load(f"invoice,{HEADER},rating", "1,Total,a,1,1", "2,u,a,1,0", foot)
    assert (built["events"], built["liked_events"], built["total_rows"]) == (2, 1, 1)


@pytest.mark.parametrize(
    ("column", "good", "bad", "fix"),
    [
        ("FeedbackType", "star", "dislike", {"liked_events": ["star"], "unliked_events": ["dislike"]}),
        ("label", "1", "0", {"rating_column": "label"}),
        ("EVENT_VALUE", "9", "2", {"rating_column": "EVENT_VALUE"}),
        ("x", "1", "-1", {"rating_column": "x"}),
        ("state", "paid", "Partially refunded", {"filter": "state = 'paid'"}),
        (
            "kind",
            "sale",
            "RETURN",
            {"event_column": "kind", "liked_events": ["sale"], "unliked_events": ["return"]},
        ),
        (
            "what",
            "purchase",
            "view",
            {"event_column": "what", "liked_events": ["purchase"], "ignored_events": ["view"]},
        ),
        ("is_returned", "false", "true", {"filter": "is_returned = 'false'"}),
        ("cancelled_at", "", "2024-01-01", {"filter": "cancelled_at is null"}),
        ("amount", "9.5", "-9.5", {"filter": "amount > 0"}),
        ("total", "12.50", "(12.50)", {"filter": "total not like '%(%'"}),
        ("total", "$12.50", "$ (12.50)", {"filter": "total not like '%(%'"}),
        ("total", "12.50", "12.50-", {"filter": "total not like '%-'"}),
    ],
)
def test_feedback_under_any_name_never_passes_for_likes(load, column, good, bad, fix):
    lines = f"{HEADER},{column}", f"u,a,1,{good}", f"u,b,2,{bad}"
    with pytest.raises(RecsysError, match=f"column '{column}'"):
        load(*lines)
    assert load(*lines, **fix)["liked_events"] == 1


def test_refunds_are_noticed_beside_event_types(load):
    lines = f"{HEADER},event,status", "u,a,1,buy,paid", "u,b,2,buy,refunded"
    with pytest.raises(RecsysError, match=r"'status'.*--ignored-columns"):
        load(*lines, liked_events=["buy"])
    assert load(*lines, liked_events=["buy"], ignored_columns=["status"])["liked_events"] == 2


def test_disowning_one_column_hides_no_other(load):
    lines = f"{HEADER},clicked,qty,status", "u,a,1,0,-1,paid"
    assert load(*lines, event_column="", quantity_column="")["liked_events"] == 1
    with pytest.raises(RecsysError, match="column 'status'"):
        load(*lines, "u,b,2,1,1,refunded", event_column="", quantity_column="")


def test_other_columns_are_no_feedback(load):
    built = load(
        f"{HEADER},is_mobile,device,country,label,visitor_kind,film,qty,status",
        "u,a,1,0,tablet,NO,Motown,new,Return of the Jedi,1,paid",
        "u,b,2,1,phone,NA,Stax,return,Up,1,paid",
        "u,c,3,1,phone,NA,Stax,return,Up,-1,refunded",
        returns="ignore",
    )
    assert built["liked_events"] == 2


def test_compact_times_and_zones(load, tmp_path):
    spellings = ["202407251030", "20240725103000", "20240725103000000", "20240725T103000Z", "202407251030.0"]
    spellings += ["2024-07-25 12:30:00 CEST", "2024-07-25 06:30:00 EDT", "2024-07-25 10:30:00 UTC"]
    spellings += ["2024-07-25 11:30:00 Europe/London", "2024-07-25 12:30:00 GMT+02:00", "2024-07-25 10:30 AM"]
    load(HEADER, *(f"u,a,{time}" for time in spellings))
    assert rows(tmp_path, "select distinct occurred_at from raw.events") == [
        (datetime.fromisoformat("2024-07-25 10:30"),)
    ]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["2024032510"], {}, "--time-format"),
        (["240325103000"], {}, "--time-format"),
        (["25032024"], {}, "--time-format"),
        ([f"2024-07-25 10:00:00 {zone}" for zone in ("BST", "IST", "cst")], {}, "ambiguous time zone: 3"),
        (["25 Jul 10:00:00 BST 2024"], {"time_format": "%d %b %H:%M:%S %Z %Y"}, "ambiguous time zone: 1"),
        (["1711908000", "0", "1970-01-01", "1900-01-01", "-1", "0001-01-01"], {}, "5 rows are invalid"),
    ],
)
def test_doubtful_times_are_refused(load, times, options, message):
    with pytest.raises(RecsysError, match=message):
        load(HEADER, *(f"u,a,{time}" for time in times), **options)


def test_zero_is_a_time_only_in_a_log_that_counts_from_it(load):
    assert load(HEADER, "u,a,0", "u,b,5")["events"] == 2
    load(HEADER, "u,a,1711908000", replace=True)
    with pytest.raises(RecsysError, match="placeholder time: 1"):
        load(HEADER, "u,b,0", append=True)


def test_titles_from_the_log_are_the_items_own(load, tmp_path):
    titles = "select title from features.items"
    load(f"{HEADER},Description", "u,a,1,NULL", "u,a,2,Mug", "v,a,3,Mug", "w,a,4,Mug", "x,a,5,damaged")
    assert rows(tmp_path, titles) == [("Mug",)]
    load(f"{HEADER},title", "u,a,1,Waste of money", "v,a,2,Five stars", replace=True)
    load(f"{HEADER},title", "u,b,3,Great", append=True)
    assert rows(tmp_path, titles) == [(None,), (None,)]
    reviews = pl.DataFrame(
        {"user": "u", "item": "a", "time": 1, "rating": 5, "title": "Great", "text": "Yes"}
    )
    Recsys(tmp_path).build_features(reviews, replace=True)
    assert rows(tmp_path, titles) == [(None,)]
