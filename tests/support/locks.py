"""An analyst's shell, which holds the warehouse."""

import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import duckdb

from recsys import Recsys
from support.tables import rows

HOLD = """import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True"); print(flush=True); sys.stdin.read()"""


@contextmanager
def held(warehouse, *, read_only=False):
    """Gives the process id of the shell."""
    Recsys(warehouse).runs()  # The first command migrates it.
    program = [sys.executable, "-c", HOLD, warehouse / "warehouse.duckdb", str(read_only)]
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        yield holder.pid


def arrives(warehouse, query, expected, seconds=60):
    """Whether a plain client gets these rows in the end, with no command of ours being run."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(duckdb.IOException):
            if rows(warehouse, query) == expected:
                return True
        time.sleep(0.3)
    return False
