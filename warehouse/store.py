"""The warehouse folder. Whoever opens it sees its DuckDB file together with all that waits in its inbox."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock

import duckdb
from filelock import FileLock, Timeout

from recsys.warehouse import Session, database_file, literal
from recsys.warehouse.database_file import attached
from recsys.warehouse.engine.scripts import stored_digest
from recsys.warehouse.errors import EmptyWarehouseError, LockedError, RecsysError
from recsys.warehouse.features import rebuild
from recsys.warehouse.live import courier
from recsys.warehouse.live.folding import fold, position_of
from recsys.warehouse.live.inbox import Inbox
from recsys.warehouse.rewriting import rewrite
from recsys.warehouse.schema import FORMAT_VERSION, install_everything, make_way

LOCK_WAIT_SECONDS = 10.0
# What can do without the lock waits only this long, unless another command of ours is writing.
BRIEF_WAIT_SECONDS = 0.25
# Histories are sorted again once this many events, and a fifth of all, have been added at their end.
MOST_UNSORTED = 1_000_000
# The oldest storage format that holds everything here, so that older DuckDB clients can open the file.
STORAGE_VERSION = "v1.4.0"
# File locks belong to the process, so its own threads take turns at a warehouse instead.
_TURNS: dict[Path, RLock] = {}


class Warehouse:
    """A folder with `warehouse.duckdb`, `inbox/` and `models/`. Locks are held only inside `with` blocks."""

    def __init__(self, folder: Path) -> None:
        self._turn = _TURNS.setdefault(folder.resolve(), RLock())
        self.folder = folder
        self.file = folder / "warehouse.duckdb"
        self.models = folder / "models"
        self.inbox = Inbox(self.file)

    @contextmanager
    def reading(self, session: Session) -> Iterator[None]:
        """Attach the warehouse read-only or, if it is held and so cannot be brought up to date, a copy."""
        self.require_file()
        last = self.inbox.state().last
        with ExitStack() as stack:
            try:
                if not self._attach_if_current(stack, session, last):
                    self._fold_if_allowed(session)
                    if not self._attach_if_current(stack, session, last):
                        stack.enter_context(self.snapshot(session, read_only=True))
            except LockedError:
                self.dispatch_courier()
                stack.enter_context(self.snapshot(session, read_only=True))
            yield

    @contextmanager
    def writing(self, session: Session, *, create: bool = False) -> Iterator[None]:
        """Attach the warehouse, with the inbox folded in. All of the block's writes land, or none."""
        if not create:
            self.require_file()
        with self._locked(session, LOCK_WAIT_SECONDS):
            is_new = self._format(session, required=not create) is None
            if not is_new:
                self._fold(session)
            with session.transaction():
                if is_new:
                    install_everything(session)
                    session.run("update meta.inbox set position = $folded", folded=self.inbox.state().folded)
                yield

    @contextmanager
    def snapshot(
        self, session: Session, *, read_only: bool = False, with_records: bool = True
    ) -> Iterator[Path]:
        """Attach a private copy, so that long work blocks nobody. A checkpoint needs its folder."""
        self.require_file()
        copy = Path(mkdtemp(dir=session.scratch)) / self.file.name
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, copy.parent, ignore_errors=True)
            self._copy_to(session, copy)
            with ExitStack() as writable:
                writable.enter_context(attached(session, copy, "recovery_mode no_wal_writes", float))
                self._upgrade(session)
                fold(session, self.inbox, self.inbox.state().last, with_records=with_records)
                if read_only:
                    session.db.execute("checkpoint warehouse")
                else:
                    stack.enter_context(writable.pop_all())
                    stack.callback(_skip_last_checkpoint, session)
            if read_only:
                stack.enter_context(attached(session, copy, "read_only", float))
            # DuckDB keeps the copy open. Deleting it now means that a killed process leaves none behind.
            with suppress(OSError):
                copy.unlink()
            yield copy.parent

    def is_attached_to(self, session: Session) -> bool:
        """Whether the session reads the file itself, and not a copy."""
        path = Path(
            session.select("select path from duckdb_databases() where database_name = 'warehouse'").item()
        )
        return path.exists() and path.samefile(self.file)

    def deliver(self, session: Session) -> str | None:
        """Fold the inbox into the file. If that is held, a courier will, and this returns by whom."""
        state = self.inbox.state()
        try:
            if state.last > state.folded and self._is_writable():
                with self._locked(session):
                    self._fold(session)
                    if _is_unsorted(session):
                        with session.transaction():
                            session.run("fold.sort_histories")
        except LockedError as error:
            self.dispatch_courier()
            return error.holder
        return None

    def dispatch_courier(self) -> None:
        """See to it that what waits reaches the file, even if this process ends."""
        state = self.inbox.state()
        if state.last > state.folded and self._is_writable():
            courier.dispatch(self.inbox)

    def run_courier(self) -> None:
        def deliver() -> bool:
            with Session() as session:
                return self.deliver(session) is None

        courier.run(self.inbox, deliver)

    def loading(self) -> FileLock:
        """Held by a load of files or an erasure, since each is judged by what the one before has left."""
        return self._lock(".load.lock")

    def wipe_deleted_rows(self) -> None:
        """Replace the file, in one rename, with one that holds only what is stored now. Empty the inbox."""
        with Session() as session, self._locked(session, LOCK_WAIT_SECONDS):
            self._fold(session)
            self.inbox.purge()
            rewrite(session, self.file)

    def base(self) -> str:
        """A value that changes with every write but a fold. While it stays, a copy can follow the inbox."""
        for _ in range(2):
            state, stamp = self.inbox.state(), database_file.stamp(self.file)
            if state.base and (state.stamp == stamp or (state.stamp is None and self._is_being_written())):
                return state.base
            # Otherwise a fold began or ended meanwhile.
            if self.inbox.state()[-2:] == state[-2:]:
                break
        return stamp

    def _attach_if_current(self, stack: ExitStack, session: Session, position: int) -> bool:
        with ExitStack() as own:
            own.enter_context(self._turn)
            own.enter_context(attached(session, self.file, "read_only", self._patience))
            if self._format(session) != (FORMAT_VERSION, stored_digest()) or position_of(session) < position:
                return False
            stack.enter_context(own.pop_all())
            return True

    def _fold_if_allowed(self, session: Session) -> None:
        if self._is_writable():
            with self._locked(session):
                self._fold(session)

    def _is_writable(self) -> bool:
        return os.access(self.file, os.W_OK) and os.access(self.folder, os.W_OK)

    @contextmanager
    def _locked(self, session: Session, seconds: float = 0) -> Iterator[None]:
        """Attach the file for writing. A second lock tells our other commands that this one will end."""
        options = "read_write" if self.file.exists() else f"storage_version {literal(STORAGE_VERSION)}"
        with (
            self._turn,
            ExitStack() as after_closing,
            attached(session, self.file, options, lambda: max(seconds, self._patience())),
        ):
            after_closing.enter_context(self._lock(".write.lock"))
            yield

    def _fold(self, session: Session) -> None:
        self._upgrade(session)
        state = self.inbox.state()
        if state.last <= min(state.folded, position_of(session)):
            return
        stamp = database_file.stamp(self.file)
        base = state.base if state.base and state.stamp == stamp else stamp
        self.inbox.note_stamps(base, None)
        folded = fold(session, self.inbox, state.last)
        session.db.execute("checkpoint warehouse")
        self.inbox.note_stamps(base, database_file.stamp(self.file))
        for position, fault in folded.faults.items():
            self.inbox.set_aside(position, fault)
        self.inbox.note_folded(state.last)

    def _upgrade(self, session: Session) -> None:
        """Define the relations as this release does, in one transaction."""
        stored = self._format(session)
        if stored and stored != (FORMAT_VERSION, stored_digest()):
            with session.transaction():
                if stored[0] == 1:
                    make_way(session)
                install_everything(session)
                rebuild(session)
                if stored[0] == 1:
                    session.run("load.note_fingerprint")

    def _copy_to(self, session: Session, target: Path) -> None:
        """A long copy must not block writers, so it takes the lock only if one has spoiled the first try."""
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        with self._turn:
            while flaw := database_file.copy(self.file, target):
                try:
                    with attached(session, self.file, "read_only", self._patience):
                        if flaw := database_file.copy(self.file, target):
                            raise RecsysError(f"Cannot copy {self.file}: {flaw}.")
                        return
                except LockedError:
                    if time.monotonic() > deadline:
                        raise

    def _patience(self) -> float:
        return LOCK_WAIT_SECONDS if self._is_being_written() else BRIEF_WAIT_SECONDS

    def _is_being_written(self) -> bool:
        try:
            with self._lock(".write.lock").acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # The folder is read-only.
            return False

    def _lock(self, name: str) -> FileLock:
        # A lock file is empty, and every OS user who shares the warehouse must be able to open it.
        return FileLock(self.folder / name, mode=0o666, thread_local=False)

    def require_file(self) -> None:
        if not self.file.exists():
            raise self._empty()

    def _empty(self) -> RecsysError:
        return EmptyWarehouseError(
            f"There are no events in {self.folder}. "
            "Run `recsys build-features SOURCE` first, or name another folder with --warehouse."
        )

    def _format(self, session: Session, *, required: bool = True) -> tuple[int, str] | None:
        """The format version, and the digest of the definitions."""
        try:
            version, digest = session.db.execute("from meta.format").fetchall()[0]
        except duckdb.CatalogException:
            if required:
                raise self._empty() from None
            return None
        if version > FORMAT_VERSION:
            raise RecsysError(
                f"{self.file} has format version {version}, and this release reads up to version "
                f"{FORMAT_VERSION}. Upgrade recsys."
            )
        return version, digest


def _skip_last_checkpoint(session: Session) -> None:
    with suppress(duckdb.Error):
        session.db.execute("pragma disable_checkpoint_on_shutdown")


def _is_unsorted(session: Session) -> bool:
    events, in_order = session.db.execute("select events, sorted_events from features.totals").fetchall()[0]
    return bool(events - in_order > max(MOST_UNSORTED, events // 5))
