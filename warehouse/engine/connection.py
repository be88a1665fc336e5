"""An in-memory DuckDB database that keeps within the process's limits, and has a private folder."""

import glob
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Self

import duckdb

from recsys.warehouse.engine import limits
from recsys.warehouse.engine.scratch import Scratch
from recsys.warehouse.errors import RecsysError

# DuckDB's part of the memory limit. The rest is for Python's libraries, and what DuckDB does not count.
MEMORY_SHARE = 0.5
LEAST_BYTES = 5e8
# These optimisers keep a query from reading whole tables. On few rows, the others cost more than they save.
ESSENTIAL_OPTIMISERS = [
    "build_side_probe_side",
    "cte_inlining",
    "expression_rewriter",
    "filter_pushdown",
    "join_filter_pushdown",
    "row_group_pruner",
    "top_n",
    "unused_columns",
]


def literal(text: str | Path) -> str:
    """Text as a SQL literal, for the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def parquet_scan(files: Iterable[Path]) -> str:
    """SQL that reads just these files: a `*` in a path is no pattern, and a `k=v` no column."""
    paths = ", ".join(literal(glob.escape(str(file))) for file in files)
    return f"read_parquet([{paths}], hive_partitioning = false)"


class Connection:
    def __init__(self, share: float = 1.0) -> None:
        """`share` is its part of the process's threads and memory, when several work at once."""
        self._scratch, self._share, self._plans_lightly = Scratch(), share, False
        self.scratch = self._scratch.path
        self.threads = max(int(share * limits.threads()), 1)
        config = {"temp_directory": str(self.scratch / "spill"), "threads": str(self.threads)}
        self.db = duckdb.connect(config={**config, "autoinstall_known_extensions": False})
        self.leave_memory(0, "")
        self.db.execute("set enable_progress_bar = false; set timezone = 'UTC'")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()
        self._scratch.close()

    def leave_memory(self, needed: float, purpose: str) -> None:
        """Under a memory limit, keep DuckDB out of the bytes that other libraries need for this purpose."""
        if limit := limits.memory():
            own = min(MEMORY_SHARE * limit, limit - needed)
            if own < LEAST_BYTES:
                gigabytes = math.ceil((needed + LEAST_BYTES) / 1e8) / 10
                raise RecsysError(f"{purpose} needs about {gigabytes} GB. Raise --memory-limit.")
            self.db.execute(f"set memory_limit = '{int(self._share * own)}B'")

    def plan_lightly(self, lightly: bool) -> None:
        """Say whether the statements that follow work on so few rows that planning is most of their cost."""
        if lightly != self._plans_lightly:
            spared = self.db.execute(
                "select string_agg(name) from duckdb_optimizers() where name not in ?", [ESSENTIAL_OPTIMISERS]
            ).fetchall()[0][0]
            self.db.execute(f"set disabled_optimizers = {literal(spared if lightly else '')}")
            self.db.execute(f"set threads = {1 if lightly else self.threads}")
            self._plans_lightly = lightly
