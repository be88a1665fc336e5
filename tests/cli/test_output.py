"""Results reach files in the form that their names say, and never harm a warehouse."""

import gzip
import json
import lzma
import os
import stat
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from typer.testing import CliRunner

from recsys import Recsys, RecsysError
from recsys.cli.parser import app
from recsys.cli.terminal import Format, choose_format, emit
from recsys.warehouse.destinations import replacing
from recsys.warehouse.export import to_csv, to_json

ROWS = pl.DataFrame({"item_id": ["a", "b"], "title": ["Café, large", "Tray"]})
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, modes and /dev")


def save(file, form=None):
    emit(ROWS, "", choose_format(form, file), file)
    return file


def invoke(warehouse, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--warehouse", str(warehouse)])
    if result.exception:
        raise result.exception
    return result.stdout


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("a.CSV", pl.read_csv),
        ("a.tsv", lambda file: pl.read_csv(file, separator="\t")),
        ("a.jsonl", pl.read_ndjson),
        ("a.ndjson", pl.read_ndjson),
        ("a.pq", pl.read_parquet),
        ("a.csv.GZ", lambda file: pl.read_csv(gzip.decompress(file.read_bytes()))),
        ("a.json.xz", lambda file: pl.read_json(lzma.decompress(file.read_bytes()))),
        ("a.jsonl.zst", lambda file: pl.read_ndjson(pa.input_stream(file, "zstd").read())),
        ("a.csv.bz2", lambda file: pl.read_csv(pa.input_stream(file, "bz2").read())),
    ],
)
def test_a_file_holds_what_its_name_says(tmp_path, name, read):
    assert read(save(tmp_path / name)).equals(ROWS)


@pytest.mark.parametrize("name", ["a.xlsx", "a", "a.gz", "a.csv.zip"])
def test_an_unknown_ending_needs_a_format(tmp_path, name):
    with pytest.raises(RecsysError, match="--format"):
        save(tmp_path / name)
    assert pl.read_csv(save(tmp_path / name, Format.CSV)).equals(ROWS)


@posix
def test_a_redirected_stream_is_added_to(tmp_path):
    with (tmp_path / "log").open("a") as stream:
        print("before", file=stream, flush=True)
        save(Path(f"/dev/fd/{stream.fileno()}"))
    assert (tmp_path / "log").read_text() == "before\n" + to_csv(ROWS)


@posix
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_replaced_file_keeps_its_permissions(tmp_path, mode):
    file = save(tmp_path / "a.csv")
    file.chmod(mode)
    with replacing(file) as partial:
        assert stat.S_IMODE(partial.stat().st_mode) == 0o600
    assert stat.S_IMODE(file.stat().st_mode) == mode


@pytest.mark.parametrize(
    "command", [["sql", "from nowhere"], ["recommend", "--all"], ["similar", "--item", "1"], ["report"]]
)
def test_the_output_is_checked_before_the_work(tmp_path, command):
    with pytest.raises(RecsysError, match="folder that exists"):
        invoke(tmp_path / "no warehouse", *command, "--output", tmp_path / "missing" / "a.csv")


@posix
def test_no_spelling_or_link_overwrites_a_warehouse(tmp_path):
    folder = tmp_path / "warehouse"
    (folder / "models").mkdir(parents=True)
    (tmp_path / "model").mkdir()
    kept = [tmp_path / "moved.db", tmp_path / "model" / "manifest.json"]
    for file in kept:
        file.write_text("kept")
    (folder / "warehouse.duckdb").symlink_to(kept[0])
    (folder / "models" / "live").symlink_to(tmp_path / "model")
    (tmp_path / "link.csv").symlink_to(folder / "warehouse.duckdb")
    (tmp_path / "hard.csv").hardlink_to(kept[0])
    names = ["warehouse/models/../warehouse.duckdb", "warehouse/warehouse.duckdb.wal", "moved.db.wal"]
    names += ["link.csv", "hard.csv", "model/manifest.json", "warehouse/models/live/new.csv"]
    for name in names:
        for command in ["sql", "select 1", "--format", "csv"], ["report"]:
            with pytest.raises(RecsysError, match="part of the warehouse"):
                invoke(folder, *command, "--output", tmp_path / name)
    with pytest.raises(RecsysError, match="part of the warehouse"):
        invoke(tmp_path / "another", "sql", "select 1", "--output", folder / "warehouse.duckdb")
    assert [file.read_text() for file in kept] == ["kept"] * 2
    assert save(folder / "beside.csv").exists()


def test_export_stays_out_of_the_models(released):
    with pytest.raises(RecsysError, match="part of the warehouse"):
        Recsys(released).export(released / "models" / "runs")
    assert not (released / "models" / "runs").exists()


def test_the_report_spells_out_direction_controls(released, tmp_path):
    items = Recsys(released).sql("select item_id, 'a' || chr(8238) as title from raw.items")
    Recsys(released).build_features(items=items, append=True)
    invoke(released, "report", "--model", "serving", "--output", tmp_path / "a.html")
    page = (tmp_path / "a.html").read_text(encoding="utf-8")
    assert "\u202e" not in page
    assert r"a\u202e" in page


@pytest.mark.parametrize("form", ["table", "csv", "json"])
def test_every_type_and_extreme_value_prints(released, form):
    assert "infinity" in invoke(released, "sql", "from stages.catalogue", "--format", form)
    assert str(2**128 - 1) in invoke(released, "sql", "from test_all_types()", "--format", form)


def test_query_results_keep_their_values(released):
    rows = Recsys(released).sql(
        "select 1 as a, 2 as a, sum(3) as total, 19.99 as price, "
        "{'n': [sum(4)], 'p': map {'k': 0.5}} as nest,"
        "sum(1) * 100000000000000000000 as big, date '2024-03-25' as day, "
        "'-infinity'::timestamp as since"
    )
    assert (rows.schema["total"], rows.schema["day"]) == (pl.Int64, pl.Date)
    assert json.loads(to_json(rows)) == [
        {"a": 1, "a_1": 2, "total": 3, "price": 19.99, "nest": {"n": [4], "p": {"k": 0.5}}}
        | {"big": 10**20, "day": "2024-03-25", "since": "-infinity"}
    ]


def test_maps_with_any_keys_are_json(released):
    rows = Recsys(released).sql("select histogram(5) as counts, histogram([5]) as lists")
    assert json.loads(to_json(rows)) == [{"counts": [{"key": 5, "value": 1}], "lists": "{[5]=1}"}]


def test_statements_of_any_kind_run_once(released):
    project = Recsys(released)
    project.sql("create table tally (n hugeint)", write=True)
    assert project.sql("insert into tally values (1) returning n", write=True).item() == 1
    assert project.sql("select count(*) from tally").item() == 1
    for query in "describe tally", "explain from tally", "show tables", "summarize tally", "pragma version":
        assert len(project.sql(query))
    assert len(project.sql("pivot raw.events on user_id using count(*) group by item_id"))
