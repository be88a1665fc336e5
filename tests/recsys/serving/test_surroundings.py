"""Leftovers, stray files, odd paths, cleaners of temporary files, and Windows."""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import duckdb
import polars as pl
import pytest

from recsys import Recsys, RecsysError, Request
from recsys.batch import shard_files as shards
from recsys.models.folder import ModelStore, own_tables
from recsys.warehouse import database_file
from recsys.warehouse.digests import stamps
from recsys.warehouse.engine.scripts import digest_of, scripts
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import LockedError
from recsys.warehouse.store import Warehouse


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "user_id=x" / "a[1]*"
    folder.mkdir(parents=True)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


def test_only_what_a_dead_process_left_is_swept(released, temporary):
    hold = """import pathlib, sys
from recsys.models.folder import ModelStore, Session
with Session() as session, ModelStore(pathlib.Path(sys.argv[1])).draft():
    (session.scratch / "rows").touch(); print(flush=True); sys.stdin.read()"""
    (temporary / "recsys-mine1234").mkdir()
    (temporary / "recsys-mine1234" / "warehouse.duckdb").touch()

    def left():
        Recsys(released)
        return len([*temporary.iterdir(), *released.glob("models/.draft-*")])

    program = [sys.executable, "-P", "-c", hold, released / "models"]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        assert left() == 3
        holder.kill()
    if os.name == "posix":
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(os, "getuid", lambda: -1)
            assert left() == 3
    assert left() == 1
    assert (temporary / "recsys-mine1234" / "warehouse.duckdb").exists()


def test_open_models_survive_a_cleaner(released, temporary):
    with Recsys(released) as project, project.service() as service:
        lists = [project.recommend("1"), project.recommend("1")]
        for folder in temporary.iterdir():
            shutil.rmtree(folder)
        assert len(service.similar("1", "content").result().lists[0]) == 20
        assert len(service.recommend([Request("2")]).result().lists[0]) == 20
        assert project.recommend("1").equals(lists[0])
        assert len(project.recommend("1", model="mf")) == 20


def test_stray_and_damaged_folders_are_skipped_and_listed(released, caplog):
    models, project = released / "models", Recsys(released)
    (models / "old").mkdir()
    (models / "notes.txt").write_text("A note.")
    (models / "serving" / "ranker" / "ranker.onnx").write_text("changed")
    manifest = models / "mf" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    with caplog.at_level(logging.INFO, "recsys"), project.service() as service:
        assert service.health().model == "holdout"
    assert "'serving' is damaged" in caplog.text
    assert len(project.recommend("1", k=3)) == 3
    damaged = project.status().models.filter(kind="damaged")["model"]
    assert damaged.to_list() == ["mf", "old", "serving"]
    with pytest.raises(RecsysError, match=r"'serving' is damaged: ranker/ranker\.onnx was changed"):
        project.recommend("1", model="serving")


def test_a_note_is_no_part_of_a_model(released):
    recall = released / "models" / "serving" / "recall"
    before = Recsys(released).recommend("1")
    (recall.parent / "notes.txt").write_text("A note.")
    (recall / "neighbours.parquet").write_text("A note.")
    assert Recsys(released).recommend("1", model="serving").equals(before)
    assert {*recall.glob("*.parquet")} - {*own_tables(recall)} == {recall / "neighbours.parquet"}


def test_listing_models_changes_nothing(released):
    (released / "models" / "mf").rename(released / "models" / ".replaced-mf")
    before = sorted(released.rglob("*")), stamps(sorted(released.rglob("*")))
    assert Recsys(released).models()["model"].to_list() == ["classic", "mf", "holdout", "serving"]
    assert (sorted(released.rglob("*")), stamps(sorted(released.rglob("*")))) == before


def test_only_code_counts_in_the_digest_of_the_sql():
    def digest(text):
        return digest_of([replace(scripts()["meta.format"], text=text)])

    assert digest("-- One.\nselect 1;") == digest("-- It's two.\n-- Lines.\nselect /* a */ 1; -- More.\n")
    assert len({digest(f"select {value};") for value in ("1", "2", "'-- a'", "'-- b'", "'--  b'")}) == 5


def test_a_change_is_noticed_where_ctime_is_the_time_of_creation():
    def file(modified):
        status = SimpleNamespace(st_ino=1, st_size=9, st_ctime_ns=5, st_mtime_ns=modified)
        return SimpleNamespace(stat=lambda: status)

    assert stamps([file(6)]) != stamps([file(7)])


def test_a_lock_is_waited_for_in_the_words_of_windows(released, monkeypatch):
    waits = []

    def execute(_query):
        raise duckdb.IOException("Cannot open file\nFile is already open in \nC:\\duckdb.exe (PID 12)")

    monkeypatch.setattr(
        database_file, "time", SimpleNamespace(monotonic=lambda: 4 * len(waits), sleep=waits.append)
    )
    session = SimpleNamespace(db=SimpleNamespace(execute=execute))
    with (
        pytest.raises(LockedError, match=r"by C:\\duckdb\.exe \(PID 12\)"),
        database_file.attached(session, released / "warehouse.duckdb", "read_only", lambda: 10),
    ):
        pass
    assert len(waits) == 3


def test_a_tilde_is_the_home_folder(released, tmp_path, monkeypatch):
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path))
    monkeypatch.chdir(released)
    (tmp_path / "ids.txt").write_text("1\n2\n")
    (tmp_path / "asked.csv").write_text("user_id\nnew\n")
    project = Recsys("~/released")
    assert set(project.recommend(requests="~/asked.csv", allow=Path("~/ids.txt"))["item_id"]) == {"1", "2"}
    assert project.export("~/out")[0].parent == tmp_path / "out"
    assert not Path("~").exists()


def test_odd_characters_in_folders_are_only_names(released, temporary):
    expected = Recsys(released).recommend("1", k=3)
    moved = Path(shutil.move(released, temporary / "item_id=y"))
    assert Recsys(moved).recommend("1", k=3, record=True).equals(expected)
    assert Recsys(moved).sql("select distinct user_id from stages.final where run_id = 3").item() == "1"
    with Session() as session, Session() as shard, Warehouse(moved).reading(session):
        session.set(ModelStore(moved / "models").load("serving").settings.sql_parameters())
        shards.spread(session, pl.DataFrame({"user_key": [1], "last_seq": [1500]}), 1, session.scratch, [])
        shards.open_shard(shard, session.scratch, 0, [])
        assert shard.select("select count(distinct user_id) from features.users").item() == 60


def test_no_extension_is_downloaded():
    with Session() as session:
        assert session.select("select current_setting('autoinstall_known_extensions')").item() is False
