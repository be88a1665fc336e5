"""Opens one part of a source as the view `incoming.source`."""

import math
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb

from recsys.warehouse import OptionError, RecsysError, Session, SourceOptions, literal, quoted
from recsys.warehouse.ingest.readers.columns import TIME, TITLE, TYPED_NAME, listed, plain
from recsys.warehouse.ingest.readers.delimited import HeaderScore
from recsys.warehouse.ingest.readers.formats import scan
from recsys.warehouse.ingest.readers.roles import is_text_name
from recsys.warehouse.ingest.readers.sources import Partition, Source, source_name
from recsys.warehouse.ingest.readers.streams import COMPRESSIONS

_NESTED = re.compile(r"(STRUCT|MAP)\(.*|.*\]", re.DOTALL)
# A float of this size or more cannot hold every whole number, so such an id may have been rounded.
_EXACT_BELOW = {"FLOAT": 2.0**24, "DOUBLE": 2.0**53, "DECIMAL": math.inf}


@dataclass(frozen=True)
class Table:
    """What `incoming.source` shows at the moment."""

    name: str
    types: dict[str, str]
    session: Session
    rows: str
    """The SQL behind the view."""

    @property
    def columns(self) -> list[str]:
        return list(self.types)

    def selecting(self, columns: Mapping[str, str], clause: str = "") -> Table:
        """Let the view show these expressions instead."""
        return show(self.session, self.name, f"(select {select_list(columns)} from {self.rows} {clause})")

    def adding(self, columns: Mapping[str, str]) -> Table:
        return (
            self.selecting({name: quoted(name) for name in self.columns} | dict(columns)) if columns else self
        )

    def text(self, column: str | None) -> str:
        """An expression for a column as trimmed text, null when empty or absent."""
        if column is None:
            return "null::varchar"
        value, kind = quoted(column), self.types[column]
        if kind.endswith("]"):
            value = f"to_json({value})"
        elif kind in ("DOUBLE", "FLOAT"):
            # pandas turns whole numbers into floats, and gaps into NaN, once a column has a gap.
            value = f"nullif(regexp_replace({value}::varchar, '\\.0$', ''), 'nan')"
        return f"nullif(trim({value}::varchar), '')"

    def id(self, column: str | None) -> str:
        """An expression for a column of ids as text, in which `1.0` is `1`. Refuses what cannot be ids."""
        if column is None or re.fullmatch(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?", self.types[column]):
            return self.text(column)
        kind, text = self.types[column], self.text(column)
        cell = f"to_json({quoted(column)})" if _NESTED.fullmatch(kind) else quoted(column)
        ids = f"select trim({cell}::varchar) as id from incoming.source"
        self.session.define("incoming.ids", ids, kind="view")
        exact_below = _EXACT_BELOW.get(kind.partition("(")[0], _EXACT_BELOW["DOUBLE"])
        found = dict(self.session.relation("load.id_spellings", exact_below=exact_below).fetchall())
        if "nested" in found:
            raise RecsysError(
                f"{self.name} has a list or an object as an id in {column!r}: {listed([found['nested']])}. "
                f"Name the id inside it by a dotted path, such as {column}.id, or give each id its own row."
            )
        if "rounded" in found:
            raise RecsysError(
                f"{self.name} has ids in {column!r} that were rounded as floating-point numbers, such as "
                f"{listed([found['rounded']])}. Export the column again as text or as whole numbers."
            )
        # Beside `2.5`, the text `2.0` is a code of its own, like a version number.
        is_code = "fraction" in found and not kind.startswith("DECIMAL")
        return f"incoming.whole_id({text})" if "whole" in found and not is_code else text

    @property
    def first_cell(self) -> str:
        """An expression for the first cell of a row that is not empty. It is null in a blank row."""
        return f"coalesce({', '.join(map(self.text, self.columns))})"


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the errors of reading a source into messages."""
    try:
        yield
    except (duckdb.Error, UnicodeError, OSError) as error:
        if isinstance(error, UnicodeError) or "Invalid unicode" in str(error):
            raise OptionError(
                f"{name} is not text in the expected encoding. Save it as UTF-8 or, for build-features, "
                "name its encoding, as in --encoding cp1252 or --encoding utf-16.",
                encoding="cp1252",
            ) from error
        if isinstance(error, OSError) and error.errno is None and name.lower().endswith(COMPRESSIONS):
            raise RecsysError(
                f"{name} is cut short or damaged ({str(error).strip('. ')}). Fetch or compress it again."
            ) from error
        cause = re.split(r"Possible (?:fix|Solution)|\n\s*\n|\nLINE ", str(error))[0]
        cause = " ".join(line.strip()[:200] for line in cause.splitlines())
        hint = " Look for a delimiter in a field without quotes." * ("CSV Error" in cause)
        raise RecsysError(
            f"Cannot read {name}: {cause.rstrip('. ')}.{hint} Correct it and run again."
        ) from error


@contextmanager
def opened(session: Session, source: Source, options: SourceOptions, score: HeaderScore) -> Iterator[Table]:
    """One source of `expand`, readable inside the block."""
    name = source_name(source)
    with explained(name):
        try:
            table = show(session, name, scan(session, source, options, score))
            if any(map(TYPED_NAME.fullmatch, table.columns)):
                table = table.selecting(_typed_columns(table))
            yield table.adding(_partition_columns(table, source) if isinstance(source, Partition) else {})
        finally:
            session.db.execute("detach database if exists source_database")


def show(session: Session, name: str, rows: str) -> Table:
    session.define("incoming.source", f"from {rows}", kind="view")
    shown = session.relation("from incoming.source")
    return Table(name, dict(zip(shown.columns, map(str, shown.types), strict=True)), session, rows)


def select_list(expressions: Mapping[str, str]) -> str:
    return ", ".join(f"{expression} as {quoted(name)}" for name, expression in expressions.items())


def copy_as_text(
    session: Session, table: Table, columns: Mapping[str, str | None], ids: Collection[str] = ()
) -> None:
    """Fill `incoming.cells` with some columns of the rows that are not blank, under new names.

    `ids` are the new names of the columns that hold ids; by default, the first.
    """
    ids = ids or list(columns)[:1]
    # The renaming is a step of its own, since a new name may be that of another column.
    cells = select_list(
        {name: (table.id if name in ids else table.text)(column) for name, column in columns.items()}
    )
    filled = f"from incoming.source where {table.first_cell} is not null"
    session.define("incoming.cells", f"select {cells} from ({filled})")


def _typed_columns(table: Table) -> dict[str, str]:
    """Expressions by name for headers such as `genre:token_seq`, whose values have spaces between them."""
    columns = {}
    for column in table.columns:
        name, kind = found.groups() if (found := TYPED_NAME.fullmatch(column)) else (column, "")
        values = f"string_split({table.text(column)}, ' ')"
        is_list = kind.endswith("_seq") and not is_text_name(name) and not TITLE.matches([name])
        as_list = f"try_cast({values} as double[])" if kind == "float_seq" else values
        columns[name] = as_list if is_list else quoted(column)
    return columns


def _partition_columns(table: Table, partition: Partition) -> dict[str, str]:
    """Those that the file lacks. A folder's date only repeats the file's own times."""
    own, has_times = set(map(plain, table.columns)), bool(TIME.matches(table.columns))
    return {
        name: "null::varchar" if value is None else literal(value)
        for name, value in partition.values.items()
        if plain(name) not in own and not (has_times and TIME.matches([name]))
    }
