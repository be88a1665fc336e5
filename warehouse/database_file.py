"""A DuckDB file: attaching it, waiting for its lock, and copying it without one."""

import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from recsys.warehouse import Session, literal
from recsys.warehouse.digests import stamps
from recsys.warehouse.errors import LockedError, RecsysError

_DETACH = "use memory; detach database if exists warehouse"
# How DuckDB says that a file is held, and by whom. The second wording is that of Windows.
_HELD = re.compile(r"(?:Conflicting lock|File is already open)(?:(?: is held)? in\s+(.*?\(PID \d+\)))?")
_HELD_HERE = "Unique file handle conflict"
_COPY = """import os, shutil, sys
source, target = sys.argv[1:]
if os.path.exists(source + ".wal"):
    shutil.copyfile(source + ".wal", target + ".wal")
shutil.copyfile(source, target)"""


@contextmanager
def attached(session: Session, file: Path, options: str, patience: Callable[[], float]) -> Iterator[None]:
    """Attach the file as `warehouse`. `patience` gives the seconds to wait for it, as things stand."""
    start = time.monotonic()
    while True:
        identity = _identity(file)
        try:
            session.db.execute(f"attach {literal(file)} as warehouse ({options}); use warehouse")
        except duckdb.Error as error:
            held = _HELD.search(str(error))
            if not held and _HELD_HERE not in str(error):
                raise RecsysError(f"Cannot open {file}: {error}") from error
            if time.monotonic() - start >= patience():
                holder = (held[1] or "another process") if held else "a connection of this program"
                raise LockedError(file, holder) from error
            time.sleep(0.05)
            continue
        # DuckDB opens a file and then locks it. An erasure may have replaced it in between.
        if identity in (None, _identity(file)):
            break
        session.db.execute(_DETACH)
    try:
        yield
    finally:
        # After a fatal error, such as a full disk, DuckDB refuses every statement.
        with suppress(duckdb.FatalException):
            session.db.execute(_DETACH)


def stamp(file: Path) -> str:
    """A value that changes with every write."""
    return str(stamps([file, _log(file)]))


def copy(file: Path, target: Path) -> str | None:
    """Copy the file with its write-ahead log. Returns why the copy is unsound, if it is.

    Another process does it, since closing any handle on a file gives up all of this one's locks on it.
    """
    before = stamp(file)
    _log(target).unlink(missing_ok=True)
    program = [sys.executable, "-I", "-S", "-c", _COPY, str(file), str(target)]
    failure = subprocess.run(program, capture_output=True, text=True, errors="replace", check=False)
    if failure.returncode:
        return failure.stderr.strip().rpartition("\n")[2] or "the copying process was stopped"
    return None if stamp(file) == before else "it keeps changing"


def _log(file: Path) -> Path:
    return file.with_name(f"{file.name}.wal")


def _identity(file: Path) -> int | None:
    return file.stat().st_ino if file.exists() else None
