"""What the synthetic logs share: their sizes, and how their files are written."""

import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow.parquet as pq
from numpy.typing import NDArray

from recsys.warehouse import RecsysError
from recsys.warehouse.digests import sha256

Ints = NDArray[np.int64]

START = 1_577_836_800  # 2020-01-01 UTC
_CHUNK_EVENTS = 250_000
_RECORD = "synthetic.json"


def check_arguments(
    users: int, items: int, events: int, seed: int, layout: str, layouts: Sequence[str], most: int
) -> None:
    """Refuse a log that cannot be made, where a user has at most `most` events."""
    if layout not in layouts:
        raise RecsysError(f"There is no layout {layout!r} for this log. Choose one of {', '.join(layouts)}.")
    for name, value, least in (("users", users, 1), ("items", items, 2), ("seed", seed, 0)):
        if value < least:
            raise RecsysError(f"{name} is {value}, which is too small. Use {least} or more.")
    if not users <= events <= users * most:
        raise RecsysError(
            f"{events:,} events do not fit {users:,} users, who each have from 1 to {most:,} among {items:,} "
            f"items. Ask for {users:,} to {users * most:,} events, or change the other sizes."
        )


def activity(rng: np.random.Generator, users: int, events: int, most: int) -> Ints:
    """Share the events out with a heavy tail, from 1 to `most` for each user."""
    weights = rng.lognormal(0, 0.8, size=users)
    counts = np.ones(users, dtype=np.int64)
    while left := events - counts.sum():
        shares = weights * (counts < most)
        counts = np.minimum(counts + rng.multinomial(left, shares / shares.sum()), most)
    return counts


def chunks(counts: Ints) -> list[Ints]:
    """The users, in groups with few enough events to be made at once."""
    return np.split(np.arange(len(counts)), np.flatnonzero(np.diff(counts.cumsum() // _CHUNK_EVENTS)) + 1)


def publish(folder: Path, tables: Mapping[str, Iterable[pl.DataFrame]]) -> None:
    try:
        _publish(folder, tables)
    except OSError as error:
        raise RecsysError(f"Cannot write to {folder}: {error}. Choose a writable folder.") from error


def _publish(folder: Path, tables: Mapping[str, Iterable[pl.DataFrame]]) -> None:
    """Write the tables aside and then move them in, unless that would destroy someone else's file."""
    folder.mkdir(parents=True, exist_ok=True)
    digests = _recorded_digests(folder / _RECORD)
    for name in tables:
        if (folder / name).exists() and sha256(folder / name) != digests.get(name):
            raise _foreign(folder / name)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".generate-") as scratch:
        for name, frames in tables.items():
            _write(Path(scratch, name), iter(frames))
            digests[name] = sha256(Path(scratch, name))
        Path(scratch, _RECORD).write_text(json.dumps({"synthetic_files": digests}, indent=2) + "\n")
        for name in (*tables, _RECORD):
            Path(scratch, name).replace(folder / name)


def _recorded_digests(record: Path) -> dict[str, str]:
    try:
        return dict(json.loads(record.read_bytes())["synthetic_files"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError) as error:
        raise _foreign(record) from error


def _foreign(path: Path) -> RecsysError:
    return RecsysError(f"{path} was not generated, or has been edited since. Move it or use another folder.")


def _write(path: Path, frames: Iterator[pl.DataFrame]) -> None:
    if path.suffix == ".parquet":
        first = next(frames).to_arrow()
        with pq.ParquetWriter(path, first.schema) as writer:
            writer.write_table(first)
            for frame in frames:
                writer.write_table(frame.to_arrow())
        return
    with path.open("wb") as file:
        for index, frame in enumerate(frames):
            if path.suffix == ".csv":
                frame.write_csv(file, include_header=index == 0)
            else:
                lines = frame.select(pl.concat_str(pl.all(), separator="::"))
                lines.write_csv(file, include_header=False, quote_style="never")
