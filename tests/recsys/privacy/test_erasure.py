"""After an erasure no file holds the id, and nothing brings it back."""

import json
import shutil
import stat
import subprocess
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.models.folder import ModelStore, _seal
from recsys.warehouse.digests import sha256
from recsys.warehouse.engine.session import Session
from recsys.warehouse.erasure import drop_erased
from recsys.warehouse.runs import RunRecorder
from recsys.warehouse.store import Warehouse
from support.command import run
from support.tables import connect, rows

# It sorts last, so the statistics of every table hold it too.
USER = "zq7-secret"


@pytest.fixture
def folder(released, tmp_path, monkeypatch):
    """The released warehouse, in which user 7 is called USER, and has the evaluation of another."""
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setattr(tempfile, "tempdir", None)
    with connect(released, read_only=False) as db:
        evaluated = db.sql("select min(request_id) from eval.baselines").fetchall()[0][0]
        db.execute("update eval.baselines set request_id = '7' where request_id = ?", [evaluated])
        named = "select schema_name, table_name, column_name from duckdb_columns() semi join duckdb_tables() "
        for schema, table, column in db.sql(f"{named} using (table_oid)").fetchall():
            if column in ("user_id", "request_id"):
                db.execute(f"update {schema}.{table} set {column} = ? where {column} = '7'", [USER])
    for model in ModelStore(released / "models").all():
        for file in model.folder.rglob("*.parquet"):
            table = pl.read_parquet(file)
            if "user_id" in table:
                table.with_columns(pl.col("user_id").replace("7", USER)).write_parquet(file)
            elif "field_value" in table:
                value = pl.when(field="user_id", field_value="7").then(pl.lit(USER)).otherwise("field_value")
                table.with_columns(field_value=value).write_parquet(file)
        _seal(model.folder, model.manifest)
    return released


def holders(folder):
    """The files of the warehouse and of TMPDIR that hold the id, in their bytes or compressed."""
    files = [file for top in (folder, folder.parent / "tmp") for file in top.rglob("*") if file.is_file()]
    # Another process reads them, since closing a handle here would give up an open service's SQLite locks.
    search = subprocess.run(["grep", "-laF", "--null", "--", USER, *files], capture_output=True, text=True)
    assert not search.stderr
    return [
        file
        for file in files
        if str(file) in search.stdout.split("\0")
        or (file.suffix == ".parquet" and USER in str(pl.read_parquet(file).rows()))
    ]


def test_no_file_holds_the_id_whatever_was_left_or_is_open(folder):
    models = folder / "models"
    for copy in (".draft-old/model", ".replaced-mf", "serving copy", "backup/mf", "../.ray-old/model"):
        shutil.copytree(models / "mf", models / copy)
    (models / "classic").rename(models / ".replaced-classic")
    (models / "holdout" / "recall" / "retriever.onnx").write_text("changed")
    events = models / "holdout" / "audit" / "events.parquet"
    events.write_bytes(events.read_bytes()[:-20])
    manifest = models / "mf" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    (models / "mf" / "manifest.sha256").write_text(sha256(manifest))
    with Recsys(folder) as resident, resident.service("classic"):
        resident.recommend("1"), resident.recommend("1")
        run(folder, "remove", "--user", USER)
    assert holders(folder) == []
    store = ModelStore(models)
    assert [store.load(name, whole=True).name for name in ("classic", "serving")] == ["classic", "serving"]
    with pytest.raises(RecsysError, match="damaged"):
        store.load("holdout")
    newer = json.loads(manifest.read_text())
    assert newer["format_version"] == 99
    assert newer["files"]["recall/users.parquet"] == sha256(models / "mf" / "recall" / "users.parquet")


def test_an_open_project_keeps_no_file_with_the_id(folder):
    with Recsys(folder) as resident:
        resident.recommend("1", model="classic"), resident.recommend("1", model="classic")
        Recsys(folder).remove_user(USER)
        assert holders(folder) == []


