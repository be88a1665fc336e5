"""A DuckDB connection that builds scratch tables on demand and passes Polars frames in and out."""

from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self, TypeVar, cast

import duckdb
import polars as pl

from recsys.warehouse.scripts import SCRATCH_SCHEMAS, schema_of, scripts

T = TypeVar("T")


def literal(text: str | Path) -> str:
    """Text as a SQL literal, for the few statements that take no parameters."""
    return "'" + str(text).replace("'", "''") + "'"


class Session:
    """Runs scripts like a small build system.

    A script first builds the scratch tables that it reads. A table stays built until a table or a
    parameter that it was made from is replaced, so work that nothing asks for is never done.
    """

    def __init__(self) -> None:
        self._scratch = TemporaryDirectory(prefix="recsys-")
        self.scratch = Path(self._scratch.name)
        self.db = duckdb.connect(config={"temp_directory": str(self.scratch / "spill")})
        self.db.execute("set enable_progress_bar = false; set timezone = 'UTC'")
        for schema in SCRATCH_SCHEMAS:
            self.db.execute(f"attach ':memory:' as {schema}")
        self._parameters: dict[str, Any] = {}
        self._made_from: dict[str, frozenset[str]] = {}
        self._memos: dict[str, Any] = {}
        self._mounts: dict[str, Path] = {}
        self._statements: dict[str, list[duckdb.Statement]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()
        self._scratch.cleanup()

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

    def append(self, table: str, name: str, **arguments: object) -> None:
        """Add the rows of a query to a scratch table, before anything is made from that table."""
        self.need(table)
        self.relation(name, **arguments).insert_into(table)

    def query(self, name: str, **arguments: object) -> pl.DataFrame:
        return pl.DataFrame(self.relation(name, **arguments))

    def select(self, sql: str, *values: object) -> pl.DataFrame:
        """The rows of a one-line read of a table, view or macro."""
        return pl.DataFrame(self.db.sql(sql, params=values))

    def read(self, table: str) -> pl.DataFrame:
        self.need(table)
        return self.select("from query_table(?)", table)

    def row(self, table: str) -> dict[str, Any]:
        """The row of a one-row table."""
        return self.read(table).row(0, named=True)

    def put(self, table: str, frame: pl.DataFrame) -> None:
        """Supply a scratch table."""
        self.db.register("supplied", frame)
        self.db.execute(f"create or replace table {table} as from supplied")
        self.db.unregister("supplied")
        self.forget(table)
        self._made_from[table] = frozenset()

    def need(self, table: str) -> None:
        """Build a scratch table, unless it is up to date."""
        if table in self._made_from or schema_of(table) not in SCRATCH_SCHEMAS:
            return
        if table in self._mounts:
            source = literal(self._mounts[table])
            self.db.execute(f"create or replace table {table} as from read_parquet({source})")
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

    def _prepared(self, name: str) -> list[duckdb.Statement]:
        for table in sorted(scripts()[name].references):
            self.need(table)
        if name not in self._statements:
            self._statements[name] = self.db.extract_statements(scripts()[name].text)
        return self._statements[name]

    def _values(self, statement: duckdb.Statement, arguments: dict[str, object]) -> dict[str, object]:
        available = self._parameters | arguments
        return {name: available[name] for name in statement.named_parameters}
