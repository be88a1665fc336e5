"""Recognises the exports of other systems, which `exports.toml` describes."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from recsys.warehouse import quoted
from recsys.warehouse.ingest.readers.columns import plain
from recsys.warehouse.ingest.readers.tables import Table

Kind = Literal["events", "items"]


@dataclass(frozen=True)
class Export:
    name: str = ""
    signs: Sequence[str] = ()
    is_exact: bool = False
    has_no_others: bool = False
    filter: str = ""
    paths: Sequence[str] = ()
    columns: dict[str, list[str]] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    product: str | None = None
    """The column that the rows of one product share."""
    of_variant: str = ""
    """A pattern for the columns that are a row's own, and not its product's."""
    hidden: str | None = None
    """The column that says that an item must not be shown."""

    def fits(self, columns: Sequence[str]) -> bool:
        spelled = str if self.is_exact else plain
        signs, own = set(map(spelled, self.signs)), set(map(spelled, columns))
        return signs == own if self.has_no_others else signs <= own

    def with_columns(self, table: Table) -> Table:
        added = {
            name: f"coalesce({', '.join(map(table.text, present))})"
            for name, paths in self.columns.items()
            if (present := [path for path in paths if path in table.types])
        }
        if self.hidden:
            is_hidden = f"try_cast({table.text(_spelled(table, self.hidden))} as boolean)"
            added["available_until"] = f"if({is_hidden}, '1971-01-01', null)"
        return table.adding(added)

    def by_product(self, table: Table, id_column: str) -> Table:
        """One row for each id, with what its product's first row says."""
        if not self.product:
            return table
        shared = f"over (partition by {table.text(_spelled(table, self.product))} order by recsys_place"
        columns = {
            name: quoted(name)
            if re.fullmatch(self.of_variant, plain(name))
            else f"first_value({table.text(name)} ignore nulls) {shared})"
            for name in table.columns
        }
        key = table.text(id_column)
        first = f"row_number() over (partition by {key} order by recsys_place) = 1 and {key} is not null"
        numbered = table.adding({"recsys_place": "row_number() over ()"})
        return numbered.selecting(columns, f"qualify {first} order by recsys_place")


def export_of(kind: Kind, columns: Sequence[str]) -> Export:
    """The export that has these columns, or else one that says nothing."""
    return next((export for export in _exports()[kind] if export.fits(columns)), Export())


@cache
def _exports() -> dict[str, list[Export]]:
    kinds = tomllib.loads((files(__package__) / "exports.toml").read_text(encoding="utf-8"))
    return {kind: [Export(**entry) for entry in entries] for kind, entries in kinds.items()}


def _spelled(table: Table, name: str) -> str:
    return next(column for column in table.columns if plain(column) == plain(name))
