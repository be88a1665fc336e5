"""Temporary folders that a later command can tell from those of a process that was killed."""

import os
import shutil
import weakref
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir, mkdtemp

from filelock import FileLock, Timeout

SESSION, DRAFT, RAY, REWRITE = "recsys-", ".draft-", ".ray-", ".rewrite-"
_LOCK = ".recsys-lock"
# Made once the lock is held. Without it a folder is still being set up, or only has a name like ours.
_CLAIM = ".recsys-scratch"


class Scratch:
    """A private folder, locked while its process lives. It is in TMPDIR unless given a `parent`."""

    def __init__(self, prefix: str = SESSION, parent: Path | None = None) -> None:
        self.path = Path(mkdtemp(prefix=prefix, dir=parent))
        lock = FileLock(self.path / _LOCK, thread_local=False)
        self.close = weakref.finalize(self, _remove, self.path, lock)
        lock.acquire()
        (self.path / _CLAIM).touch()

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *_: object) -> None:
        self.close()


def sweep_temporary() -> None:
    sweep(Path(gettempdir()), SESSION)


def sweep(parent: Path, prefix: str, *, unclaimed: bool = False) -> list[Path]:
    """Delete this OS user's scratch folders whose process is gone. Returns those that are in use.

    `unclaimed` includes those of release 0.1.0, which locked none.
    """
    in_use = []
    for folder in parent.glob(f"{prefix}*"):
        # Another command may be sweeping too, or the folder may be read-only.
        with suppress(OSError):
            if folder.is_symlink() or (os.name == "posix" and folder.stat().st_uid != os.getuid()):
                continue
            if (folder / _CLAIM).exists() or (unclaimed and _contents(folder)):
                lock = FileLock(folder / _LOCK)
                try:
                    lock.acquire(blocking=False)
                except Timeout:
                    in_use.append(folder)
                else:
                    _remove(folder, lock)
    return in_use


def _contents(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if path.name not in (_LOCK, _CLAIM)]


def _remove(folder: Path, lock: FileLock) -> None:
    # The claim goes last, so that a kill here leaves a folder that is still swept.
    with suppress(OSError):
        for path in _contents(folder):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
    lock.release()
    shutil.rmtree(folder, ignore_errors=True)
