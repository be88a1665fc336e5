"""Keeps accepted writes, in order and on disk, until the DuckDB file and its followers have them."""

import os
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from filelock import FileLock

from recsys.warehouse.engine.scratch import DRAFT, Scratch
from recsys.warehouse.errors import BusyError

Kind = Literal["events", "load", "run", "shown"]

MOST_WAITING_EVENTS = 5_000_000
MOST_WAITING_LOADS = 10_000
# Served lists count like events, but only this many may wait, so that they cannot crowd events out.
MOST_WAITING_LISTS = 2_000_000
# They alone are no reason to take the lock until the oldest has waited this long.
LIST_SECONDS = 30
# Folded entries stay for those who follow the warehouse on a copy. One who misses some copies it again.
KEPT_SECONDS = 600
KEPT_BYTES = 128_000_000
ENTRIES_PER_READ = 2000
BUSY_SECONDS = 30

_SCHEMA = """
pragma auto_vacuum = incremental;
pragma journal_mode = wal;
create table entries (
    position integer primary key, kind text not null, events integer not null, bytes integer not null,
    added_at real not null, fault text, body blob not null
);
create table state (
    last integer, last_load integer, folded integer, dropped integer, waiting_events integer,
    waiting_loads integer, base text, stamp text
);
insert into state values (0, 0, 0, 0, 0, 0, null, null);
"""


class Entry(NamedTuple):
    position: int
    kind: Kind
    body: bytes
    """Events or served lists as JSON Lines. For a load or a run, JSON that describes its folder's files."""


class State(NamedTuple):
    last: int = 0
    last_load: int = 0
    folded: int = 0
    """The DuckDB file has the entries up to here. Its own meta.inbox may be further, after a kill."""
    dropped: int = 0
    waiting_events: int = 0
    waiting_loads: int = 0
    base: str | None = None
    """The file's stamp before the latest folds. A copy from then on needs only the entries that it lacks."""
    stamp: str | None = None
    """Its stamp after the last of them, or None while one is under way."""


