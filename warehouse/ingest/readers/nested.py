"""Follows dotted paths into nested columns. A list on a path gives one row for each of its elements."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

from recsys.warehouse import literal, quoted
from recsys.warehouse.ingest.readers.tables import Table

SAMPLED_ROWS = 200


def flattened(table: Table, paths: Iterable[str]) -> tuple[Table, list[str]]:
    """Each object on a path makes way for its members, as `object.member`. Also gives the opened lists."""
    lists = []
    for path in paths:
        while path not in table.types and (heads := [c for c in table.columns if path.startswith(f"{c}.")]):
            column = max(heads, key=len)
            is_text = table.types[column] == "VARCHAR"
            value = f"try_cast({quoted(column)} as json)" if is_text else f"to_json({quoted(column)})"
            others = {name: quoted(name) for name in table.columns if name != column}
            elements = f"unnest(if(json_type({value}) = 'ARRAY', json_extract({value}, '$[*]'), [{value}]))"
            opened = table.selecting(
                others | {"recsys_element": elements, "recsys_kind": f"json_type({value})"}
            )
            found = opened.session.db.sql(
                "select key, bool_or(recsys_kind = 'ARRAY') from (select unnest(json_keys(recsys_element)) "
                "as key, recsys_kind from incoming.source) group by key order by key"
            ).fetchall()
            keys = {key.lower(): key for key, _ in found}.values()
            members = {f"{column}.{key}": f"recsys_element ->> {_pointer(key)}" for key in keys}
            # A file may have no element at all, as on a day without orders.
            table = opened.selecting((members or {path: "null::varchar"}) | others)
            lists += [column] * any(is_list for _, is_list in found)
    return table, lists


def paths_in(table: Table) -> dict[str, str]:
    """The plain values of the first rows: an example for each column or dotted path."""
    cells = ", ".join(
        f"to_json({quoted(name)})" if kind.startswith(("STRUCT", "MAP")) else table.text(name)
        for name, kind in table.types.items()
    )
    rows = table.session.db.sql(f"select {cells} from incoming.source limit {SAMPLED_ROWS}").fetchall()
    found: dict[str, str] = {}
    for row in rows:
        for name, cell in zip(table.columns, row, strict=True):
            found = found | dict(_leaves(name, _parsed(cell)))
    return found


def _parsed(cell: str | None) -> object:
    with suppress(ValueError):
        return json.loads(cell) if cell and cell[0] in "[{" else cell
    return cell


def _leaves(path: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _leaves(f"{path}.{key}", member)
    elif isinstance(value, list):
        for element in value[:1]:
            yield from _leaves(path, element)
    elif value is not None:
        yield path, str(value)


def _pointer(key: str) -> str:
    return literal("/" + key.replace("~", "~0").replace("/", "~1"))
