"""Runs the files of `sql/` like a small build system, and passes Polars frames in and out."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, nullcontext
from functools import cache, lru_cache, partial
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO, cast

import duckdb
import polars as pl

from recsys.warehouse.engine.connection import Connection, records
from recsys.warehouse.engine.scripts import (
    QUERY_FOLDERS,
    SCRATCH_SCHEMAS,
    Script,
    has_one_reader,
    schema_of,
    scripts,
)

Names = set[str]

_holding = cache(Script.holding)
_text_script = lru_cache(256)(partial(Script, ""))


class Session(Connection):
    """Builds the scratch tables that a script reads before it runs the script.

    A file that is a query defines its table. A file that only declares columns stands for a table that Python
    supplies, which is empty until then. A table stays built until a table or a parameter that it was made
    from is replaced, so work that nothing asks for is never done.
    """

    def __init__(self, share: float = 1.0) -> None:
        super().__init__(share)
        for schema in SCRATCH_SCHEMAS:
            self.db.execute(f"attach ':memory:' as {schema}")
        self._scripts = dict(scripts())
        self._parameters: dict[str, Any] = {}
        self._made_from: dict[str, Names] = {}
        self._memos: dict[str, Any] = {}
        self._mounts: dict[str, Path | BinaryIO] = {}
        self._held_files = ExitStack()
        self._statements: dict[str, list[duckdb.Statement]] = {}
        self._building: dict[str, Lock] = {}
        self._declared: dict[str, pl.Schema] = {}

    def close(self) -> None:
        self._held_files.close()
        super().close()

    def set(self, group: object) -> None:
        """Give the scripts' `$name` parameters the values of an object's fields."""
        for name, value in vars(group).items():
            if name not in self._parameters or self._parameters[name] != value:
                self._parameters[name] = value
                self._forget(name)

    def run(self, script: str, /, **arguments: object) -> None:
        """Run a script, given by name or as text, for its effect. `arguments` are for this call alone."""
        prepared, _ = self._prepared(script)
        self._execute(prepared.code, arguments)
        for table in prepared.writes:
            if schema_of(table) in SCRATCH_SCHEMAS:
                self._mark_supplied(table)

    def execute(self, script: str, /, **arguments: object) -> duckdb.DuckDBPyConnection:
        """Run a script, to fetch the result of its last statement."""
        return self._execute(self._prepared(script)[0].code, arguments)

    def first(self, script: str, /, **arguments: object) -> dict[str, Any]:
        """A query's first row."""
        return records(self.execute(script, **arguments))[0]

    def count(self, script: str, /, **arguments: object) -> int:
        """Run a script, and return how many rows its last statement changed."""
        return int(self.execute(script, **arguments).fetchall()[0][0])

    def relation(self, script: str, /, **arguments: object) -> duckdb.DuckDBPyRelation:
        """A query, given by name or as text, to be read or streamed."""
        (statement,) = self._parsed(self._prepared(script)[0].code)
        return self.db.sql(statement, params=self._values(statement, arguments))

    def query(self, script: str, /, **arguments: object) -> pl.DataFrame:
        return pl.DataFrame(self.relation(script, **arguments))

    def arrays(self, script: str, /, **arguments: object) -> dict[str, Any]:
        """A query's columns as NumPy arrays, masked where they have nulls."""
        return self.execute(script, **arguments).fetchnumpy()

    def select(self, sql: str, *values: object) -> pl.DataFrame:
        """The rows of a one-line query with a `?` for each value."""
        return self.query(sql, **{str(place): value for place, value in enumerate(values, 1)})

    def read(self, table: str) -> pl.DataFrame:
        if self._is_only_a_file(table):
            return self.scan(table).collect()
        self.need(table)
        if schema_of(table) in ("batch", "moment"):  # These are small, and often read several times.
            return self.memo(f"rows of {table}", [table], lambda: self.select(f"from {table}"))
        return self.select(f"from {table}")

    def scan(self, table: str) -> pl.LazyFrame:
        """A table to be read in part or in pieces. A mounted one needs no copy in DuckDB for that."""
        if not self._is_only_a_file(table):
            return self.read(table).lazy()
        if not isinstance(file := self._mounts[table], Path):
            file.seek(0)
        return pl.scan_parquet(file, glob=False, hive_partitioning=False)

    def row(self, table: str) -> dict[str, Any]:
        """The row of a one-row table."""
        return self.read(table).row(0, named=True)

    def put(self, table: str, frame: pl.DataFrame) -> None:
        """Supply a table with those columns of a frame that its file declares."""
        if table not in self._declared:
            self._execute(self._script(table).code, {})
            self._declared[table] = pl.DataFrame(self.db.sql(f"from {table}")).schema
        rows = pl.DataFrame([frame[name].cast(kind) for name, kind in self._declared[table].items()])
        self.define(table, "from recsys_supplied", rows)
        if schema_of(table) == "batch":
            self.memo(f"rows of {table}", [table], lambda: rows)

    def outdate(self, *tables: str) -> None:
        """Take back what was supplied for these tables, or say that they changed in the warehouse."""
        for table in tables:
            self._forget(table)

    def define(self, table: str, query: str, frame: pl.DataFrame | None = None, kind: str = "table") -> None:
        """Supply a table or view whose columns depend on the input. `query` may read `recsys_supplied`."""
        self._script(table)
        self._execute(f"create or replace {kind} {table} as {self._prepared(query)[0].code}", {}, frame)
        self._mark_supplied(table)

    def unite(self, table: str, parts: Mapping[int, str]) -> None:
        """Let a declared table be the rows of some queries. Each has its number as `$part`."""
        selects = [
            f"select *, {number} as part from (\n{scripts()[name].code.replace('$part', str(number))}\n)"
            for number, name in parts.items()
        ]
        united = Script(table, "\nunion all by name\n".join(selects)) if parts else scripts()[table]
        if united != self._scripts[table]:
            self._scripts[table] = united
            self._forget(table)

    def need(self, table: str) -> None:
        """Build a scratch table, unless it is up to date."""
        if table in self._made_from or schema_of(table) not in SCRATCH_SCHEMAS:
            return
        with self._building.setdefault(table, Lock()):
            if table not in self._made_from:
                self._build(table)

    def prepare(self, script: str) -> None:
        """Build the tables that a script reads."""
        self._prepared(script)

    def memo[T](self, name: str, made_from: Iterable[str], compute: Callable[[], T]) -> T:
        """Keep a Python value for as long as the tables or parameters it is made from stay as they are."""
        if name not in self._made_from:
            self._memos[name] = compute()
            self._made_from[name] = set(made_from)
        return cast("T", self._memos[name])

    def mount(self, table: str, parquet: Path) -> None:
        """Let a Parquet file stand for a scratch table. It is read when first needed."""
        self._forget(table)
        self._mounts[table] = parquet

    def hold_mounts(self) -> None:
        """Open the mounted files now, so that they can be deleted."""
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
                self._forget(table)

    def reset(self, schema: str) -> None:
        """Empty a scratch schema, and free its memory."""
        self.clear(schema)
        self.db.execute(f"detach {schema}; attach ':memory:' as {schema}")

    def built(self, schema: str) -> list[str]:
        return sorted(table for table in self._made_from if schema_of(table) == schema)

    def _build(self, table: str) -> None:
        if table in self._mounts:
            self._execute(f"create or replace table {table} as from recsys_supplied", {}, self.read(table))
            self._made_from[table] = set()
        else:
            script, sources = self._prepared(table)
            # Even for one request, these tables have a row for every item.
            with self.all_threads() if schema_of(table) in ("run", "moment") else nullcontext():
                self._execute(f"create or replace table {table} as " * script.is_query + script.code, {})
            self._made_from[table] = sources

    def _is_only_a_file(self, table: str) -> bool:
        return table in self._mounts and table not in self._made_from

    def _script(self, name: str) -> Script:
        if name not in self._scripts:
            raise LookupError(f"There is no file sql/{name.replace('.', '/')}.sql.")
        return self._scripts[name]

    def _prepared(self, name_or_text: str) -> tuple[Script, Names]:
        """A script that is ready to run, and all that its result depends on.

        A query of a batch that only one file reads becomes part of that reader, which saves a statement.
        """
        is_text = " " in name_or_text
        script = _text_script(name_or_text) if is_text else self._script(name_or_text)
        sources = {*script.references, *script.parameters}
        for table in script.references:
            if schema_of(table) in QUERY_FOLDERS or (not is_text and self._can_be_inlined(table)):
                inner, inner_sources = self._prepared(table)
                script, sources = _holding(script, inner), sources | inner_sources
            else:
                self.need(table)
        return script, sources

    def _can_be_inlined(self, table: str) -> bool:
        is_unbuilt = schema_of(table) == "batch" and table not in self._made_from
        return is_unbuilt and has_one_reader(table) and self._script(table).is_query

    def _execute(
        self, sql: str, arguments: dict[str, object], frame: pl.DataFrame | None = None
    ) -> duckdb.DuckDBPyConnection:
        # DuckDB finds this variable by its name. A bare stream spares it the import of PyArrow.
        recsys_supplied = None if frame is None else frame.__arrow_c_stream__()  # noqa: F841
        for statement in self._parsed(sql):
            self.db.execute(statement, self._values(statement, arguments))
        return self.db

    def _mark_supplied(self, table: str) -> None:
        self._forget(table)
        self._made_from[table] = set()

    def _forget(self, name: str) -> None:
        """Mark a table, and everything made from it, as out of date."""
        self._made_from.pop(name, None)
        self._memos.pop(name, None)
        for dependent in [table for table, sources in self._made_from.copy().items() if name in sources]:
            self._forget(dependent)

    def _parsed(self, sql: str) -> list[duckdb.Statement]:
        if sql not in self._statements:
            self._statements[sql] = self.db.extract_statements(sql)
        return self._statements[sql]

    def _values(self, statement: duckdb.Statement, arguments: dict[str, object]) -> dict[str, object]:
        available = self._parameters | arguments
        return {name: available[name] for name in statement.named_parameters}
