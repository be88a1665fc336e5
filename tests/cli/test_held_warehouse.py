"""Results reach the user though another process reads the warehouse."""

import re
import subprocess
import sys
from contextlib import contextmanager

import polars as pl

from recsys import Recsys
from support.command import run

HOLD = "import duckdb, sys; db = duckdb.connect(sys.argv[1], read_only=True); print(flush=True); input()"
IMPATIENT = "from recsys.warehouse import store; store.LOCK_WAIT_SECONDS = 0.1"


@contextmanager
def held(warehouse):
    Recsys(warehouse).runs()  # The first command migrates it.
    program = [sys.executable, "-c", HOLD, warehouse / "warehouse.duckdb"]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield
        holder.stdin.write(b"\n")


def test_lists_are_written_before_the_run_waits_for_the_lock(released, tmp_path):
    output = tmp_path / "lists.csv"
    expected = Recsys(released).recommend(all_users=True, record=False)
    with held(released):
        notices = run(released, "recommend", "--all", "--output", output, prelude=IMPATIENT).stderr
    assert pl.read_csv(output, infer_schema=False)["item_id"].equals(expected["item_id"])
    assert "not recorded" in notices


def test_an_evaluation_is_shown_though_it_cannot_be_recorded(released):
    free = run(released, "evaluate").stdout
    with held(released):
        result = run(released, "evaluate", prelude=IMPATIENT)
    assert result.stdout == re.sub(r"Run \d+", "Run not recorded", free)
    assert "not recorded" in result.stderr
