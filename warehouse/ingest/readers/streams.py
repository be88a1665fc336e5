"""Opens text files, whatever their compression and encoding."""

import glob
import io
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from recsys.warehouse import RecsysError, Session, literal

_CODECS = {".gz": "gzip", ".zst": "zstd", ".bz2": "bz2", ".lz4": "lz4"}
COMPRESSIONS = tuple(_CODECS)
BLOCK_CHARACTERS = 1 << 22


def file_literal(path: Path) -> str:
    """One file's path, which DuckDB would otherwise take for a pattern."""
    return literal(glob.escape(str(path.absolute())))


def open_text(path: Path, encoding: str) -> io.TextIOWrapper:
    """The text with its own line ends. Unlike DuckDB, it raises if a compressed file is cut or damaged."""
    import pyarrow as pa

    try:
        codec = "utf-8-sig" if encoding == "utf-8" else encoding
        return io.TextIOWrapper(
            pa.input_stream(str(path), _CODECS.get(path.suffix.lower())), codec, newline=""
        )
    except LookupError as error:
        raise RecsysError(f"There is no encoding {encoding!r}. Try --encoding cp1252 or utf-16.") from error


def blocks(text: TextIO) -> Iterator[str]:
    """The rest of a text, in large pieces of whole lines."""
    while block := text.read(BLOCK_CHARACTERS):
        yield block + text.readline()


def duckdb_decodes(path: Path, encoding: str) -> bool:
    return encoding == "utf-8" and (path.suffix in (".gz", ".zst") or path.suffix.lower() not in COMPRESSIONS)


def copy_path(session: Session) -> Path:
    """Where the file that is being read goes, if DuckDB cannot read it as it is."""
    return session.scratch / "decoded.txt"


def readable_copy(session: Session, path: Path, encoding: str) -> Path:
    """The file as plain UTF-8."""
    if encoding == "utf-8" and path.suffix.lower() not in COMPRESSIONS:
        return path
    copy = copy_path(session)
    with open_text(path, encoding) as text, copy.open("w", encoding="utf-8", newline="") as target:
        shutil.copyfileobj(text, target)
    return copy
