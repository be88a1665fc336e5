"""Copies a source's events, still as text, to `incoming.rows`."""

from collections.abc import Sequence
from dataclasses import replace

import duckdb

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.readers import columns as known
from recsys.warehouse.readers.tables import Source, Table, expand, opened, quoted, select_list
from recsys.warehouse.session import Session
from recsys.warehouse.source_options import SourceOptions

# Each field, under the name of its option without `_column`.
FIELDS = {
    "user": known.USER,
    "item": known.ITEM,
    "time": known.TIME,
    "rating": known.RATING,
    "event": known.EVENT_TYPE,
    "event_id": known.EVENT_ID,
    "quantity": known.QUANTITY,
    "title": known.LOGGED_TITLE,
}
REQUIRED = ("user", "item", "time")


class EventReader:
    """Gathers the files of one load, and remembers which of their columns it used."""

    def __init__(self, session: Session, options: SourceOptions, *, has_items: bool) -> None:
        self._session = session
        self._options = options
        self._has_items = has_items
        self.files: list[str] = []
        self.columns: dict[str, str] = {}
        self.unused: dict[str, None] = {}

    def read(self, source: Source) -> None:
        for part in expand(source):
            with opened(self._session, part, self._options, self._score) as table:
                self.add(table)

    def add(self, table: Table) -> None:
        found = self._recognise(table)
        fields = select_list({f"{name}_text": table.text(found.get(name)) for name in FIELDS})
        self._session.db.execute(
            f"create or replace view incoming.fields as select {fields}, "
            f"{table.is_blank} as is_blank, true as passes from incoming.source"
        )
        if self._options.filter:
            self._filter(table, found, self._options.filter)
        self.files.append(table.name)
        self._session.run("load.add_rows", file_number=len(self.files))
        self.columns |= found
        self.unused |= dict.fromkeys(column for column in table.columns if column not in found.values())

    def _named(self, field: str) -> str | None:
        named: str | None = getattr(self._options, f"{field}_column")
        return named

    def _score(self, row: Sequence[str]) -> int:
        return sum(bool(field.matches(row, self._named(name))) for name, field in FIELDS.items())

    def _recognise(self, table: Table) -> dict[str, str]:
        found: dict[str, str] = {}
        # Columns that the user named are taken first, so that no other field claims them.
        for name in sorted(FIELDS, key=lambda name: self._named(name) is None):
            field, named = FIELDS[name], self._named(name)
            free = [column for column in table.columns if named or column not in found.values()]
            # The title column may be one of the item file.
            if name == "title" and self._has_items and not field.matches(free, named):
                continue
            if name not in REQUIRED:
                field = replace(field, flag=f"{field.flag} NAME ('' for none)")
            if column := (field.require if name in REQUIRED else field.find)(table.name, free, named):
                found[name] = column
        return {name: found[name] for name in FIELDS if name in found}

    def _filter(self, table: Table, found: dict[str, str], condition: str) -> None:
        """Redefine `incoming.fields`, with `passes` judged on the source's own columns."""
        fields = {f"{name}_text": table.text(found.get(name)) for name in FIELDS} | {
            "is_blank": table.is_blank
        }
        packed = ", ".join(f"{name} := {expression}" for name, expression in fields.items())
        as_text = {c: table.text(c) if kind == "VARCHAR" else quoted(c) for c, kind in table.types.items()}
        ids = [found.get(name) for name in ("user", "item", "event_id")]
        as_numbers = {
            column: f"incoming.number_of({as_text[column]})"
            for column in self._session.query("load.numeric_columns")["name"]
            if table.types[column] == "VARCHAR" and column not in ids
        }
        # `quantity > 0` needs numbers, but `invoice like 'C%'` needs text even where all are numbers.
        for columns in (as_text | as_numbers, as_text):
            try:
                self._session.db.execute(
                    "create or replace view incoming.fields as select unnest(recsys_fields), "
                    f"coalesce(({duckdb.SQLExpression(condition)})::boolean, false) as passes from "
                    f"(select struct_pack({packed}) as recsys_fields, "
                    f"{select_list(columns)} from incoming.source)"
                )
            except duckdb.Error as error:
                failure = error
            else:
                return
        raise RecsysError(
            f"Cannot apply --filter {condition!r} to {table.name}: {str(failure).splitlines()[0]} "
            f"Its columns are {known.listed(table.columns)}."
        ) from failure
