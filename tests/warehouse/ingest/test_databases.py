import json
import sqlite3
from contextlib import closing
from datetime import datetime

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.warehouse.databases import Database
from support import postgresql
from support.command import run
from support.postgresql import PASSWORD, execute, transaction

EVENTS = "select user_id, item_id, occurred_at from raw.events order by occurred_at, user_id"


@pytest.fixture(scope="module")
def server():
    if not postgresql.programs():
        pytest.skip("PostgreSQL is not installed")
    with postgresql.server() as address:
        yield address


@pytest.fixture
def shop(server):
    execute(
        server,
        "drop schema public cascade",
        "create schema public",
        "create table orders (customer_id bigint, sku text, price numeric(8, 2), created_at timestamptz)",
        "insert into orders select n % 7, 'i' || n % 5, 2.5, '2024-03-01 10:00+02'::timestamptz "
        "+ n * interval '6 hours' from generate_series(0, 39) as n",
        "create table products as select 'i' || n as sku, 'Mug ' || n as title, array['a b', 'c'] as tags "
        "from generate_series(0, 4) as n",
    )
    return server


def test_a_table_or_a_query_loads_whatever_the_servers_zone_and_date_style(shop, tmp_path):
    project = Recsys(tmp_path)
    assert project.build_features(f"{shop}#orders", items=f"{shop}#public.products")["events"] == 40
    assert project.sql(EVENTS).row(0) == ("0", "i0", datetime.fromisoformat("2024-03-01 08:00"))
    assert project.sql("select distinct value from raw.events").item() == 2.5
    assert project.sql("select title, tags from raw.items order by 1").row(0) == ("Mug 0", ["a b", "c"])
    query = f"{shop}#select * from orders where sku = 'i1' and 'a@b#c' != '' -- only mugs"
    assert project.build_features(query, replace=True)["events"] == 8


def test_an_append_pulls_only_changed_days_and_misses_no_late_commit(shop, tmp_path, monkeypatch):
    project = Recsys(tmp_path)
    with transaction(shop) as slow:
        slow.execute("insert into orders values (99, 'i1', 1, '2024-03-02 00:30+00')")
        project.build_features(f"{shop}#orders", items=f"{shop}#products")
    execute(
        shop,
        "insert into orders select * from orders order by created_at desc limit 1",
        "update products set title = 'Cup' where sku = 'i0'",
    )
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    pulled = project.build_features(append=True)
    assert (pulled["added_events"], pulled["skipped_events"], pulled["events"]) == (2, 5, 42)
    assert project.sql("select title from raw.items where item_id = 'i0'").item() == "Cup"
    again = project.build_features(append=True)
    assert (again["added_events"], again["skipped_events"]) == (0, 0)


def test_a_password_is_never_stored_or_shown(shop, tmp_path):
    as_parameter = shop.replace(f":{PASSWORD}", "") + f"?password={PASSWORD}&connect_timeout=9"
    execute(shop, "create view odd as select sku as a, customer_id as b, created_at from orders")
    Recsys(tmp_path).build_features(f"{shop}#orders", items=f"{as_parameter}#products")
    stored = Recsys(tmp_path).sql(
        "select layout || (select string_agg(source_name) from meta.sources) from meta.log"
    )
    assert "#orders" in stored.item()
    assert PASSWORD not in stored.item()
    for source in (
        f"{shop}#odd",
        f"{shop}#absent",
        shop,
        shop.replace(PASSWORD, PASSWORD + "x") + "#orders",
        *(shop.replace(PASSWORD, f"{PASSWORD}{mark}{PASSWORD}") + "#orders" for mark in "/#@%? "),
        shop.replace("postgresql", "mysql"),
        as_parameter.replace("password=", "password=a&") + "#absent",
        f"dbname=shop password={PASSWORD}#orders",
    ):
        with pytest.raises(RecsysError) as refusal:
            Recsys(tmp_path / "other").build_features(source)
        assert PASSWORD not in str(refusal.value)


