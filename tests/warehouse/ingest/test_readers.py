import gzip
import json
from datetime import datetime

import duckdb
import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.warehouse.engine.session import Session
from recsys.warehouse.ingest.readers.requests import parse_time, read_ids, read_requests
from support.tables import rows

at = datetime.fromisoformat
CLEAN = "user_id,item_id,rating,timestamp\n007,85123A,4.5,1711908000\n7,-9223372036854775808,2,1711908001\n"
OF_ITEM_1 = CLEAN.replace("85123A", "1")
STORED = [
    ("007", "85123A", 4.5, at("2024-03-31 18:00:00"), True),
    ("7", "-9223372036854775808", 2, at("2024-03-31 18:00:01"), False),
]
EVENTS = "select user_id, item_id, rating, occurred_at, liked from raw.judged_events order by position"


@pytest.fixture
def load(tmp_path):
    def load(text, name="events.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return Recsys(tmp_path).build_features(tmp_path / name, **options)

    return load


@pytest.mark.parametrize(
    ("text", "name", "options"),
    [
        (CLEAN, "it's [1].csv", {}),
        (gzip.compress(CLEAN.replace(",", "\t").encode(), mtime=0), "e.tsv.gz", {}),
        (
            "Export\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n;;;\r\n"),
            "e.csv",
            {},
        ),
        ("\ufeff" + CLEAN.replace("user_id,item_id", "User ID,movieId"), "e.csv", {}),
        (CLEAN.encode("utf-16"), "e.csv", {"encoding": "utf-16"}),
        (CLEAN.replace("user_id", '"a ""b"";"'), "e.csv", {"user_column": 'a "b";'}),
        (CLEAN.partition("\n")[2], "e.csv", {"header": ["user", "item", "rating", "time"]}),
        (
            "\n".join(map(json.dumps, pl.read_csv(CLEAN.encode(), infer_schema=False).to_dicts())),
            "e.jsonl",
            {},
        ),
    ],
)
def test_every_spelling_of_a_file_gives_the_same_events(load, tmp_path, text, name, options):
    load(text, name, **options)
    assert rows(tmp_path, EVENTS) == STORED


def test_typed_sources_give_the_same_events(tmp_path):
    frame = pl.DataFrame([row[:4] for row in STORED], ["user", "item", "rating", "time"], orient="row")
    frame = frame.with_columns(pl.col("time").dt.replace_time_zone("UTC").dt.convert_time_zone("Asia/Tokyo"))
    frame.write_parquet(tmp_path / "e.parquet")
    with duckdb.connect(tmp_path / "shop.duckdb") as db:
        db.execute(f"create table orders as from '{tmp_path}/e.parquet'; create table other (x integer)")
    for source in (frame, frame.to_arrow(), tmp_path / "*.parquet", f"{tmp_path}/shop.duckdb:orders"):
        Recsys(tmp_path).build_features(source)
        assert rows(tmp_path, EVENTS) == STORED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("who,item,time\na,b,1", "--user-column"),
        ("user,item,date,time\na,b,2020-01-01,10:00", "several possible time columns"),
        ("user,item,time\na,b,01/02/2020", "--date-order"),
        ("user,item,time\na,b,20200102", "--time-format"),
        ("user,item,time\na,b,45382.75", "day numbers"),
        ("user,item,time\na,b,2999-01-01", "time in the future: 1"),
        ("user,item,time,event\na,b,1,hover", r"'hover' \(1\).*--ignored-events"),
        ("user,item,time,rating\na,b,1,80", "--liked-from"),
        ("user,item,time,rating\na,b,1,5\na,c,1,", "missing rating: 1"),
        ("user,item,time\n", "no events"),
        ("user,item,time\né,b,1".encode("cp1252"), "--encoding"),
    ],
)
def test_an_unclear_file_is_refused_with_the_fix(load, text, message):
    with pytest.raises(RecsysError, match=message):
        load(text)


@pytest.mark.parametrize(("ratings", "liked"), [([0.5, 3.5, 4], 1), ([2, 6, 8, 10], 2), ([0, 1, 1], 2)])
def test_the_rating_scale_sets_what_is_liked(load, ratings, liked):
    lines = (f"a,{item},1,{rating}\n" for item, rating in enumerate(ratings))
    assert load("user,item,time,rating\n" + "".join(lines))["liked_events"] == liked


