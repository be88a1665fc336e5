"""Checks where a result may be written, and puts it there whole."""

import lzma
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from recsys.warehouse import RecsysError, Warehouse

_CODECS = {".gz": "gzip", ".gzip": "gzip", ".bz2": "bz2", ".zst": "zstd", ".zstd": "zstd", ".lz4": "lz4"}
_XZ = ".xz"
_OPEN_STREAM = re.compile(r"/dev/(stdout|stderr|fd/\d+)|/proc/\w+/fd/\d+")


def ending(file: Path) -> str:
    """The ending that says what a file holds: `.csv` for `lists.CSV.gz`."""
    is_compressed = file.suffix.lower() in (*_CODECS, _XZ)
    return Path(file.stem if is_compressed else file).suffix.lower()


def is_stream(file: Path) -> bool:
    """Whether this is a device, a pipe or a redirected /dev/stdout, which cannot be replaced."""
    is_special = file.exists() and not file.is_file() and not file.is_dir()
    return is_special or bool(_OPEN_STREAM.fullmatch(str(file)))


def check_destination(file: Path, warehouse: Warehouse | None = None) -> None:
    """Refuse a file that cannot be written, or that belongs to this or another warehouse."""
    refuse_warehouse_files(file, warehouse)
    if is_stream(file):
        return
    file = _real(file)
    if file.is_dir() or not file.parent.is_dir():
        raise RecsysError(f"Cannot write {file}: name a file in a folder that exists.")
    if not os.access(file.parent, os.W_OK | os.X_OK):
        raise RecsysError(f"Cannot write {file}: its folder is not writable. Name a file in another.")


def refuse_warehouse_files(path: Path, warehouse: Warehouse | None) -> None:
    """Refuse a path that leads to a warehouse's database, to its log, or into its inbox or models."""
    real = _real(path)
    nearby = (Warehouse(folder) for folder in {*real.parents, *path.absolute().parents})
    for owner in [*filter(None, [warehouse]), *(other for other in nearby if other.file.exists())]:
        database = _real(owner.file)
        # The log may not exist yet, and some file systems ignore case.
        names = tuple(str(_real(file.parent) / file.name).casefold() for file in (owner.file, database))
        is_database = str(real).casefold() in (*names, *(f"{name}.wal" for name in names))
        parts = database, owner.inbox.folder, owner.models, *owner.models.rglob("*")
        own = [file for file in parts if file.exists()]
        places = [place for place in (real, *real.parents) if place.exists()]
        if is_database or any(place.samefile(file) for place in places for file in own):
            raise RecsysError(
                f"Cannot write {path}: it is part of the warehouse in {owner.folder}. Name another place."
            )


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path to write to, which replaces `file` only once the block has finished, with its permissions."""
    check_destination(file)
    if is_stream(file):
        yield file
        return
    file = _real(file)
    partial = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(0o600 if file.exists() else 0o666, exist_ok=False)
        yield partial
        if file.exists():
            # Windows has no groups, and elsewhere only a member may give a file to one.
            with suppress(AttributeError, PermissionError):
                os.chown(partial, -1, file.stat().st_gid)
            shutil.copymode(file, partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def writing(file: Path) -> Iterator[IO[bytes]]:
    """A stream that replaces `file` once the block has finished, compressed as its ending says."""
    import pyarrow as pa

    suffix = file.suffix.lower()
    # Appending keeps what a redirected /dev/stdout already holds.
    with replacing(file) as partial, partial.open("ab") as stream:
        if suffix in _CODECS:
            with pa.CompressedOutputStream(stream, _CODECS[suffix]) as compressed:
                yield compressed
        elif suffix == _XZ:
            with lzma.open(stream, "wb") as compressed:
                yield compressed
        else:
            yield stream


def _real(path: Path) -> Path:
    # Unlike `resolve`, this does not raise on a loop of links.
    return Path(os.path.realpath(path.expanduser()))