def test_the_rewritten_file_keeps_what_analysts_made(folder):
    own = """create schema mine; create sequence mine.numbers start 5; create macro twice(x) as 2 * x;
    create table mine.t (id integer primary key default nextval('mine.numbers'));
    insert into mine.t default values; comment on table notes is 'a'; comment on column notes.note is 'b'"""
    project, file = Recsys(folder), folder / "warehouse.duckdb"
    project.sql(own, write=True)
    file.chmod(0o640)
    project.remove_user(USER)
    project.sql("insert into mine.t default values", write=True)
    assert rows(folder, "select twice(id), note from mine.t, notes order by 1") == [
        (10, "kept"),
        (12, "kept"),
    ]
    comments = "select comment from duckdb_{}() where table_name = 'notes'"
    assert [rows(folder, comments.format(kind)) for kind in ("tables", "columns")] == [[("a",)], [("b",)]]
    version = "select tags['storage_version'] from duckdb_databases() where path is not null"
    assert rows(folder, version) == [("v1.4.0+",)]
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    "step",
    [
        "recsys.privacy.erasing:scrub_models",
        "recsys.warehouse.rewriting:_copy_permissions",
        "pathlib:Path.rename",
    ],
)
def test_a_second_try_finishes_what_a_kill_interrupted(folder, step):
    module, _, name = step.partition(":")
    kill = f"""import os, {module}
original = {module}.{name}
{module}.{name} = lambda *given: (original(*given), os.kill(os.getpid(), 9))"""
    run(folder, "remove", "--user", USER, status=-9, prelude=kill)
    assert len(ModelStore(folder / "models").all()) == 4
    Recsys(folder).remove_user(USER)
    assert holders(folder) == []
    assert [*(folder.parent / "tmp").iterdir(), *folder.glob(".rewrite-*"), *folder.glob("models/.*")] == []


def test_a_writer_that_opened_the_replaced_file_writes_to_the_new_one(released):
    warehouse = Warehouse(released)

    class Overtaken:
        """A connection whose file is replaced as it attaches it for the first time."""

        def __init__(self, db):
            self.db, self.is_first = db, True

        def __getattr__(self, name):
            return getattr(self.db, name)

        def execute(self, query, *values):
            result = self.db.execute(query, *values)
            if self.is_first and str(query).startswith("attach"):
                self.is_first = False
                Path(shutil.copy(warehouse.file, released / "new")).replace(warehouse.file)
            return result

    with Session() as session:
        session._db = Overtaken(session.db)
        with warehouse.writing(session):
            session.db.execute("insert into notes values ('late')")
    assert rows(released, "from notes") == [("kept",), ("late",)]


@pytest.mark.parametrize(
    "text", ["1\n2\n", "user_id\n1\n2\n", "item_id,customer_id\n5,1\n6,2\n", '\ufeff"1"\r\n\r\n2']
)
def test_users_are_listed_in_a_file(released, tmp_path, text):
    (tmp_path / "users.csv").write_text(text, encoding="utf-8")
    Recsys(released).remove_user(users=tmp_path / "users.csv")
    assert rows(released, "select min(user_id::int), count(*) from features.users") == [(3, 58)]


def test_an_id_that_is_stored_as_a_float_is_erased(released):
    project = Recsys(released)
    respell = "update {} set user_id = '7.0' where user_id = '7';"
    project.sql("".join(map(respell.format, ("raw.events", "raw.users", "features.users"))), write=True)
    project.remove_user(7)
    assert rows(released, "from features.users where user_id like '7%'") == []


def test_a_list_of_items_erases_nobody(released, tmp_path):
    (tmp_path / "items.csv").write_text("item_id\n1\n2\n")
    with pytest.raises(RecsysError, match="user"):
        Recsys(released).remove_user(users=tmp_path / "items.csv")
    assert rows(released, "select count(*) from features.users") == [(60,)]


def test_every_user_on_the_command_line_is_erased(released, tmp_path):
    (tmp_path / "users.txt").write_text("3\nnobody\n")
    result = run(released, "remove", "--user", "1", "--user", "2", "--users", tmp_path / "users.txt")
    assert "Nothing is stored about the user 'nobody'" in result.stderr
    assert rows(released, "select min(user_id::int), count(*) from features.users") == [(4, 57)]


def test_only_events_from_before_the_erasure_are_left_out_even_of_a_user_who_was_not_stored(released):
    with pytest.raises(RecsysError, match="Nothing is stored"):
        Recsys(released).remove_user(USER)
    later = datetime.now(UTC).replace(tzinfo=None) + timedelta(seconds=1)
    staged = [(USER, later - timedelta(days=1)), (USER, later), ("1", later - timedelta(days=1))]
    with Session() as session:
        session.need("incoming.events")
        session.need("incoming.rejected")
        session.db.executemany("insert into incoming.events (user_id, occurred_at) values (?, ?)", staged)
        session.db.execute("insert into incoming.rejected (user_id) values (?)", [USER])
        session.put("incoming.named_users", pl.DataFrame({"user_id": [USER, "1"]}))
        with Warehouse(released).writing(session):
            assert drop_erased(session, ["incoming.named_users"]) == 3
            assert session.select("select user_id, occurred_at from incoming.events").rows() == staged[1:]


