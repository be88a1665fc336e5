"""Repeated options, signals, and streams that are closed or not UTF-8."""

import os
import signal
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from recsys.cli.parser import app
from support.command import MAIN, refusal, run

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")

# A shell starts its background jobs with Ctrl-C ignored, and `nohup` ignores SIGHUP.
LISTENING = """
import atexit, os, signal, sys, threading, time
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
"""
ENDLESS = "select max(hash(range)) from range(100_000_000_000_000)"


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


def before(method, action):
    """A prelude that runs a statement before each call of a method of Session."""
    return f"""{LISTENING}
from recsys.warehouse.engine.session import Session
def hooked(*arguments, original=Session.{method}, **options):
    {action}
    return original(*arguments, **options)
Session.{method} = hooked
"""


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file() or path.name.startswith("recsys-")]


def test_every_option_of_one_value_refuses_a_repeat(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tried = set()
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not option.multiple:
                flag, *_ = option.opts
                twice = (
                    [flag, *(option.secondary_opts or [flag])] if option.is_flag else [flag, "1", flag, "2"]
                )
                result = CliRunner().invoke(app, [name, *twice])
                assert (result.exit_code, "was given 2 times" in result.output) == (2, True), (name, flag)
                tried.add(flag)
    assert {"--where", "-k", "--warehouse", "--threads"} <= tried


@pytest.mark.parametrize(
    "arguments",
    [
        ("recommend", "--user", "1", "--max-run", "genre=1", "--max-run", "genre=2"),
        ("train", "--set", "seed=1", "--set", "seed=2"),
        ("train", "--set", "seed=1", "--seed", "2"),
    ],
)
def test_a_name_takes_one_value_in_a_repeatable_option(released, arguments):
    assert "given as both 1 and 2" in refusal(released, *arguments)


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGHUP", 143)])
def test_a_signal_inside_a_query_ends_it_quietly_and_leaves_nothing(released, temporary, name, status):
    prelude = before("__enter__", f"threading.Timer(1, os.kill, (os.getpid(), signal.{name})).start()")
    assert not run(released, "sql", ENDLESS, status=status, prelude=prelude).stderr
    assert not files(temporary)


@posix
@pytest.mark.parametrize(
    "query", [ENDLESS, "from range(100_000_000_000_000) where hash(range) % 100_000 = 1"]
)
def test_sigterm_stops_a_query_that_never_returns_to_python(released, query):
    timer = "threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGTERM)).start()"
    prelude = before("__enter__", f"{timer}; arguments[0].select({query!r})")
    assert not run(released, "sql", "select 1", "--threads", 1, status=143, prelude=prelude).stderr


@posix
def test_sigterm_removes_a_draft_though_more_signals_follow(released, temporary):
    prelude = before("close", "signal.raise_signal(signal.SIGINT)")
    prelude += "from recsys.training import train\n"
    prelude += "train.prepare = lambda *_: signal.raise_signal(signal.SIGTERM)"
    models = set((released / "models").glob("*/"))
    assert "Traceback" not in run(released, "train", status=143, prelude=prelude).stderr
    assert set((released / "models").glob("*/")) == models
    assert not files(temporary)


@posix
@pytest.mark.parametrize("library", ["typer", "duckdb", "polars"])
def test_ctrl_c_during_an_import_is_quiet(released, library):
    prelude = f"""{LISTENING}
sys.addaudithook(lambda event, of: event == "import" and of[0] == {library!r} and signal.raise_signal(2))
"""
    assert not run(released, "sql", ENDLESS, status=130, prelude=prelude).stderr


@posix
def test_ctrl_c_does_not_cut_the_removal_of_a_temporary_folder_short(released, temporary):
    prelude = f"""{LISTENING}
sys.addaudithook(lambda event, _: event == "shutil.rmtree" and signal.raise_signal(2))
"""
    assert not run(released, "sql", "select 1", status=130, prelude=prelude).stderr
    assert not files(temporary)


@posix
def test_ctrl_c_inside_a_finaliser_is_not_lost(released):
    prelude = before("__enter__", "type('Doomed', (), {'__del__': lambda _: signal.raise_signal(2)})()")
    assert not run(released, "sql", ENDLESS, status=130, prelude=prelude).stderr


@posix
def test_ctrl_c_at_exit_and_an_ignored_hangup_change_nothing(released):
    prelude = before("__enter__", "signal.raise_signal(signal.SIGHUP)")
    prelude += "signal.signal(signal.SIGHUP, signal.SIG_IGN); atexit.register(signal.raise_signal, 2)"
    result = run(released, "sql", "select 1 as one", "--format", "csv", prelude=prelude)
    assert (result.stdout, result.stderr) == ("one\n1\n", "")


def test_a_table_spells_out_what_stdout_cannot_encode(released, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    assert "\\u65e5" in run(released, "sql", "select chr(26085) as title").stdout


@posix
@pytest.mark.parametrize("rows", [1, 100_000])
def test_a_closed_pipe_ends_quietly(released, rows, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    reader, writer = os.pipe()
    os.close(reader)
    arguments = "sql", f"from range({rows})", "--format", "csv", "--warehouse", released
    result = subprocess.run(
        [sys.executable, "-P", "-c", MAIN, *arguments], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (128 + signal.SIGPIPE, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="DuckDB reads quotas on Linux")
def test_every_pool_follows_the_quota_that_duckdb_finds(released, monkeypatch):
    for name in [name for name in os.environ if name.endswith("_THREADS")]:
        monkeypatch.delenv(name)
    # A test cannot make a cgroup. This variable reaches the same default of DuckDB's.
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "1")
    prelude = """
import atexit, os, sys, threadpoolctl
os.sched_getaffinity = lambda _: range(64)
atexit.register(lambda: print(
    sys.modules["polars"].thread_pool_size(),
    {pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
    os.environ["TF_NUM_INTRAOP_THREADS"],
))
"""
    result = run(
        released, "sql", "select current_setting('threads') as n", "--format", "csv", prelude=prelude
    )
    assert result.stdout.splitlines() == ["n", "1", "1 {1} 1"]


def test_help_does_not_load_duckdb(tmp_path):
    imported = run(tmp_path, "sql", "--help", python_options=("-X", "importtime")).stderr.split()
    assert ("typer" in imported, "duckdb" in imported) == (True, False)
