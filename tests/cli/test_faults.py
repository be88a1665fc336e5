"""Kills, Ctrl-C, full disks and locks, in real processes."""

import subprocess
import sys
from signal import SIGINT, SIGKILL

import pytest

from recsys import Recsys, RecsysError
from recsys.models.folder import ModelStore
from recsys.warehouse import store
from support.command import refusal, run
from support.logs import QUICK, write_events
from support.tables import rows

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")

STATUS = {SIGKILL: -SIGKILL, SIGINT: 130}
SESSION_RUN = "recsys.warehouse.engine.session:Session.run"
FORMER = "from features.events order by seq", "from raw.events order by position", "from stages.runs"
QUICK_TRAINING = ("train", *(f"--set={key}={value}" for key, value in QUICK.items()))
RANKER_TRAINING = (*QUICK_TRAINING, "--holdout", "--recall-from", "live")
# A command, the function after which it is in the middle of its writing, and which call of that function.
COMMANDS = {
    "append": (("build-features", "new.csv", "--append"), SESSION_RUN, "arguments[1] == 'fold.timeline'"),
    "train": (("train",), "recsys.training.train.prepare", "True"),
    "recommend": (("recommend", "--all"), SESSION_RUN, "arguments[1] == 'load.new_run'"),
    "remove": (("remove", "--user", "1"), SESSION_RUN, "arguments[1] == 'load.remove_user'"),
}
# A training, the function after which it is stopped, and files that its draft has by then.
TRAININGS = {
    "with recall files": (QUICK_TRAINING, "recsys.training.train.fit_recall", "recall/*.parquet"),
    "before publishing": (RANKER_TRAINING, "recsys.training.train.fit_ranker", "ranker/*.onnx"),
    "while publishing": (RANKER_TRAINING, "recsys.models.folder._seal", "manifest.sha256"),
}


def after(function: str, action: str, condition: str = "True") -> str:
    """A prelude that acts when a method returns, so that no test depends on timing."""
    owner, _, name = function.rpartition(".")
    return f"""
import os, pathlib, pkgutil, resource, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
owner = pkgutil.resolve_name({owner!r})
original = owner.{name}
def hooked(*arguments, **options):
    result = original(*arguments, **options)
    if {condition}:
        {action}
    return result
owner.{name} = hooked
"""


def fill_disk(size: int) -> str:
    return f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))"


def state(warehouse):
    models = ModelStore(warehouse / "models")
    return [rows(warehouse, query) for query in FORMER], [
        models.load(name).manifest for name in models.names()
    ]


@pytest.fixture
def warehouse(live_copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A killed process cannot remove its scratch folder.
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    write_events(tmp_path / "new.csv", [("new", item, 5, "2024-01-01") for item in range(1, 100)])
    return live_copy


@pytest.mark.parametrize("signal", STATUS, ids=lambda signal: signal.name)
@pytest.mark.parametrize("command", COMMANDS)
def test_a_signal_leaves_everything_as_it_was(warehouse, command, signal):
    arguments, function, condition = COMMANDS[command]
    before = state(warehouse)
    prelude = after(function, f"os.kill(os.getpid(), {signal.value})", condition)
    assert "Traceback" not in run(warehouse, *arguments, status=STATUS[signal], prelude=prelude).stderr
    assert state(warehouse) == before
    Recsys(warehouse).sql("create table still_writable as select 1", write=True)
    # What had reached the inbox lands with the next command, once.
    landed = "select count(*), (select count(*) from stages.runs) from raw.events where user_id = 'new'"
    assert rows(warehouse, landed) == [(99 * (command == "append"), command == "recommend")]


@pytest.mark.parametrize("signal", STATUS, ids=lambda signal: signal.name)
@pytest.mark.parametrize("moment", TRAININGS)
def test_a_stopped_training_leaves_no_part_of_a_model_in_view(warehouse, moment, signal):
    arguments, function, files = TRAININGS[moment]
    before, models = state(warehouse), warehouse / "models"
    # A run that has no such draft files by then is never stopped, and so fails the test by its status.
    has_files = f"list(pathlib.Path({str(models)!r}).glob('.*/**/{files}'))"
    prelude = after(function, f"os.kill(os.getpid(), {signal.value})", has_files)
    assert "Traceback" not in run(warehouse, *arguments, status=STATUS[signal], prelude=prelude).stderr
    assert state(warehouse) == before
    if signal == SIGKILL:  # A killed process cannot remove its draft, so the next command does.
        Recsys(warehouse)
    assert [path.name for path in models.iterdir() if path.is_dir()] == ["live"]


def test_a_kill_just_after_publishing_leaves_a_whole_model(warehouse):
    kill = after("pathlib:Path.rename", "os.kill(os.getpid(), signal.SIGKILL)", "result.name == 'new'")
    run(warehouse, *RANKER_TRAINING, "--name", "new", status=-SIGKILL, prelude=kill)
    ModelStore(warehouse / "models").load("new", whole=True)
    assert len(Recsys(warehouse).recommend("2", model="new")) == 20


def test_ctrl_c_inside_a_query_undoes_its_writes(warehouse):
    timer = "threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()"
    prelude = after("recsys.warehouse.store:Warehouse.require_file", timer)
    endless = "delete from raw.events; select max(hash(range)) from range(100_000_000_000_000)"
    before = state(warehouse)
    assert "Traceback" not in run(warehouse, "sql", "--write", endless, status=130, prelude=prelude).stderr
    assert state(warehouse) == before


def test_a_kill_while_a_model_is_swapped_loses_no_model_and_a_second_try_erases_the_user(warehouse):
    kill = after("pathlib:Path.rename", "os.kill(os.getpid(), signal.SIGKILL)")
    run(warehouse, "remove", "--user", "1", status=-SIGKILL, prelude=kill)
    project = Recsys(warehouse)
    assert len(project.recommend("2")) == 20
    project.remove_user("1")
    with pytest.raises(RecsysError, match="Nothing is stored"):
        project.remove_user("1")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_gets_one_message_and_changes_nothing(warehouse, command):
    arguments, function, condition = COMMANDS[command]
    before = state(warehouse)
    prelude = after(function, fill_disk(100), condition)
    result = run(warehouse, *arguments, status=1, prelude=prelude)
    assert "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("Error: Cannot write: File too large")
    # Lists are delivered before their run is recorded.
    assert bool(result.stdout) == (command == "recommend")
    assert state(warehouse) == before


@pytest.mark.parametrize(("name", "record"), [("a.csv", False), ("a.parquet", False), ("a.csv", True)])
def test_a_full_disk_keeps_the_earlier_output(warehouse, tmp_path, name, record):
    (tmp_path / name).write_text("earlier")
    prelude = after("recsys.pipeline.lists:Pipeline.finished", fill_disk(100))
    arguments = "recommend", "--user", "1", "--output", name, "--record" if record else "--no-record"
    assert "File too large" in refusal(warehouse, *arguments, prelude=prelude)
    assert [file.read_text() for file in tmp_path.glob(f"*{name}*")] == ["earlier"]


def test_a_held_lock_names_its_process(warehouse, monkeypatch):
    monkeypatch.setattr(store, "LOCK_WAIT_SECONDS", 0.2)
    hold = "import duckdb, sys; db = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    program = [sys.executable, "-c", hold, warehouse / "warehouse.duckdb"]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        with pytest.raises(RecsysError, match=rf"is in use by .*PID {holder.pid}\b"):
            Recsys(warehouse).sql("create table mine as select 1", write=True)
    assert Recsys(warehouse).runs().is_empty()
