"""Records a run: its rows are set aside as Parquet files, and reach the warehouse through the inbox."""

import glob
import json
import shutil
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.engine.connection import parquet_scan
from recsys.warehouse.erasure import has_erasures
from recsys.warehouse.live.inbox import Inbox

STAGES = ("recall", "merged", "ranked", "reranked", "final")
STAGE_TABLES = tuple(f"stages.{name}" for name in ("requests", *STAGES))


class RunRecorder:
    def __init__(self, session: Session, folder: Path | None = None, *, keeps_features: bool = False) -> None:
        self._session, self.keeps_features = session, keeps_features
        self._folder = folder or Path(mkdtemp(dir=session.scratch))
        self._parts: list[Path] = []
        self._numbers = count()
        self._fingerprint = session.row("features.summary")["fingerprint"]
        self._created_at = ""

    def beside(self, session: Session) -> RunRecorder:
        """A recorder of the same run for another session, which may work in another thread."""
        other = copy(self)
        other._session = session
        return other

    def keep(self, tables: Iterable[str], **arguments: object) -> None:
        """Set aside the current batch's rows of these tables, as the files of `record/` give them."""
        for table in tables:
            self.add(table, self._session.query(f"record.{table.partition('.')[2]}", **arguments))

    def add(self, table: str, rows: pl.DataFrame) -> None:
        if "user_id" in rows:  # A list for nobody in particular has none.
            rows = rows.with_columns(pl.col("user_id").fill_null("anonymous"))
        self._parts.append(part := self._folder / f"{table}-{next(self._numbers)}.parquet")
        rows.write_parquet(part, compression="lz4", statistics=False)

    def adopt(self, folders: Iterable[Path]) -> None:
        """Add what other recorders have set aside in these folders."""
        self._parts += [part for folder in folders for part in sorted(folder.glob("*-*.parquet"))]

    def post(
        self,
        inbox: Inbox,
        model: str,
        kind: str,
        protocol: Mapping[str, object],
        *,
        probabilities: bool = False,
    ) -> None:
        """Hand the run over. `probabilities` says whether an evaluation's scores are such."""
        self._created_at = str(datetime.now(UTC).replace(tzinfo=None))
        run = {
            "model": model,
            "kind": kind,
            "protocol": json.dumps(protocol),
            "fingerprint": self._fingerprint,
            "created_at": self._created_at,
            "scores_are_probabilities": probabilities,
        }
        with inbox.draft() as folder:
            for number, part in enumerate(self._parts):
                shutil.move(part, folder / f"{part.name.partition('-')[0]}-{number:07}.parquet")
            inbox.add("run", json.dumps(run).encode(), files=folder)

    def run_id(self) -> int:
        """The id that the posted run has got, inside `Warehouse.reading`."""
        query = "select max(run_id) from stages.runs where created_at = ?::timestamp"
        if (run_id := self._session.select(query, self._created_at).item()) is None:
            raise RecsysError("The run could not be recorded. `recsys status` says why.")
        return int(run_id)


def store_run(session: Session, description: bytes, folder: Path) -> None:
    """Write a posted run under the next id, with its metrics if it has targets. Erased users are left out."""
    run, tables = json.loads(description), defaultdict(list)
    for part in sorted(folder.iterdir()):
        tables[part.name.partition("-")[0]].append(part)
    session.run("load.new_run", **run)
    run_id: int = session.row("stages.last_run")["run_id"]
    erased = _erased_users(session, tables.get("stages.requests", []))
    for table, parts in tables.items():
        rows = f"select {run_id} as run_id, * from {parquet_scan(parts)}"
        columns = pl.scan_parquet(parts[0], glob=False, hive_partitioning=False).collect_schema()
        if erased and "request_id" in columns:
            # Rows that are inserted and then deleted would stay in the file's bytes.
            # An evaluation's tables have no user_id, as their request id is the user's.
            names = ["user_id", "meta.named_in(request_id)"] if "user_id" in columns else ["request_id"]
            rows += "".join(f" anti join (select unnest($erased) as id) on {name} = id" for name in names)
        session.run(f"insert into {table} by name {rows}", erased=erased)
    if "eval.targets" in tables:
        session.run("load.metrics", run_id=run_id, **run)


def _erased_users(session: Session, requests: list[Path]) -> list[str]:
    if not requests or not has_erasures(session):
        return []
    files = [glob.escape(str(file)) for file in requests]
    return session.query("load.erased_since", files=files)["user_id"].to_list()