class Inbox:
    """A SQLite file, and a folder for each bulky entry. Reading an inbox that does not exist creates none."""

    def __init__(self, warehouse_file: Path) -> None:
        self._warehouse_file = warehouse_file
        self.folder = warehouse_file.with_name("inbox")
        self._file = self.folder / "inbox.sqlite"

    def add(self, kind: Kind, body: bytes, events: int = 0, files: Path | None = None) -> int:
        """Returns the entry's position, once it is on disk. `files` is a `draft`'s folder, which it takes."""
        parts = list(files.iterdir()) if files else []
        for part in (*parts, files) if files else ():
            _sync(part)
        size, loads = len(body) + sum(part.stat().st_size for part in parts), int(kind in ("load", "run"))
        with self._writing() as db:
            state = State(*db.execute("select * from state").fetchone())
            _require_room(state, kind, events)
            # Positions follow the clock, so that a new inbox never starts below what a warehouse has folded.
            position = max(state.last + 1, time.time_ns() // 1000)
            if files:
                files.rename(self.files_of(position))
                _sync(self.folder)
            entry = position, kind, events, size, time.time(), body
            db.execute("insert into entries values (?, ?, ?, ?, ?, null, ?)", entry)
            db.execute(
                "update state set last = ?, last_load = ?, waiting_events = waiting_events + ?, "
                "waiting_loads = waiting_loads + ?",
                (position, position if kind == "load" else state.last_load, events, loads),
            )
        return position

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """An empty folder for an entry's files."""
        self.create()
        with Scratch(DRAFT, self.folder) as scratch:
            (scratch / "files").mkdir()
            shutil.copymode(self.folder, scratch / "files")
            yield scratch / "files"

    def files_of(self, position: int) -> Path:
        return self.folder / str(position)

    def state(self) -> State:
        return next((State(*row) for row in self._read("select * from state")), State())

    def is_urgent(self) -> bool:
        query = """select 1 from entries where position > (select folded from state)
        and (kind != 'shown' or added_at < ?) limit 1"""
        return bool(self._read(query, time.time() - LIST_SECONDS))

    def entries(self, after: int, until: int, *, with_records: bool = False) -> Iterator[list[Entry]]:
        """The sound entries between two positions, some at a time. Records are runs and served lists."""
        query = """select position, kind, body from entries where position > ? and position <= ?
        and fault is null and (? or kind in ('events', 'load')) order by position limit ?"""
        while after < until and (rows := self._read(query, after, until, with_records, ENTRIES_PER_READ)):
            yield [Entry(*row) for row in rows]
            after = rows[-1][0]

    def waiting(self) -> list[tuple[Kind, int, int, float, str | None]]:
        """What the DuckDB file lacks: (kind, entries, events, Unix time of the oldest, fault)."""
        return self._read(
            "select kind, count(*), sum(events), min(added_at), fault from entries "
            "where position > (select folded from state) or fault is not null group by kind, fault"
        )

    def fault_of(self, position: int) -> str | None:
        return next(
            (row[0] for row in self._read("select fault from entries where position = ?", position)), None
        )

    def set_aside(self, position: int, fault: str) -> None:
        """Keep an entry that cannot be folded, and let the later ones pass it."""
        with self._writing() as db:
            db.execute("update entries set fault = ? where position = ?", (fault, position))

    def note_stamps(self, base: str, stamp: str | None) -> None:
        with self._writing() as db:
            db.execute("update state set base = ?, stamp = ?", (base, stamp))

    def note_folded(self, position: int) -> None:
        """Also drops the entries that nobody should need any more."""
        with self._writing() as db:
            db.execute(
                """update state set folded = :position, (waiting_events, waiting_loads) = (
                    select coalesce(sum(events), 0), count(*) filter (where events = 0) from entries
                    where position > :position
                ) where folded < :position""",
                {"position": position},
            )
            db.execute(
                "delete from entries where kind in ('run', 'shown') and position <= ? and fault is null",
                [position],
            )
            (stale,) = db.execute(
                """select max(position) from (
                    select position, added_at, sum(bytes) over (order by position desc) as later_bytes
                    from entries where position <= ? and fault is null
                ) where added_at < ? or later_bytes > ?""",
                (position, time.time() - KEPT_SECONDS, KEPT_BYTES),
            ).fetchone()
            self._drop(db, "position <= ? and fault is null", stale or 0)
        self._shrink("passive")

    def purge(self) -> None:
        """Wipe every entry that does not wait, for an erasure."""
        if self._file.exists():
            with self._writing() as db:
                self._drop(db, "position <= ?", db.execute("select folded from state").fetchone()[0])
            self._shrink("truncate")

    def create(self) -> None:
        """It is as open to other OS users as the DuckDB file is."""
        if self._file.exists():
            return
        self.folder.mkdir(exist_ok=True)
        with FileLock(self.folder / ".lock", mode=0o666):
            if not self._file.exists():
                mode, fresh = self._warehouse_file.stat().st_mode & 0o666, self.folder / ".fresh"
                fresh.unlink(missing_ok=True)
                with closing(sqlite3.connect(fresh)) as db:
                    db.executescript(_SCHEMA)
                fresh.chmod(mode)
                self.folder.chmod(mode | (mode & 0o444) >> 2 | self.folder.stat().st_mode & 0o2000)
                fresh.rename(self._file)
                _sync(self.folder)
                _sync(self.folder.parent)

    @contextmanager
    def kept_open(self) -> Iterator[None]:
        """Spares each call the start and end of SQLite's log, which the last connection to close pays for."""
        with ExitStack() as stack:
            if os.access(self._warehouse_file.parent, os.W_OK):
                self.create()
                stack.enter_context(self._connected()).execute("select * from state").fetchall()
            yield

    def _drop(self, db: sqlite3.Connection, condition: str, until: int) -> None:
        db.execute(f"delete from entries where {condition}", [until])
        db.execute("update state set dropped = max(dropped, ?)", [until])
        kept = {
            str(position) for (position,) in db.execute("select position from entries where kind != 'events'")
        }
        # This also finds the folder of a writer that was killed before its entry was committed.
        for folder in self.folder.iterdir():
            if folder.name.isdecimal() and folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)

    def _shrink(self, checkpoint: str) -> None:
        with self._connected() as db:
            db.executescript(f"pragma incremental_vacuum; pragma wal_checkpoint({checkpoint});")

    def _read(self, query: str, *values: object) -> list[Any]:
        if not self._file.exists():
            return []
        with self._connected() as db:
            return db.execute(query, values).fetchall()

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.create()
        with self._connected() as db, db:
            db.executescript("pragma synchronous = full; pragma secure_delete = on; begin immediate;")
            yield db

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        # In a read-only folder SQLite cannot make the files of its log, and must be told to do without.
        is_frozen = not os.access(self.folder, os.W_OK) and not Path(f"{self._file}-wal").exists()
        address = f"{self._file.absolute().as_uri()}?{'immutable=1' if is_frozen else 'mode=rw'}"
        try:
            connection = sqlite3.connect(
                address, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False, uri=True
            )
            with closing(connection):
                yield connection
        except sqlite3.Error as error:
            hint = " Is its disk full?" * ("I/O" in str(error))
            raise BusyError(f"Cannot use {self._file}: {error}.{hint}") from error


def _require_room(state: State, kind: Kind, events: int) -> None:
    if events and state.waiting_events + events > (
        MOST_WAITING_LISTS if kind == "shown" else MOST_WAITING_EVENTS
    ):
        full = f"{state.waiting_events:,} events"
    elif not events and state.waiting_loads >= MOST_WAITING_LOADS:
        full = f"{state.waiting_loads:,} loads and runs"
    else:
        return
    raise BusyError(f"{full} are waiting for the warehouse, and no more may. `recsys status` says why.")


def _sync(path: Path) -> None:
    if os.name == "posix" or path.is_file():  # Windows cannot open a folder.
        handle = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
