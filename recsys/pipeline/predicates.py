"""Finds the items that meet a condition. A structured one becomes SQL whose values are all parameters."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import duckdb
import polars as pl

from recsys.requests.conditions import Condition
from recsys.requests.ids import as_text
from recsys.warehouse import RecsysError, Session, quoted

GENRE = "genre"
MOST_TESTS = 64
_ORDERS = {"lt": "<", "lte": "<=", "gt": ">", "gte": ">="}
_TESTS = ("eq", "ne", "in", *_ORDERS, "contains", "same_as", "not")


def matching(session: Session, condition: Condition, seeds: Sequence[object]) -> pl.Series:
    """The ids of the items that meet it. `seeds` are what `same_as: true` refers to."""
    items = session.relation("from features.item_details")
    try:
        if condition.is_sql:
            return pl.DataFrame(items.filter(condition.text).select("item_id"))["item_id"]
        compiler = _Compiler(session, seeds)
        query = (
            f"select item_id from features.item_details where {compiler.all_of(json.loads(condition.text))}"
        )
        return pl.DataFrame(session.db.sql(query, params=compiler.values))["item_id"]
    except (duckdb.Error, pl.exceptions.ComputeError, UnicodeError) as error:
        raise RecsysError(
            f"Cannot filter items by {condition.text[:200]!r}: {str(error).splitlines()[0]} "
            f"The columns are: {', '.join(items.columns)}."
        ) from error


def column_named(session: Session, name: str, purpose: str) -> tuple[str, str]:
    """The column of features.item_details that has this name, in any letter case, and its type."""

    def read() -> dict[str, tuple[str, str]]:
        items = session.relation("from features.item_details")
        found = {own.lower(): (own, str(kind)) for own, kind in zip(items.columns, items.types, strict=True)}
        genre = (session.first("from meta.log")["genre_attribute"] or "").lower()
        return ({GENRE: found[genre]} if genre in found else {}) | found

    columns = session.memo("item columns", ["features.items", "meta.log"], read)
    if name.lower() not in columns:
        known = ", ".join(dict.fromkeys(own for own, _ in columns.values()))
        raise RecsysError(f"Items have no attribute {name[:60]!r} to {purpose}. They have: {known}.")
    return columns[name.lower()]


class _Compiler:
    """Each test is true or false, never null, so `not` also lets through an item that lacks the value."""

    def __init__(self, session: Session, seeds: Sequence[object]) -> None:
        self._session, self._seeds, self._tests = session, seeds, 0
        self.values: list[object] = []

    def all_of(self, condition: object) -> str:
        self._count()
        if not isinstance(condition, dict):
            raise RecsysError('A condition is an object, such as {"price": {"lt": 20}}.')
        return f"({' and '.join(self._entry(*entry) for entry in condition.items()) or 'true'})"

    def _entry(self, name: str, wanted: Any) -> str:
        if name == "not":
            return f"not {self.all_of(wanted)}"
        if name in ("any", "all") and isinstance(wanted, list):
            joint, neutral = (" or ", "false") if name == "any" else (" and ", "true")
            return f"({joint.join(map(self.all_of, wanted)) or neutral})"
        return self._tests_of(*column_named(self._session, name, "filter by"), wanted)

    def _tests_of(self, name: str, kind: str, wanted: object) -> str:
        tests = (
            wanted if isinstance(wanted, Mapping) else {"in" if isinstance(wanted, list) else "eq": wanted}
        )
        parts = [f"coalesce({self._test(name, kind, test, value)}, false)" for test, value in tests.items()]
        return f"({' and '.join(parts) or 'true'})"

    def _test(self, name: str, kind: str, test: str, value: Any) -> str:
        self._count()
        column, is_list = quoted(name), kind.endswith("]")
        if test not in _TESTS:
            raise RecsysError(f"There is no test {test[:60]!r}. Choose from: {', '.join(_TESTS)}.")
        if test in ("not", "ne"):
            return f"not {self._tests_of(name, kind, value)}"
        if test == "same_as":
            return self._same_as(column, value, is_list=is_list)
        if test == "eq" and value is None:
            return f"{column} is null"
        if test == "in" and not isinstance(value, list):
            raise RecsysError(f"`in` takes a list of values for {name!r}.")
        cell, values = self._typed(name, kind, value if test == "in" else [value], is_ordered=test in _ORDERS)
        if test in _ORDERS:
            return f"{cell} {_ORDERS[test]} {values}[1]"
        if is_list:
            return f"list_has_any({cell}, {values})"
        if test == "contains":
            return f"contains(lower({cell}::varchar), lower({values}[1]::varchar))"
        return f"{cell} in (select unnest({values}))"

    def _typed(self, name: str, kind: str, values: list[Any], *, is_ordered: bool) -> tuple[str, str]:
        """The column and a list of the values, in one type."""
        column, is_text = quoted(name), kind.startswith("VARCHAR")
        if any(value is None or isinstance(value, list | dict) for value in values):
            raise RecsysError(f"A value for {name!r} is text, a number or a boolean.")
        if kind.endswith("]"):
            if is_ordered or not is_text:
                raise RecsysError(f"{name!r} has several values, so it can only be asked for one of them.")
        elif values and all(isinstance(value, bool) for value in values):
            return f"try_cast({column} as boolean)", self._bound(values, "boolean[]")
        elif kind.startswith("TIMESTAMP"):
            return column, self._bound(list(map(str, values)), "varchar[]::timestamptz[]::timestamp[]")
        elif not is_text or (is_ordered and not isinstance(values[0], str)):
            try:
                return f"try_cast({column} as double)", self._bound(list(map(float, values)), "double[]")
            except ValueError, OverflowError:
                raise RecsysError(f"{name!r} is a number, and cannot be compared with other text.") from None
        texts = [
            json.dumps(value) if isinstance(value, float) and value % 1 else as_text(value)
            for value in values
        ]
        return column, self._bound(texts, "varchar[]")

    def _same_as(self, column: str, item: object, *, is_list: bool) -> str:
        if item is True and not self._seeds:
            raise RecsysError("`same_as: true` means the items of a `similar` list. Here, give an item's id.")
        ids = self._bound(list(self._seeds) if item is True else [as_text(item)], "varchar[]")
        theirs = f"from features.item_details where list_contains({ids}, item_id)"
        if is_list:
            return f"list_has_any({column}, (select flatten(list({column})) {theirs}))"
        return f"{column} in (select {column} {theirs})"

    def _bound(self, value: object, kind: str) -> str:
        self.values.append(value)
        return f"(${len(self.values)}::{kind})"

    def _count(self) -> None:
        self._tests += 1
        if self._tests > MOST_TESTS:
            raise RecsysError(f"A condition may have {MOST_TESTS} parts. Use `in` for many values.")