@pytest.mark.parametrize(
    ("user", "condition"),
    [
        (USER, f"user_id not in ('{USER}', 'bot') and shop != 7"),
        (USER, f"user_id not like '{USER}%' and user_id != 'bot' and shop != 7"),
        ("7", "user_id <> '7' and user_id <> 'bot' and shop != 7"),
    ],
)
def test_a_stored_filter_forgets_the_id_and_keeps_its_other_effects(tmp_path, user, condition):
    def events(time):
        return pl.DataFrame({"user_id": ["a", "b", "bot"], "item_id": "x", "time": time, "shop": [1, 7, 1]})

    project = Recsys(tmp_path / "warehouse")
    project.build_features(events(1), filter=condition)
    with pytest.raises(RecsysError, match="Nothing is stored"):
        project.remove_user(user)
    assert f"'{user}" not in project.sql("select options from meta.log").item()
    assert not holders(tmp_path / "warehouse")
    project.build_features(events(2), append=True)
    assert project.sql("select user_id from raw.events")["user_id"].to_list() == ["a", "a"]


def test_a_run_that_was_under_way_leaves_the_user_out(folder):
    project, warehouse = Recsys(folder), Warehouse(folder)
    with Session() as session:
        with warehouse.reading(session):
            recorder = RunRecorder(session)
            for table in "stages.requests", "stages.final", "eval.baselines":
                recorder.add(
                    table, session.select(f"select * exclude (run_id) from {table} where run_id = 1")
                )
            recorder.add(
                "stages.requests",
                session.select("select * exclude (run_id) from stages.requests where run_id = 2"),
            )
        project.remove_user(USER)
        recorder.post(warehouse.inbox, "holdout", "evaluate", {})
        warehouse.deliver(session)
    assert holders(folder) == []
    for table in "stages.final", "eval.baselines":
        assert len(rows(folder, f"from {table} where run_id = 3")) == len(
            rows(folder, f"from {table} where run_id = 1")
        )


def test_a_request_named_after_the_user_goes_but_a_numbered_one_stays(folder):
    project = Recsys(folder)
    project.recommend(requests=pl.DataFrame({"request_id": [USER, "9"], "user_id": ["1", "2"]}))
    project.remove_user(USER, 9)
    assert rows(folder, "select request_id, user_id from stages.requests where run_id = 3") == [("9", "2")]


def test_a_training_that_was_under_way_leaves_the_user_out(folder, monkeypatch):
    from recsys.training import train

    store = ModelStore(folder / "models")

    def fit_ranker(_served, _data, ranker):
        shutil.copytree(store.folder / "classic" / "ranker", ranker)
        Recsys(folder).remove_user(USER)
        assert holders(folder)
        return {}

    def fit_recall_models(audit, served):
        served.session.need("fit.learnable")
        store.load("classic").copy_parts(("audit", "recall"), served.recall_folder.parent)
        return store.load("classic").manifest.training

    monkeypatch.setattr(train, "_fit_recall_models", fit_recall_models)
    monkeypatch.setattr(train, "ranking_data", lambda *_: None)
    monkeypatch.setattr(train, "fit_ranker", fit_ranker)
    train.train(Warehouse(folder), "classic", store.load("classic").settings, "late", None, None)
    assert holders(folder) == []
    assert store.load("late", whole=True).name == "late"


def test_a_users_data_is_exported(folder, tmp_path):
    run(folder, "export", tmp_path / "out", "--user", USER)
    tables = {file.stem: pl.read_csv(file, infer_schema=False) for file in (tmp_path / "out").iterdir()}
    for name in "raw.events", "raw.users", "raw.rejected_events", "stages.final", "stages.recall":
        stored = len(rows(folder, f"from {name} where user_id = '{USER}'"))
        assert tables[f"user-{name.replace('.', '-')}"]["user_id"].to_list() == [USER] * stored != []
    assert set(tables["user-eval-baselines"]["request_id"]) == {USER}
    assert set(tables["user-model-events"]["model"]) == {"classic", "mf", "holdout", "serving"}
    with pytest.raises(RecsysError, match="Nothing is stored"):
        Recsys(folder).export(tmp_path / "out", user="nobody")


def test_an_erasure_reaches_the_inbox(folder):
    project = Recsys(folder)
    project.build_features(users=pl.DataFrame({"user_id": [USER], "plan": "gold"}), append=True)
    with project.service() as service:
        service.add_events([{"user_id": USER, "item_id": 1}] * 3).result()
        assert any("inbox" in file.parts for file in holders(folder))
        service.remove_users([USER]).result()
        service.add_events([{"user_id": "1", "item_id": 1}]).result()
        assert holders(folder) == []
    project.add_events([{"user_id": USER, "item_id": 1, "occurred_at": "2024-01-01"}])
    assert rows(folder, f"from raw.events where user_id = '{USER}'") == []
