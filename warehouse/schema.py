"""Defines the stored relations, and brings those of an earlier release up to date."""

from collections.abc import Iterable

from recsys.warehouse import Session, literal, scripts
from recsys.warehouse.engine.scripts import STORED_SCHEMAS, in_dependency_order, stored_digest

FORMAT_VERSION = 2
_TABLES = """select schema_name || '.' || table_name from duckdb_tables()
where database_name = current_database()"""


def install(session: Session, schemas: Iterable[str]) -> None:
    """Create or refresh the relations of some stored schemas. The tables of `features` start out empty."""
    for script in in_dependency_order(schemas):
        define(session, script.name)


def define(session: Session, name: str) -> None:
    """Create or refresh one stored relation, with its file's opening comment."""
    script = scripts()[name]
    session.run(name)
    session.db.execute(f"comment on {script.object_type} {name} is {literal(script.description)}")


def install_everything(session: Session) -> None:
    for schema in STORED_SCHEMAS:
        session.db.execute(f"create schema if not exists {schema}")
    # Format version 1 kept some features in tables that are views now.
    for (name,) in session.db.execute(_TABLES).fetchall():
        if name.startswith("features.") and name in scripts():
            session.db.execute(f"drop table {name}")
    install(session, STORED_SCHEMAS)
    session.db.execute("delete from meta.format")
    session.db.execute("insert into meta.format values (?, ?)", [FORMAT_VERSION, stored_digest()])


def make_way(session: Session) -> None:
    """Format version 1 left the schema `live` to users. What has one of our names gets `_yours` added."""
    query = """select table_name, if(table_type = 'VIEW', 'view', 'table') from information_schema.tables
    where table_catalog = current_database() and lower(table_schema) = 'live'"""
    for name, kind in session.db.execute(query).fetchall():
        if f"live.{name.lower()}" in scripts():
            session.db.execute(f"alter {kind} live.{name} rename to {name}_yours")
