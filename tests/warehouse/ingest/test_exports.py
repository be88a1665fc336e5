"""Exports of other systems, nested data, folders and workbooks. All rows are made up."""

import gzip
import json
import shlex
import subprocess
import sys
from datetime import datetime, timedelta

import polars as pl
import pytest
import xlsxwriter

from recsys import Recsys, RecsysError

RECSYS = [sys.executable, "-P", "-c", "from recsys.cli.app import main; main()"]
TIME, SECONDS, ISO = datetime.fromisoformat("2024-03-25 10:00"), 1711360800, "2024-03-25T10:00:00Z"
PLAIN = f"user_id,item_id,timestamp\nu1,a,{SECONDS}\nu2,b,{SECONDS}\n"
PRODUCT = "contexts_com_snowplowanalytics_snowplow_ecommerce_product_1"
ACTION = "unstruct_event_com_snowplowanalytics_snowplow_ecommerce_snowplow_ecommerce_action_1"


def lines(*rows, **shared):
    return "".join(json.dumps(shared | row) + "\n" for row in rows)


@pytest.fixture
def build(tmp_path):
    def build(name, content, items=None, **options):
        for file, text in [(name, content), *[items] * bool(items)]:
            (tmp_path / file).write_text(text, encoding="utf-8")
        project = Recsys(tmp_path / "warehouse")
        project.account = project.build_features(
            tmp_path / name, items=items and tmp_path / items[0], **options
        )
        return project

    return build


def events(project, columns="user_id, item_id, round(worth::double, 2)"):
    assert project.sql("select min(occurred_at) from raw.events").item() == TIME
    return project.sql(f"select {columns} from features.events order by seq").rows()