def test_a_source_cannot_write(shop, tmp_path):
    execute(shop, "create sequence counter")
    with pytest.raises(RecsysError, match="read-only"):
        Recsys(tmp_path).build_features(f"{shop}#select *, nextval('counter') from orders")


def test_lists_replace_a_tables_rows_and_nothing_else(shop, live_copy):
    run(live_copy, "recommend", "--all", "-k", "3", "--no-record", "--output", f"{shop}#lists")
    execute(shop, "create view top as select * from lists where rank = 1")
    run(live_copy, "recommend", "--user", "1", "-k", "2", "--output", f"{shop}#lists")
    wanted = Recsys(live_copy).recommend("1", k=2)["item_id"].to_list()
    assert [item for (item,) in execute(shop, "select item_id from lists order by rank")] == wanted
    assert execute(shop, "select count(*) from top") == [(1,)]
    with pytest.raises(RecsysError, match="other columns"):
        Database.named_by(f"{shop}#orders").replace_rows([pl.DataFrame({"rank": [1]})])
    execute(shop, "create table few (rank integer check (rank < 3))", "insert into few values (0)")
    with pytest.raises(RecsysError, match="check constraint"):
        Database.named_by(f"{shop}#few").replace_rows([pl.DataFrame({"rank": [1, 2, 3]})])
    assert execute(shop, "select (select count(*) from orders), rank from few") == [(40, 0)]


@pytest.mark.parametrize("name", ["shop.sqlite", "shop.DB"])
def test_sqlite_with_mixed_types_loads_pulls_and_takes_a_table(name, tmp_path):
    def change(script):
        with closing(sqlite3.connect(tmp_path / name)) as db:
            db.executescript(script)

    change(
        "create table clicks (user_id, item_id, ts, session_id); "
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 3000) "
        "insert into clicks select i % 9, i % 11, 1711360800 + 600 * i, null from n; "
        "insert into clicks values ('guest-1', 'a', 1711360800, 's1')"
    )
    project = Recsys(tmp_path / "warehouse")
    with pytest.raises(RecsysError, match="The tables are: clicks"):
        project.build_features(tmp_path / name)
    assert project.build_features(f"{tmp_path / name}:clicks")["events"] == 3001
    change("insert into clicks values (1, 'b', 1711360801, null)")
    pulled = project.build_features(append=True)
    assert pulled["added_events"] == 1
    assert pulled["skipped_events"] < 200
    table = Database.named_by(f"{tmp_path / name}:lists")
    for ranks in [1, 2], [3]:
        table.replace_rows([pl.DataFrame({"rank": ranks, "item_id": "a"})])
    assert table.rows("select rank, item_id from source") == [(3, "a")]


def test_pulls_count_source_rows_and_outlast_an_archive_and_a_rebuild(tmp_path):
    def insert(table, time, skus):
        with closing(sqlite3.connect(file)) as db, db:
            db.execute(f"create table if not exists {table} (user_id, time, lines)")
            db.execute(
                f"insert into {table} values ('u', ?, ?)", [time, json.dumps([{"sku": s} for s in skus])]
            )

    file, project = tmp_path / "shop.sqlite", Recsys(tmp_path / "warehouse")
    insert("orders", "2024-03-01 10:00:00", "ab")
    insert("archive", "2020-01-01 10:00:00", "a")
    items = f"{file}:select 'a' as sku union select lines ->> '$[0].sku' from orders"
    project.build_features(f"{file}:orders", items=items, item_column="lines.sku")
    project.build_features(f"{file}:orders", item_column="lines.sku", replace=True)
    project.build_features(f"{file}:archive", append=True)
    assert project.build_features(append=True)["added_events"] == 0
    insert("orders", "2024-03-01 09:00:00", "c")
    pulled = project.build_features(append=True)
    assert (pulled["added_events"], pulled["added_items"]) == (1, 1)
