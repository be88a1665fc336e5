"""A process that folds the inbox into the DuckDB file as soon as its lock is free, and ends when idle."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from threading import Thread

from filelock import FileLock, Timeout

from recsys.warehouse.live.inbox import Inbox

POLL_SECONDS = 0.5
IDLE_SECONDS = 10
# While the courier folds, nobody else can open the file. It rests this many times as long, within bounds.
REST_FACTOR, LEAST_REST_SECONDS, MOST_REST_SECONDS = 10, 2, 30
_PROGRAM = """import json, pathlib, sys
sys.path[:] = json.loads(sys.argv[2])
from recsys.warehouse import Warehouse
Warehouse(pathlib.Path(sys.argv[1])).run_courier()"""


def dispatch(inbox: Inbox) -> None:
    """Start a courier, unless there is one. It outlives this process, and holds none of its files open."""
    try:
        with _lock(inbox):
            pass
    except Timeout:
        return
    paths = json.dumps([str(Path(path).absolute()) for path in sys.path])
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM, inbox.folder.parent.absolute(), paths],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=Path(sys.executable).parent,
        start_new_session=True,
    )
    Thread(target=process.wait, daemon=True).start()


def run(inbox: Inbox, deliver: Callable[[], bool]) -> None:
    """`deliver` says whether it got the lock."""
    # An entry may arrive as the courier leaves, while its lock still keeps another from starting.
    while _is_waiting(inbox):
        try:
            with _lock(inbox, POLL_SECONDS):
                _deliver_until_idle(inbox, deliver)
        except Timeout:
            return


def _deliver_until_idle(inbox: Inbox, deliver: Callable[[], bool]) -> None:
    busy_at = time.monotonic()
    while time.monotonic() < busy_at + IDLE_SECONDS and inbox.folder.is_dir():
        rest, start = POLL_SECONDS, time.monotonic()
        if _is_waiting(inbox):
            if inbox.is_urgent() and deliver():
                took = time.monotonic() - start
                rest = min(max(REST_FACTOR * took, LEAST_REST_SECONDS), MOST_REST_SECONDS)
            busy_at = time.monotonic() + rest
        time.sleep(rest)


def _is_waiting(inbox: Inbox) -> bool:
    state = inbox.state()
    return state.last > state.folded


def _lock(inbox: Inbox, seconds: float = 0) -> FileLock:
    return FileLock(inbox.folder / ".courier.lock", timeout=seconds, mode=0o666)
