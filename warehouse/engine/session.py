"""A DuckDB connection that builds scratch tables on demand and passes Polars frames in and out."""

import glob
import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, Self, TypeVar, cast

import duckdb
import polars as pl

from recsys.warehouse.engine import limits
from recsys.warehouse.engine.scratch import Scratch
from recsys.warehouse.engine.scripts import SCRATCH_SCHEMAS, schema_of, scripts
from recsys.warehouse.errors import RecsysError

T = TypeVar("T")
# DuckDB's part of the memory limit. The rest is for Python's libraries, and what DuckDB does not count.
MEMORY_SHARE = 0.5
LEAST_BYTES = 5e8
# The optimisers that keep a query from reading whole tables. On few rows, the others do not pay.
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


class Session:
    """Runs scripts like a small build system.

    A script first builds the scratch tables that it reads. A table stays built until a table or a
    parameter that it was made from is replaced, so work that nothing asks for is never done.
    """

    def __init__(self, share: float = 1.0) -> None:
        """`share` is its part of the process's threads and memory, when several work at once."""
        self._scratch = Scratch()
        self.scratch = self._scratch.path
        self.threads = max(int(share * limits.threads()), 1)
        self.db = duckdb.connect(
            config={
                "temp_directory": str(self.scratch / "spill"),
                "threads": self.threads,
                "autoinstall_known_extensions": False,
            }
        )
        self._share = share
        self.leave_memory(0, "")
        self.db.execute("set enable_progress_bar = false; set timezone = 'UTC'")
        for schema in SCRATCH_SCHEMAS:
            self.db.execute(f"attach ':memory:' as {schema}")
        self._plans_lightly = False
        self._parameters: dict[str, Any] = {}
        self._made_from: dict[str, frozenset[str]] = {}
        self._memos: dict[str, Any] = {}
        self._mounts: dict[str, Path | BinaryIO] = {}
        self._held_files = ExitStack()
        self._statements: dict[str, list[duckdb.Statement]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()
        self._held_files.close()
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

    def set(self, **parameters: object) -> None:
        """Give values to the scripts' `$name` parameters."""
        for name, value in parameters.items():
            if name not in self._parameters or self._parameters[name] != value:
                self._parameters[name] = value
                self.forget(name)

    def parameter(self, name: str) -> Any:
        return self._parameters[name]

    def run(self, name: str, **arguments: object) -> None:
        """Run a script for its effect. `arguments` are parameters for this call alone."""
        for statement in self._prepared(name):
            self.db.execute(statement, self._values(statement, arguments))

    def relation(self, name: str, **arguments: object) -> duckdb.DuckDBPyRelation:
        """A script of one statement, to be read or streamed."""
        (statement,) = self._prepared(name)
        return self.db.sql(statement, params=self._values(statement, arguments))

    def query(self, name: str, **arguments: object) -> pl.DataFrame:
        return pl.DataFrame(self.relation(name, **arguments))

    def arrays(self, name: str, **arguments: object) -> dict[str, Any]:
        """A query's columns as NumPy arrays, masked where they have nulls."""
        (statement,) = self._prepared(name)
        return self.db.execute(statement, self._values(statement, arguments)).fetchnumpy()

    def select(self, sql: str, *values: object) -> pl.DataFrame:
        """The rows of a one-line read of a table, view or macro."""
        return pl.DataFrame(self.db.sql(self._parsed(sql)[0], params=values))

    def read(self, table: str) -> pl.DataFrame:
        if table in self._mounts and table not in self._made_from:  # Vectors need no copy in DuckDB.
            return self._mounted_rows(table)
        self.need(table)
        if schema_of(table) == "work":  # Small, and often read several times in one batch.
            return self.memo(f"rows of {table}", [table], lambda: self.select(f"from {table}"))
        return self.select(f"from {table}")

    def row(self, table: str) -> dict[str, Any]:
        """The row of a one-row table."""
        return self.read(table).row(0, named=True)

    def put(self, table: str, frame: pl.DataFrame) -> None:
        """Supply a scratch table."""
        self._supply(table, "from recsys_supplied", frame, {})

    def combine(
        self, table: str, name: str, parts: Sequence[str | pl.DataFrame], **arguments: object
    ) -> None:
        """Supply a scratch table with the rows of a query that reads `parts`.

        That relation has the rows of these queries and like-shaped frames, each with its index as `part`.
        It takes one statement, and a small batch spends most of its time on planning statements.
        """
        queries = {index: part for index, part in enumerate(parts) if isinstance(part, str)}
        frames = [
            part.with_columns(part=index) for index, part in enumerate(parts) if not isinstance(part, str)
        ]
        for script in (*queries.values(), name):
            self._build_sources(script)
        selects = [
            f"select *, {index} as part from {scripts()[part].subquery}" for index, part in queries.items()
        ]
        union = " union all by name ".join(selects + ["from recsys_supplied"] * bool(frames))
        frame = pl.concat(frames or [pl.DataFrame()], how="vertical_relaxed")
        self._supply(table, f"with parts as ({union}) from {scripts()[name].subquery}", frame, arguments)

    def need(self, table: str) -> None:
        """Build a scratch table, unless it is up to date."""
        if table in self._made_from or schema_of(table) not in SCRATCH_SCHEMAS:
            return
        if table in self._mounts:
            if isinstance(file := self._mounts[table], Path):
                self.db.execute(f"create or replace table {table} as from {parquet_scan([file])}")
            else:
                recsys_supplied = self._mounted_rows(table).__arrow_c_stream__()  # noqa: F841
                self.db.execute(f"create or replace table {table} as from recsys_supplied")
            self._made_from[table] = frozenset()
        elif table in scripts():
            self.run(table)
            self._made_from[table] = scripts()[table].references | scripts()[table].parameters

    def memo(self, name: str, made_from: Iterable[str], compute: Callable[[], T]) -> T:
        """Keep a Python value for as long as the tables it is made from stay as they are."""
        if name not in self._made_from:
            self._memos[name] = compute()
            self._made_from[name] = frozenset(made_from)
        return cast("T", self._memos[name])

    def mount(self, table: str, parquet: Path) -> None:
        """Let a Parquet file stand for a scratch table. It is read when first needed."""
        self.forget(table)
        self._mounts[table] = parquet

    def hold_mounts(self) -> None:
        """Open the newly mounted files now, so that they can be deleted. Those held earlier are let go."""
        self._held_files.close()
        for table, file in self._mounts.items():
            if isinstance(file, Path):
                self._mounts[table] = self._held_files.enter_context(file.open("rb"))

    def is_mounted(self, table: str) -> bool:
        return table in self._mounts

    def clear(self, schema: str) -> None:
        """Forget a schema's tables, mounted or built."""
        for table in [*self._mounts, *self._made_from]:
            if schema_of(table) == schema:
                self._mounts.pop(table, None)
                self.forget(table)

    def built(self, schema: str) -> list[str]:
        return sorted(table for table in self._made_from if schema_of(table) == schema)

    def forget(self, name: str) -> None:
        """Mark a table, and everything made from it, as out of date."""
        self._made_from.pop(name, None)
        self._memos.pop(name, None)
        for dependent in [table for table, sources in self._made_from.items() if name in sources]:
            self.forget(dependent)

    def _mounted_rows(self, table: str) -> pl.DataFrame:
        if not isinstance(file := self._mounts[table], Path):
            file.seek(0)
        return pl.read_parquet(file, glob=False, hive_partitioning=False)

    def _supply(self, table: str, query: str, frame: pl.DataFrame, arguments: dict[str, object]) -> None:
        (statement,) = self._parsed(f"create or replace table {table} as {query}")
        # DuckDB finds this variable by its name. A bare stream spares it the import of PyArrow.
        recsys_supplied = frame.__arrow_c_stream__()  # noqa: F841
        self.db.execute(statement, self._values(statement, arguments))
        self.forget(table)
        self._made_from[table] = frozenset()

    def _prepared(self, name: str) -> list[duckdb.Statement]:
        self._build_sources(name)
        return self._parsed(scripts()[name].text)

    def _build_sources(self, name: str) -> None:
        for table in sorted(scripts()[name].references):
            self.need(table)

    def _parsed(self, sql: str) -> list[duckdb.Statement]:
        if sql not in self._statements:
            self._statements[sql] = self.db.extract_statements(sql)
        return self._statements[sql]

    def _values(self, statement: duckdb.Statement, arguments: dict[str, object]) -> dict[str, object]:
        available = self._parameters | arguments
        return {name: available[name] for name in statement.named_parameters}
