"""Reads from and writes to PostgreSQL and SQLite, through their ADBC drivers."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote

from recsys.warehouse import RecsysError, literal, quoted

if TYPE_CHECKING:
    import polars as pl

_POSTGRESQL = re.compile(r"(postgres(?:ql)?://(?:[^/]*@)?[^#]*)(?:#(.*))?", re.DOTALL | re.IGNORECASE)
_SQLITE = re.compile(r"(.+?\.(sqlite3?|db3?))(?::(.*))?", re.DOTALL | re.IGNORECASE)
_SQLITE_HEADER = b"SQLite format 3\0"
_PASSWORD = re.compile(r"^(\w+://[^:/@]*):([^/]*)(?=@)|([?&]\w*password=)([^&]*)", re.IGNORECASE)
_QUERY = re.compile(r"\s*(select|with)\s", re.IGNORECASE)
_TABLES = {
    "postgresql": "select tablename::text from pg_tables where schemaname = current_schema",
    "sqlite": "select name from sqlite_master where type in ('table', 'view')",
}


@dataclass(frozen=True)
class Database:
    """A table or a query: `postgresql://HOST/DATABASE#TABLE` or `FILE.sqlite:TABLE`."""

    driver: str
    address: str = field(repr=False)
    relation: str
    condition: str = "true"
    """Which of its rows are wanted."""

    @classmethod
    def named_by(cls, source: object) -> Self | None:
        """None for any other kind of source."""
        text = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
        if found := _POSTGRESQL.fullmatch(text):
            if _is_miscut(found[1]) or re.search(r"password=[^&#]*#.*#", text):
                raise RecsysError("The database's address cannot be read. Put its password in PGPASSWORD.")
            return cls("postgresql", found[1], found[2] or "")
        if (found := _SQLITE.fullmatch(text)) and (found[2].lower() != "db" or _is_sqlite(Path(found[1]))):
            return cls("sqlite", str(Path(found[1]).expanduser().absolute()), found[3] or "")
        return None

    def __str__(self) -> str:
        """Its name without the password, which is all that may be stored or shown."""
        if self.driver == "sqlite":
            return f"{self.address}:{self.relation}"
        address = _PASSWORD.sub(lambda found: found[1] or (found[3][0] == "?") * "?", self.address)
        return f"{address.replace('?&', '?').removesuffix('?')}#{self.relation}"

    def where(self, condition: str) -> Self:
        return replace(self, condition=condition)

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        """The result of a query over `source`, which is this relation."""
        with self._cursor() as cursor:
            return list(cursor.execute(f"with source as ({self._query(cursor)}) {query}").fetchall())

    def save(self, file: Path) -> None:
        """Stream the rows to a Parquet file. All is text, since SQLite's columns may mix types."""
        import pyarrow as pa
        from pyarrow.parquet import ParquetWriter

        with self._cursor() as cursor:
            source = f"({self._query(cursor)}) as source"
            names = _columns(cursor, source)
            texts = ", ".join(f"cast({quoted(name)} as text) as {quoted(name)}" for name in names)
            schema = pa.schema([(name, pa.string()) for name in names])
            # SQLite's driver takes a column that starts with nulls for one of numbers. This row types them.
            blank = (
                "select " + ", ".join(["''"] * len(names)) + " union all " if self.driver == "sqlite" else ""
            )
            batches = cursor.execute(f"{blank}select {texts} from {source} where {self.condition}")
            with ParquetWriter(file, schema) as writer:
                for number, batch in enumerate(batches.fetch_record_batch()):
                    writer.write_batch(batch.rename_columns(names)[bool(blank and not number) :])

    def check_writable(self) -> None:
        if not self.relation or _QUERY.match(self.relation):
            raise RecsysError(f"Name a table to write to, as in {replace(self, relation='recommendations')}.")
        with self._cursor(writes=True):
            pass

    def replace_rows(self, pieces: Iterable[pl.DataFrame]) -> None:
        """In one transaction. The table stays, with its indexes, grants and views."""
        with self._cursor(writes=True) as cursor:
            for piece in pieces:
                cursor.adbc_ingest("recsys_rows", piece.to_arrow(), "create_append", temporary=True)
            cursor.execute(f"create table if not exists {self._table} as select * from recsys_rows limit 0")
            if set(names := _columns(cursor, self._table)) != set(_columns(cursor, "recsys_rows")):
                raise RecsysError(
                    f"{self} has other columns ({', '.join(names)}), so it is left as it is. "
                    "Name another table, or drop it."
                )
            if self.driver == "postgresql":  # Two writers would otherwise both add their rows.
                cursor.execute(f"lock table {self._table} in exclusive mode")
            cursor.execute(f"delete from {self._table}")
            listed = ", ".join(map(quoted, names))
            cursor.execute(f"insert into {self._table} ({listed}) select {listed} from recsys_rows")
            cursor.connection.commit()

    @property
    def _table(self) -> str:
        return ".".join(map(quoted, self.relation.split(".")))

    def _query(self, cursor: Any) -> str:
        if _QUERY.match(self.relation):
            return self.relation.strip().removesuffix(";") + "\n"
        if not self.relation:
            tables = sorted(name for (name,) in cursor.execute(_TABLES[self.driver]).fetchall())
            raise RecsysError(
                f"Name a table or a query, as in {self}TABLE. The tables are: {', '.join(tables)}."
            )
        return f"select * from {self._table}"

    @contextmanager
    def _cursor(self, *, writes: bool = False) -> Iterator[Any]:
        from pyarrow import ArrowException

        library = f"adbc_driver_{self.driver}"
        if not find_spec(library):
            raise RecsysError(
                'Databases need their drivers. In the project\'s folder, run: pip install ".[databases]"'
            )
        driver, address = import_module(f"{library}.dbapi"), self.address
        if self.driver == "sqlite":
            address = f"{Path(address).as_uri()}?mode={'rwc' if writes else 'ro'}"
        try:
            with driver.connect(address) as connection, connection.cursor() as cursor:
                for statement in _settings(writes=writes) if self.driver == "postgresql" else ():
                    cursor.execute(statement)
                yield cursor
        except (driver.Error, ArrowException, OSError) as error:
            cause = re.sub(r"^\w+: (\[\w+\] )?", "", " ".join(str(error).partition("\nQuery was")[0].split()))
            for found in _PASSWORD.finditer(self.address):
                for secret in filter(None, {found[2] or found[4], unquote(found[2] or found[4] or "")}):
                    cause = cause.replace(secret, "***")
            raise RecsysError(f"Cannot {'write' if writes else 'read'} {self}: {cause}") from None


def _is_miscut(address: str) -> bool:
    """Whether a part of a password with punctuation would be shown as a host, a port or a parameter."""
    location, _, parameters = address.partition("://")[2].partition("?")
    authority, _, database = location.partition("/")
    hosts = authority.split("@", 1)[-1].split(",")
    are_hosts = all(re.fullmatch(r"(\[[^]]*\]|[^:@]*)(:\d*)?", host) for host in hosts)
    are_pairs = all(re.match(r"\w+=", pair) for pair in parameters.split("&") if pair)
    return not are_hosts or not are_pairs or "@" in database


def _settings(*, writes: bool) -> Sequence[str]:
    settings = [
        f"set {name} = {literal(value)}" for name, value in (("timezone", "UTC"), ("datestyle", "ISO"))
    ]
    return settings if writes else ["set transaction read only", *settings]


def _columns(cursor: Any, relation: str) -> list[str]:
    return list(cursor.execute(f"select * from {relation} limit 0").fetch_arrow_table().column_names)


def _is_sqlite(file: Path) -> bool:
    """DuckDB's files may end in `.db` too."""
    if not file.expanduser().is_file():
        return False
    with file.expanduser().open("rb") as stream:
        return stream.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
