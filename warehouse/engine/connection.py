"""An in-memory DuckDB database that keeps within the process's limits, and has a private folder."""

import glob
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from threading import local
from typing import Any, Self

import duckdb

from recsys.warehouse.engine import limits
from recsys.warehouse.engine.scratch import Scratch
from recsys.warehouse.errors import RecsysError

# DuckDB's part of the memory limit. The rest is for Python's libraries, and what DuckDB does not count.
MEMORY_SHARE = 0.5
LEAST_BYTES = 5e8
# These optimisers keep a query from reading whole tables. On few rows, the others cost more than they save.
SCAN_OPTIMISERS = (
    "cte_inlining",
    "expression_rewriter",
    "filter_pushdown",
    "join_filter_pushdown",
    "row_group_pruner",
    "top_n",
    "unused_columns",
)
ESSENTIAL_OPTIMISERS = (*SCAN_OPTIMISERS, "build_side_probe_side")
MOST_HELPERS = 3
_CONNECTION_SETTINGS = "set enable_progress_bar = false; set timezone = 'UTC'"


def literal(text: str | Path) -> str:
    """Text as a SQL literal, for the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def parquet_scan(files: Iterable[Path]) -> str:
    """SQL that reads just these files: a `*` in a path is no pattern, and a `k=v` no column."""
    paths = ", ".join(literal(glob.escape(str(file))) for file in files)
    return f"read_parquet([{paths}], hive_partitioning = false)"


def records(result: duckdb.DuckDBPyConnection) -> list[dict[str, Any]]:
    """A few rows as plain values, which is quicker than a frame."""
    names = [name for name, *_ in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


class Connection:
    def __init__(self, share: float = 1.0) -> None:
        """`share` is its part of the process's threads and memory, when several work at once."""
        self._scratch, self._share, self._plans_lightly = Scratch(), share, False
        self.scratch = self._scratch.path
        self.threads = max(int(share * limits.threads()), 1)
        config = {"temp_directory": str(self.scratch / "spill"), "threads": str(self.threads)}
        self._db = duckdb.connect(config={**config, "autoinstall_known_extensions": False})
        self._helpers = local()
        self.leave_memory(0, "")
        self.db.execute(_CONNECTION_SETTINGS)

    @property
    def db(self) -> duckdb.DuckDBPyConnection:
        """A thread that helps in `together` has a connection of its own."""
        return getattr(self._helpers, "db", self._db)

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
            self.use_optimisers(ESSENTIAL_OPTIMISERS if lightly else None)
            self.db.execute(f"set threads = {1 if lightly else self.threads}")
            self._plans_lightly = lightly

    def together[F, T](self, first: Callable[[], F], others: Sequence[Callable[[], T]]) -> tuple[F, list[T]]:
        """The results of jobs that run side by side, since DuckDB keeps a small statement on one core.

        `first` runs in this thread. The `others` may build tables but replace none, and see no temporary
        table or transaction.
        """
        # On many rows, further threads gain little and keep hundreds of megabytes.
        if self.threads == 1 or not self._plans_lightly or not others:
            return first(), [job() for job in others]

        def help_with(job: Callable[[], T]) -> T:
            with self._db.cursor() as self._helpers.db:
                self.db.execute(f"{_CONNECTION_SETTINGS}; use warehouse")
                return job()

        pool = ThreadPoolExecutor(min(self.threads - 1, MOST_HELPERS))
        try:
            helped = {job: pool.submit(help_with, job) for job in reversed(others)}
            # This thread then takes what no helper has begun.
            return first(), [job() if helped[job].cancel() else helped[job].result() for job in others]
        finally:
            pool.shutdown(cancel_futures=True)

    @contextmanager
    def all_threads(self) -> Iterator[None]:
        """For a large statement among light ones, which have one thread."""
        if not self._plans_lightly:
            yield
            return
        self.db.execute(f"set threads = {self.threads}")
        try:
            yield
        finally:
            with suppress(duckdb.Error):
                self.db.execute("set threads = 1")

    @contextmanager
    def joining_as_written(self, wanted: bool = True) -> Iterator[None]:
        """Hash the right side of each join. DuckDB cannot tell how few rows the end of a long table has."""
        self.use_optimisers(SCAN_OPTIMISERS if wanted else None)
        try:
            yield
        finally:
            # A failed transaction refuses every statement, so `transaction` does this again.
            with suppress(duckdb.Error):
                self._restore_optimisers()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes land, or none. They can go to one database, and to temporary tables."""
        self.db.begin()
        try:
            yield
        except BaseException:
            self.db.rollback()
            self._restore_optimisers()
            raise
        self.db.commit()

    def drop_temporary_tables(self) -> None:
        """They would hide a user's own tables of the same names."""
        for (name,) in self.db.execute("select table_name from duckdb_tables() where temporary").fetchall():
            self.db.execute(f"drop table temp.main.{name}")

    def _restore_optimisers(self) -> None:
        self.use_optimisers(ESSENTIAL_OPTIMISERS if self._plans_lightly else None)

    def use_optimisers(self, chosen: tuple[str, ...] | None) -> None:
        """None stands for all."""
        self.db.execute(f"set disabled_optimizers = {literal('' if chosen is None else _all_but(chosen))}")


@cache
def _all_but(optimisers: tuple[str, ...]) -> str:
    with duckdb.connect(config={"threads": 1}) as db:
        query = "select string_agg(name) from duckdb_optimizers() where not list_contains(?::text[], name)"
        return str(db.execute(query, [list(optimisers)]).fetchall()[0][0])
