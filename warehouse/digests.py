"""Ways to tell that a file has changed."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamps(paths: Iterable[Path]) -> list[tuple[int, int, int]]:
    """The identity, size and time of change of those files that exist."""
    found = []
    for path in paths:
        with suppress(FileNotFoundError):
            status = path.stat()
            found.append((status.st_ino, status.st_size, status.st_ctime_ns))
    return found
