"""What a rebuild keeps, what `remove` deletes, and format versions."""

import json
import shutil

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from support.logs import load
from support.tables import connect, rows


def sizes(warehouse, column, value):
    """The number of rows with this value, in each table that has any."""
    tables = rows(
        warehouse,
        f"""select schema_name || '.' || table_name
        from duckdb_columns() semi join duckdb_tables() using (table_oid)
        where column_name = '{column}' and table_name != 'last_run'""",
    )
    with connect(warehouse) as db:
        counts = {
            name: len(db.sql(f"from {name} where {column} = {value!r}").fetchall()) for (name,) in tables
        }
    return {name: count for name, count in counts.items() if count}


def files_naming(warehouse, user):
    frames = {file: pl.read_parquet(file) for file in warehouse.rglob("*.parquet")}
    return [file for file, frame in frames.items() if user in frame.get_column("user_id", default=[])]


def test_a_rebuild_keeps_analysts_tables_models_and_runs(live_copy, live_source, tmp_path):
    project = Recsys(live_copy)
    listed = project.recommend("1", record=True)
    own = "create table notes as select 7; create table features.mine as select 8;"
    project.sql(own + "create view likes as select count(*) from features.events where liked", write=True)
    kept = ["from notes", "from features.mine", "from likes", "from stages.runs", "from stages.final"]
    before = [rows(live_copy, query) for query in kept]
    # As after an upgrade, every stored definition is installed afresh too.
    with connect(live_copy, read_only=False) as db:
        db.execute("update meta.format set sql_digest = 'older'")
    load(live_source / "events.csv", live_copy, items=live_source / "items.csv", replace=True)
    assert [rows(live_copy, query) for query in kept] == before
    assert project.recommend("1")["item_id"].equals(listed["item_id"])
    assert pl.read_csv(project.export(tmp_path / "csv")[-1])["title"].equals(listed["title"])


def test_a_newer_warehouse_is_refused_and_left_alone(live_copy, live_source):
    with connect(live_copy, read_only=False) as db:
        db.execute("update meta.format set format_version = 99")
    for action in Recsys(live_copy).runs, lambda: load(live_source / "events.csv", live_copy, replace=True):
        with pytest.raises(RecsysError, match=r"warehouse\.duckdb has format version 99"):
            action()
    assert rows(live_copy, "select format_version from meta.format") == [(99,)]


def test_a_newer_model_is_refused_by_name_and_can_be_removed(live_copy):
    manifest = live_copy / "models" / "live" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with pytest.raises(RecsysError, match="'live' has format version 99"):
        Recsys(live_copy).recommend("1")
    Recsys(live_copy).remove_model("live")
    assert list((live_copy / "models").glob("*/")) == []


def test_runs_and_models_are_removed_one_at_a_time(live_copy):
    project = Recsys(live_copy)
    project.recommend("1", record=True)
    project.evaluate()
    first = sizes(live_copy, "run_id", 1)
    project.remove_run(2)
    assert sizes(live_copy, "run_id", 2) == {}
    project.recommend("1", record=True)
    assert project.models()["model"].to_list() == ["live"]
    project.remove_model("live")
    assert project.models().is_empty()
    assert project.runs()["run_id"].to_list() == [1, 3]
    assert sizes(live_copy, "run_id", 1) == first != {}
    with pytest.raises(RecsysError, match="no run 2"):
        project.remove_run(2)
    with pytest.raises(RecsysError, match="no model"):
        project.remove_model("..")


def test_a_removed_user_is_in_no_table_and_no_model(live_copy):
    project = Recsys(live_copy)
    project.evaluate()
    (user,), (other,) = rows(live_copy, "select user_id from stages.requests order by 1 limit 2")
    kept = sizes(live_copy, "user_id", other)
    assert files_naming(live_copy, user)
    project.remove_user(user)
    assert sizes(live_copy, "user_id", user) == sizes(live_copy, "request_id", user) == {}
    assert files_naming(live_copy, user) == []
    assert sizes(live_copy, "user_id", other) == kept
    assert project.recommend(user)["sources"].str.starts_with("cold_start").sum() == 20


def test_removing_a_user_reaches_the_copy_that_a_killed_swap_left(live, live_copy):
    Recsys(live_copy).remove_user("1")
    shutil.copytree(live / "models" / "live", live_copy / "models" / ".replaced-live")
    with pytest.raises(RecsysError, match="Nothing is stored"):
        Recsys(live_copy).remove_user("1")
    assert files_naming(live_copy, "1") == []
