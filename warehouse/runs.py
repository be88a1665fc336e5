"""Records a run: its rows wait in Parquet files, then land in one short transaction."""

import glob
import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from recsys.warehouse import Session
from recsys.warehouse.engine.connection import parquet_scan
from recsys.warehouse.erasure import has_erasures

STAGES = ("recall", "merged", "ranked", "reranked", "final")
STAGE_TABLES = tuple(f"stages.{name}" for name in ("requests", *STAGES))


class RunRecorder:
    def __init__(self, session: Session, folder: Path | None = None, *, keeps_features: bool = False) -> None:
        self._session, self.keeps_features = session, keeps_features
        self._folder = folder or Path(mkdtemp(dir=session.scratch))
        self._parts: defaultdict[str, list[Path]] = defaultdict(list)
        self._fingerprint = session.row("features.summary")["fingerprint"]

    def keep(self, tables: Iterable[str], **arguments: object) -> None:
        """Set aside the current batch's rows of these tables, as the files of `record/` give them."""
        for table in tables:
            self.add(table, self._session.query(f"record.{table.partition('.')[2]}", **arguments))

    def add(self, table: str, rows: pl.DataFrame) -> None:
        part = self._folder / f"{table}-{len(self._parts[table])}.parquet"
        rows.write_parquet(part, compression="lz4", statistics=False)
        self._parts[table].append(part)

    def adopt(self, folders: Iterable[Path]) -> None:
        """Add what other recorders have set aside in these folders."""
        for part in (part for folder in folders for part in sorted(folder.glob("*-*.parquet"))):
            self._parts[part.name.partition("-")[0]].append(part)

    def store(self, model: str, kind: str, protocol: Mapping[str, object]) -> int:
        """Write the run, inside `Warehouse.writing`, and return its id. Erased users are left out."""
        self._session.run(
            "load.new_run",
            model=model,
            kind=kind,
            protocol=json.dumps(protocol),
            fingerprint=self._fingerprint,
        )
        run_id: int = self._session.row("stages.last_run")["run_id"]
        erased = self._erased_users()
        for table, parts in self._parts.items():
            rows = f"select {run_id} as run_id, * from {parquet_scan(parts)}"
            columns = pl.scan_parquet(parts[0], glob=False, hive_partitioning=False).collect_schema()
            if erased and "request_id" in columns:
                # Rows that are inserted and then deleted would stay in the file's bytes.
                # An evaluation's tables have no user_id, as their request id is the user's.
                names = ["user_id", "meta.named_in(request_id)"] if "user_id" in columns else ["request_id"]
                rows += "".join(f" anti join (select unnest($erased) as id) on {name} = id" for name in names)
            self._session.run(f"insert into {table} by name {rows}", erased=erased)
        return run_id

    def _erased_users(self) -> list[str]:
        requests = self._parts.get("stages.requests")
        if not requests or not has_erasures(self._session):
            return []
        files = [glob.escape(str(file)) for file in requests]
        return self._session.query("load.erased_since", files=files)["user_id"].to_list()