def test_every_row_is_accounted_for(load, tmp_path):
    built = load(
        "user,item,time,action,qty,price,Description\na,1,1,Buy,1,10,Mug\na,2,2,skip,1,10,\na,3,3,shown,1,10,\n"
        "a,1,4,buy,-1,10,Broken\na,5,5,buy,1,2,\nb,6,noon,buy,1,10,\n",
        liked_events=["buy"],
        unliked_events=["skip"],
        ignored_events=["shown"],
        returns="unliked",
        filter="price > 5",
        reject_invalid=True,
    )
    assert [built[f"{outcome}_rows"] for outcome in ("ignored", "filtered", "rejected")] == [1, 1, 1]
    assert [(row[1], row[4]) for row in rows(tmp_path, EVENTS)] == [("1", True), ("2", False), ("1", False)]
    assert rows(tmp_path, "select row_place, user_id, reason from raw.rejected_events") == [
        (6, "b", "unreadable time")
    ]
    assert rows(tmp_path, "select title, is_listed from features.items") == [("Mug", False), (None, False)]


def test_item_columns_get_roles_and_types(load, tmp_path):
    item = {"Name": "N", "tags": "a, b, a", "year": "1995", "colour": "red", "available_until": "2024-03-31"}
    items = pl.DataFrame(
        {"id": n, **item, "slug": f"s{n}", "blurb": f"About item {n}", "vec": [0.5, n]} for n in range(10)
    )
    built = load(OF_ITEM_1, items=items)
    roles = {
        "tags": "multi",
        "year": "number",
        "colour": "category",
        "slug": "id",
        "blurb": "text",
        "vec": "vector",
    }
    assert (built["roles"]["item"], built["genre_attribute"]) == (roles, "tags")
    assert rows(
        tmp_path, "select title, tags, year, vec, available_until from raw.items where item_id = '1'"
    ) == [("N", ["a", "b"], 1995, [0.5, 1], at("2024-03-31 23:59:59.999999"))]
    attributes = rows(tmp_path, "select distinct attribute from features.attributes order by all")
    assert [name for (name,) in attributes] == ["colour", "item_id", "tags", "user_id", "year"]
    assert load(OF_ITEM_1, items=items, roles={"year": "category"})["roles"]["item"]["year"] == "category"


def test_options_come_from_a_config_file(load, tmp_path):
    config = tmp_path / "recsys.toml"
    config.write_text("[source]\nliked_from = 2")
    assert load(CLEAN, config=config)["liked_events"] == 2
    assert load(CLEAN, config=config, liked_from=3)["liked_events"] == 1
    with pytest.raises(RecsysError, match="liked_form"):
        load(CLEAN, liked_form=3)


def test_the_csv_edition_of_movielens(tmp_path):
    (tmp_path / "ratings.csv").write_text("userId,movieId,rating,timestamp\n1,1,0.5,5\n")
    (tmp_path / "movies.csv").write_text('movieId,title,genres\n1,"Up, Up (1995)",(no genres listed)\n')
    built = Recsys(tmp_path).build_features(tmp_path, items=pl.DataFrame({"movie_id": [1], "text": ["Plot"]}))
    assert built["options"]["split"] == "leave-last-out"
    assert rows(tmp_path, "select title, genres, decade, text from raw.items") == [
        ("Up, Up (1995)", None, 1990, "Plot")
    ]


def test_times():
    spellings = [
        "1711908000",
        "1711908000000",
        "2024-03-31T20:00:00+02:00",
        "2024-03-31 18:00",
        "31.03.2024 18:00",
    ]
    with Session() as session:
        for text in [*spellings, "3/31/2024 6:00 PM", "31 Mar 2024 18:00:00"]:
            assert parse_time(session, text) == at("2024-03-31 18:00"), text
        for text in ("01/02/2024", "01/02/03", "infinity", ""):
            with pytest.raises(RecsysError, match="Write times as"):
                parse_time(session, text)


def test_requests_and_id_lists(tmp_path):
    file = tmp_path / "input.csv"
    with Session() as session:
        file.write_text("User ID,as_of\n007,1711908000\n007,\n")
        assert read_requests(session, file).rows() == [
            ("1", "007", None, at("2024-03-31 18:00")),
            ("2", "007", None, None),
        ]
        with pytest.raises(RecsysError, match="Row 2 repeats the request_id a"):
            read_requests(session, pl.DataFrame({"request_id": ["a", "a"], "user_id": [1, 2]}))
        for text in ("007\n\n7\n", "item_id\n007\n7\n", "note,itemId\nx,007\ny,7\n"):
            file.write_text(text)
            assert read_ids(session, file) == ["007", "7"]


def test_numbers_as_spreadsheets_write_them(load, tmp_path):
    prices = ["1,250.25", "1.250,25", "1 250,25", "1250,25"]
    load(OF_ITEM_1, items=pl.DataFrame({"id": range(4), "price": prices}))
    assert rows(tmp_path, "select distinct price from raw.items") == [(1250.25,)]
    with pytest.raises(RecsysError, match="'1,250' of 'price'"):
        load(OF_ITEM_1, items=pl.DataFrame({"id": [1], "price": ["1,250"]}))
