"""The warehouse folder: opening its DuckDB file, waiting for its lock, and its format version."""

import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import RLock

import duckdb

from recsys.warehouse import Session, literal
from recsys.warehouse.digests import stamps
from recsys.warehouse.engine.scripts import STORED_SCHEMAS, in_dependency_order, stored_digest
from recsys.warehouse.errors import EmptyWarehouseError, LockedError, RecsysError
from recsys.warehouse.rewriting import rewrite

FORMAT_VERSION = 2
LOCK_WAIT_SECONDS = 10.0
# The oldest storage format that holds everything here, so that older DuckDB clients can open the file.
STORAGE_VERSION = "v1.4.0"
# File locks belong to the process, so its own threads take turns at a warehouse instead.
_TURNS: dict[Path, RLock] = {}
_DETACH = "use memory; detach database if exists warehouse"
# How DuckDB says that a file is held, and by whom. The second wording is that of Windows.
_HELD = re.compile(r"(?:Conflicting lock|File is already open)(?:(?: is held)? in\s+(.*?\(PID \d+\)))?")


class Warehouse:
    """A folder with `warehouse.duckdb` and `models/`. Locks are held only inside its `with` blocks."""

    def __init__(self, folder: Path, *, is_private: bool = False) -> None:
        self._turn = nullcontext() if is_private else _TURNS.setdefault(folder.resolve(), RLock())
        self.folder = folder
        self.file = folder / "warehouse.duckdb"
        self.models = folder / "models"

    @contextmanager
    def reading(self, session: Session) -> Iterator[None]:
        """Attach the warehouse read-only, first bringing its definitions up to this release."""
        self._require_file()
        with self._turn, self._attached(session, "read_only"):
            if self._stored_digest(session, required=True) == stored_digest():
                yield
                return
        with self.writing(session):
            pass
        with self.reading(session):
            yield

    @contextmanager
    def writing(self, session: Session, *, create: bool = False) -> Iterator[None]:
        """Attach the warehouse in one transaction: all of the block's writes land, or none."""
        if create:
            self.folder.mkdir(parents=True, exist_ok=True)
        else:
            self._require_file()
        options = "read_write" if self.file.exists() else f"storage_version {literal(STORAGE_VERSION)}"
        with self._turn, self._attached(session, options):
            digest = self._stored_digest(session, required=not create)
            session.db.begin()
            try:
                if digest != stored_digest():
                    _install_everything(session)
                yield
            except BaseException:
                session.db.rollback()
                raise
            session.db.commit()

    @contextmanager
    def snapshot(self, session: Session, *others: Session, writable: bool = False) -> Iterator[None]:
        """Attach a private copy, so that long work blocks no other process and writes nothing here.

        What `session` writes to a `writable` copy is gone after the block.
        """
        self._require_file()
        copy = Warehouse(Path(mkdtemp(dir=session.scratch)), is_private=True)
        with self._turn:
            with self._attached(session, "read_only"):
                self._stored_digest(session, required=True)
                settled = self.stamp()
            # Copying a large file takes longer than a writer waits for the lock. So it is copied without the
            # lock, and again with it only if a writer changed it meanwhile.
            try:
                self._copy_to(copy)
            except PermissionError:  # Windows lets nobody read a file that a writer has open.
                settled = []
            if self.stamp() != settled:
                with self._attached(session, "read_only"):
                    self._copy_to(copy)
        with ExitStack() as stack:
            stack.callback(shutil.rmtree, copy.folder, ignore_errors=True)
            if writable:
                stack.enter_context(copy.writing(session))
            else:
                for reader in (session, *others):
                    stack.enter_context(copy.reading(reader))
                # DuckDB keeps the copy open. Deleting it now means that a killed process leaves none behind.
                shutil.rmtree(copy.folder, ignore_errors=True)
            yield

    def wipe_deleted_rows(self) -> None:
        """Replace the file, in one rename, with one that holds only what is stored now."""
        with Session() as session, self._turn, self._attached(session, "read_write"):
            rewrite(session, self.file)

    def stamp(self) -> list[tuple[int, ...]]:
        """A value that changes with every write."""
        return stamps([self.file, self._log])

    @property
    def _log(self) -> Path:
        return self.file.with_name(f"{self.file.name}.wal")

    def _copy_to(self, other: "Warehouse") -> None:
        other._log.unlink(missing_ok=True)
        # The log goes first: closing any handle on the main file gives up this process's lock on it.
        with suppress(FileNotFoundError):
            shutil.copyfile(self._log, other._log)
        shutil.copyfile(self.file, other.file)

    def _require_file(self) -> None:
        if not self.file.exists():
            raise self._empty()

    def _empty(self) -> RecsysError:
        return EmptyWarehouseError(
            f"There are no events in {self.folder}. "
            "Run `recsys build-features SOURCE` first, or name another folder with --warehouse."
        )

    def _stored_digest(self, session: Session, *, required: bool) -> str | None:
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
        return str(digest)

    @contextmanager
    def _attached(self, session: Session, options: str) -> Iterator[None]:
        file, deadline = self.file, time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            identity = self._identity()
            try:
                session.db.execute(f"attach {literal(file)} as warehouse ({options}); use warehouse")
            except duckdb.Error as error:
                if not (held := _HELD.search(str(error))):
                    raise RecsysError(f"Cannot open {file}: {error}") from error
                if time.monotonic() > deadline:
                    holder = held[1] or "another process"
                    raise LockedError(f"{file} is in use by {holder}. Close that, then try again.") from error
                time.sleep(0.1)
                continue
            # DuckDB opens a file and then locks it. An erasure may have replaced it in between.
            if identity in (None, self._identity()):
                break
            session.db.execute(_DETACH)
        try:
            yield
        finally:
            # After a fatal error, such as a full disk, DuckDB refuses every statement.
            with suppress(duckdb.FatalException):
                session.db.execute(_DETACH)

    def _identity(self) -> int | None:
        return self.file.stat().st_ino if self.file.exists() else None


def install(session: Session, schemas: Iterable[str]) -> None:
    """Create or refresh the relations of some stored schemas, each with its file's opening comment."""
    for script in in_dependency_order(schemas):
        session.run(script.name)
        session.db.execute(f"comment on {script.object_type} {script.name} is {literal(script.description)}")


def _install_everything(session: Session) -> None:
    for schema in STORED_SCHEMAS:
        session.db.execute(f"create schema if not exists {schema}")
    install(session, STORED_SCHEMAS)
    session.db.execute("delete from meta.format")
    session.db.execute("insert into meta.format values (?, ?)", [FORMAT_VERSION, stored_digest()])