EXPORTS = {
    "recbole.inter": (
        f"user_id:token\titem_id:token\trating:float\ttimestamp:float\n1\t11\t1\t{SECONDS}\n2\t12\t5\t{SECONDS}\n",
        [("1", "11", -1), ("2", "12", 1)],
    ),
    "personalize.csv": (
        f"USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE,EVENT_VALUE\nu,a,{SECONDS},Watch,0.5\nu,b,{SECONDS},click,0\n",
        [("u", "a", 1), ("u", "b", 0.1)],
    ),
    "gorse.jsonl": (
        lines(
            {"FeedbackType": "star", "ItemId": "a"},
            {"FeedbackType": "read", "ItemId": "b"},
            UserId="u",
            Timestamp=ISO,
            Value=0,
            Comment="",
        ),
        [("u", "a", 1), ("u", "b", -0.1)],
    ),
    "reviews-2014.json": (
        lines(
            {"asin": "01", "overall": 5.0},
            {"asin": "02", "overall": 1.0},
            reviewerID="R",
            reviewerName="R. R.",
            helpful=[0, 1],
            summary="Returned it",
            unixReviewTime=SECONDS,
            reviewTime="03 25, 2024",
        ),
        [("R", "01", 1), ("R", "02", -1)],
    ),
    "reviews-2023.jsonl": (
        lines(
            {"asin": "V1", "parent_asin": "P1"},
            user_id="U",
            rating=5.0,
            title="Nice",
            text="Good",
            images=[],
            timestamp=SECONDS * 1000,
            helpful_vote=0,
            verified_purchase=False,
        ),
        [("U", "P1", 1)],
    ),
    "retailrocket.csv": (
        f"timestamp,visitorid,event,itemid,transactionid\n{SECONDS}000,1,addtocart,5,\n{SECONDS}001,1,transaction,5,9\n",
        [("1", "5", 0.5), ("1", "5", 1)],
    ),
    "segment.jsonl": (
        lines(
            {"type": "identify", "userId": "u", "traits": {"plan": "x"}},
            {"event": "Product Viewed", "properties": {"product_id": "a", "price": 3, "name": "Mug"}},
            {
                "event": "Order Completed",
                "userId": "u",
                "properties": {
                    "order_id": "o",
                    "total": 9,
                    "products": [
                        {"product_id": "a", "price": 3, "quantity": 2},
                        {"product_id": "b", "price": 3},
                    ],
                },
            },
            type="track",
            anonymousId="s",
            messageId="m",
            timestamp=ISO,
            receivedAt=ISO,
        ),
        [("session:s", "a", 0.1), ("u", "a", 1), ("u", "b", 1)],
    ),
    "ga4.json": (
        lines(
            {"event_name": "session_start", "items": []},
            {"event_name": "view_item", "items": [{"item_id": "a", "item_name": "Mug"}]},
            {
                "event_name": "purchase",
                "user_id": "u",
                "ecommerce": {"transaction_id": "t"},
                "items": [{"item_id": "a", "price": 2.5, "quantity": "1"}, {"item_id": "b"}],
            },
            event_date="20240325",
            event_timestamp=f"{SECONDS}000000",
            user_pseudo_id="1.2",
            event_params=[{"key": "k"}],
        ),
        [("session:1.2", "a", 0.1), ("u", "a", 1), ("u", "b", 1)],
    ),
    "snowplow.ndjson": (
        lines(
            {"event": "page_view"},
            {"event": "unstruct", ACTION: {"type": "add_to_cart"}, PRODUCT: [{"id": "a"}, {"id": "b"}]},
            event_id="e",
            user_id=None,
            domain_userid="d",
            derived_tstamp=ISO,
            collector_tstamp=ISO,
        ),
        [("session:d", "a", 0.5), ("session:d", "b", 0.5)],
    ),
    "otto.jsonl": (
        lines(
            {
                "session": 1,
                "events": [
                    {"aid": 11, "ts": SECONDS * 1000, "type": "clicks"},
                    {"aid": 12, "ts": SECONDS * 1000, "type": "carts"},
                ],
            }
        ),
        [("session:1", "11", 0.1), ("session:1", "12", 0.5)],
    ),
    "array.JSON": (json.dumps([{"user": "u", "item": "a", "time": ISO}], indent=2), [("u", "a", 1)]),
    "sparse.jsonl": (
        lines(*({f"key{n}": "x", "item_id": f"i{n}"} for n in range(250)), user_id="u", time=ISO),
        [("u", f"i{n}", 1) for n in range(250)],
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_loads_with_no_options_and_appends_alike(name, build):
    content, expected = EXPORTS[name]
    assert events(build(name, content)) == expected
    assert events(build(name, content, append=True)) == expected


ORDERS = """Name,Email,Financial Status,Total,Created at,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,Cancelled at,Refunded Amount
#1,a@example.com,paid,12,2024-03-25 11:00:00 +0100,2,Mug - Red,5,M-R,,0.00
#1,a@example.com,,,2024-03-25 11:00:00 +0100,1,Tip,2,,,
#2,,paid,7,2024-03-25 11:05:00 +0100,1,Tray,7,T,,0.00
#3,b@example.com,refunded,12,2024-03-25 11:06:00 +0100,1,Tray,7,T,,12.00
#3,b@example.com,,,2024-03-25 11:06:00 +0100,1,Mug - Blue,5,M-B,,
"""  # noqa: E501
PRODUCTS = """Handle,Title,Vendor,Option1 Value,Variant SKU,Variant Price,Image Src
a,Mug,Kiln,Blue,M-B,4,1.png
a,,,Red,M-R,5,
a,,,,,,2.png
b,Tray,Grove,Oak,T,7,
"""


def test_a_shopify_shop(build):
    project = build("orders.csv", ORDERS, ("products.csv", PRODUCTS))
    assert events(project, "user_id, item_id, value") == [
        ("a@example.com", "M-R", 10),
        ("session:#2", "T", 7),
    ]
    variants = project.sql('select item_id, title, Vendor, "Variant Price" from raw.items order by 1').rows()
    assert variants == [("M-B", "Mug", "Kiln", 4), ("M-R", "Mug", "Kiln", 5), ("T", "Tray", "Grove", 7)]


def test_variants_merge_into_the_product_that_the_log_names(build):
    project = build("events.csv", PLAIN, ("products.csv", PRODUCTS))
    assert project.sql("select item_id, title from raw.items order by 1").rows() == [
        ("a", "Mug"),
        ("b", "Tray"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "query", "expected"),
    [
        (
            "x.item",
            "item_id:token\tmovie_title:token_seq\tclass:token_seq\na\tOne Day\tDrama War\n",
            "title, class",
            ("One Day", ["Drama", "War"]),
        ),
        ("two.csv", "item_id,sku,title\n1,a,Mug\n2,b,Tray\n", "item_id, source_item_id", ("a", "1")),
        (
            "gorse.jsonl",
            lines({"ItemId": "a", "IsHidden": True, "Labels": ["x"]}),
            "available_until < '2000-01-01'",
            (True,),
        ),
        (
            "meta.jsonl",
            lines(
                {
                    "parent_asin": "a",
                    "main_category": "Home",
                    "title": "Mug",
                    "features": ["Big"],
                    "images": [{"large": "u"}],
                    "details": {"Size": "L"},
                }
            ),
            "item_id, title",
            ("a", "Mug"),
        ),
    ],
)
def test_item_files(name, content, query, expected, build):
    assert (
        build("events.csv", PLAIN, (name, content)).sql(f"select {query} from raw.items order by 1").row(0)
        == expected
    )


def test_the_id_column_that_matched_is_kept_for_later_files(build, tmp_path):
    project = build("events.csv", PLAIN, ("items.csv", "item_id,sku\n1,a\n2,b\n"))
    (tmp_path / "new.csv").write_text("item_id,sku\n3,c\n")
    project.build_features(items=tmp_path / "new.csv", append=True)
    assert project.sql("select item_id from raw.items order by 1")["item_id"].to_list() == ["a", "b", "c"]


@pytest.mark.parametrize("odd", ["2006\N{EN DASH}2007", "\N{EM DASH}"])
def test_an_odd_cell_among_numbers_is_missing_and_shown(odd, build):
    project = build("events.csv", PLAIN, ("items.csv", f"item_id,year\na,1990\nb,1991\nc,1992\nd,{odd}\n"))
    assert project.sql("select year from raw.items order by item_id")["year"].to_list() == [
        1990,
        1991,
        1992,
        None,
    ]
    assert any(odd in notice and "1 row" in notice for notice in project.account["notices"])


def test_a_dotted_path_leads_into_structs_and_lists(tmp_path):
    basket = {"lines": [{"sku": "a", "qty": 2}, {"sku": "b", "qty": 1}]}
    frame = pl.DataFrame([{"who": {"id": 7}, "event_id": "e", "time": TIME, "basket": basket}])
    project = Recsys(tmp_path)
    project.build_features(frame, user_column="who.id", item_column="basket.lines.sku")
    assert project.sql("select user_id, item_id, quantity from raw.events").rows() == [
        ("7", "a", 2),
        ("7", "b", 1),
    ]


@pytest.mark.parametrize(
    "time",
    [
        "25 Mar 2024 10:00",
        "March 25, 2024 at 10:00 AM",
        "Mon, 25 Mar 2024 11:00:00 +0100",
        "25-Mar-2024 11:00 CET",
        "2024-03-25 03:00 PDT",
        "20240325100000",
        "25 Mar 2024 - 10:00:00",
        "Mar 25, 2024 5:00 AM EST",
    ],
)
def test_spellings_of_a_time(time, build):
    assert events(build("events.csv", f'user,item,time\nu,a,"{time}"\n')) == [("u", "a", 1)]


def test_a_log_without_times_loads_in_file_order_on_request(build):
    build("events.csv", "user,item\nu,z\nu,a\n", time_column="")
    project = build("more.csv", "user,item\nu,m\n", append=True)
    assert project.sql("select item_id from features.events order by seq")["item_id"].to_list() == [
        "z",
        "a",
        "m",
    ]


def test_a_folders_partitions_are_columns(tmp_path):
    for kind, name in ("view", "0.PARQUET"), ("purchase", "1.CSV.GZ"):
        (folder := tmp_path / "log" / "date=2024-03-25" / f"event_type={kind}").mkdir(parents=True)
        rows = pl.DataFrame({"user": ["u"], "item": [kind], "created_at": [ISO]})
        rows.write_parquet(folder / name) if kind == "view" else (folder / name).write_bytes(
            gzip.compress(rows.write_csv().encode())
        )
        (folder / "_unfinished.csv").write_text("x")
    project = Recsys(tmp_path / "warehouse")
    project.build_features(tmp_path / "log")
    assert events(project) == [("u", "purchase", 1), ("u", "view", 0.1)]
    (tmp_path / "log" / "_delta_log").mkdir()
    with pytest.raises(RecsysError, match="outdated files"):
        project.build_features(tmp_path / "log")


def test_a_workbook_with_a_title_dates_and_two_sheets(tmp_path):
    with xlsxwriter.Workbook(
        file := tmp_path / "Shop.XLSX", {"default_date_format": "dd/mm/yy hh:mm"}
    ) as book:
        for name, rows in {
            "Orders": [
                ["Orders, March"],
                [],
                ["Customer ID", "SKU", "Date"],
                [12345678901, "007", TIME],
                [2, 8, TIME.date() + timedelta(1)],
            ],
            "Items": [["SKU", "Title"], ["007", 'A "big", odd mug']],
        }.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 1, row)
    project = Recsys(tmp_path / "warehouse")
    with pytest.raises(RecsysError, match="'Orders', 'Items'"):
        project.build_features(file)
    project.build_features(f"{file}:orders", items=f"{file}:Items")
    assert events(project) == [("12345678901", "007", 1), ("2", "8", 1)]
    assert project.sql("select title from raw.items").item() == 'A "big", odd mug'


@pytest.mark.parametrize("content", [PLAIN, lines({"user": "u1"}, {"user": "u2"}, item="a", time=ISO)])
def test_a_dry_run_of_standard_input_shows_rows_and_stores_nothing(content, tmp_path):
    command = [*RECSYS, "build-features", "-", "--dry-run", "--warehouse", tmp_path / "new"]
    shown = subprocess.run(command, input=content, capture_output=True, text=True, check=True).stdout
    assert "Would store 2 events" in shown
    assert ["u1", "a", "2024-03-25", "10:00:00"] in [line.split()[:4] for line in shown.splitlines()]
    assert not (tmp_path / "new").exists()


def test_a_dry_run_of_an_append_changes_nothing(build):
    build("events.csv", PLAIN)
    project = build("more.csv", f"{PLAIN}u3,c,{SECONDS}\n", append=True, dry_run=True)
    assert [row["user_id"] for row in project.account["samples"]["events"]] == ["u3"]
    assert len(events(project)) == 2


@pytest.mark.parametrize(
    ("name", "content", "faults", "stored"),
    [
        (
            "a b.csv",
            "who,product_key,when,action\nu,a,01/02/2024,buy\nu,b,01/02/2024,ponder\nu,,01/02/2024,buy\n",
            [
                "no user column",
                "no item column",
                "no time column",
                "not mapped",
                "day or the month",
                "missing item",
            ],
            ("u", "a"),
        ),
        (
            "bare.csv",
            f"1,11,5,pv,{SECONDS}\n2,12,5,buy,{SECONDS}\n",
            ["no header row", "looks like feedback"],
            ("1", "11"),
        ),
        (
            "undated.csv",
            "user_id,book_id,rating\n1,11,5\n",
            ["'user_id', 'book_id', 'rating'", "file's order"],
            ("1", "11"),
        ),
        (
            "track.jsonl",
            lines({"userId": "u", "timestamp": ISO, "properties": {"product_id": "a"}}),
            ["'properties.product_id'"],
            ("u", "a"),
        ),
    ],
)
def test_one_refusal_lists_every_fault_and_ends_in_a_command_that_works(
    name, content, faults, stored, build, tmp_path
):
    with pytest.raises(RecsysError) as refusal:
        build(name, content)
    assert [fault for fault in faults if fault not in str(refusal.value)] == []
    assert not (tmp_path / "warehouse").exists()
    subprocess.run([*RECSYS, *shlex.split(str(refusal.value).splitlines()[-1])[1:]], check=True)
    assert (
        Recsys(tmp_path / "warehouse").sql("select user_id, item_id from raw.events order by position").row(0)
        == stored
    )


def test_a_products_own_rating_is_not_the_buyers(build):
    content = lines({"product": {"id": "a", "rating": 1.9}}, user="u", time=ISO, event="purchase")
    with pytest.raises(RecsysError, match=r"--ignored-columns 'product\.rating'"):
        build("log.jsonl", content, item_column="product.id")


def test_a_layout_follows_the_item_column_that_is_named(build):
    project = build("orders.csv", ORDERS, item_column="Lineitem name")
    assert events(project, "item_id") == [("Mug - Red",), ("Tip",), ("Tray",)]


def test_a_file_without_elements_adds_nothing_and_plain_columns_make_no_layout(build):
    content, expected = EXPORTS["ga4.json"]
    build("ga4.json", content)
    assert events(build("quiet.json", content.splitlines()[0], append=True)) == expected
    plain = f"session,user_id,item_id,timestamp,events\ns,u,a,{SECONDS},3\n"
    assert events(build("plain.csv", plain, replace=True)) == [("u", "a", 1)]


def test_a_workbooks_long_id_is_read_as_text_and_refused_as_a_number(tmp_path):
    with xlsxwriter.Workbook(file := tmp_path / "shop.xlsx") as book:
        for name, user in ("text", "12345678901234567"), ("number", 12345678901234567):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["user", "item", "time"])
            sheet.write_row(1, 0, [user, "a", ISO])
    project = Recsys(tmp_path / "warehouse")
    with pytest.raises(RecsysError, match="rounded"):
        project.build_features(f"{file}:number")
    project.build_features(f"{file}:text")
    assert events(project, "user_id") == [("12345678901234567",)]


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with xlsxwriter.Workbook(file := tmp_path / "shop.xlsx") as book:
        book.add_worksheet("Read me").write_row(0, 0, ["Exported by the shop"])
        sheet = book.add_worksheet("Orders")
        sheet.write_row(0, 0, ["user", "item", "time"])
        sheet.write_row(1, 0, ["\N{FULLWIDTH DIGIT FIVE}", "a", ISO])
    Recsys(tmp_path).build_features(file)
    assert events(Recsys(tmp_path)) == [("\N{FULLWIDTH DIGIT FIVE}", "a", 1)]
