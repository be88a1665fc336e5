"""Ways to tell that a file has changed."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamps(paths: Iterable[Path]) -> list[tuple[int, ...]]:
    """The identity, size and times of change of those files that exist.

    On Windows `st_ctime` is the time of creation. Elsewhere it also tells of a copy that kept its `st_mtime`.
    """
    found: list[tuple[int, ...]] = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.append((status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return found
