"""Stages item and user files as typed tables, and gives each further column a role."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from recsys.warehouse import RecsysError, Session, SourceOptions, literal, quoted
from recsys.warehouse.ingest.readers import columns as known
from recsys.warehouse.ingest.readers.decimals import decimal_mark, marks_in
from recsys.warehouse.ingest.readers.exports import Export, export_of
from recsys.warehouse.ingest.readers.nested import flattened
from recsys.warehouse.ingest.readers.roles import (
    Attribute,
    infer_role,
    infer_separator,
    most_odd_cells,
    na_is_missing,
)
from recsys.warehouse.ingest.readers.sources import Frames, Source, expand
from recsys.warehouse.ingest.readers.tables import Table, copy_as_text, opened, select_list
from recsys.warehouse.ingest.readers.times import SPELLINGS, date_order

MAX_VALUES = 100
MAX_FIELD_LENGTH = 100_000
# A time of day shows as a clock time or as a Unix time. A bare date lasts until its day ends.
_HAS_TIME_OF_DAY = r":|^\d+(\.\d+)?$"
_NUMERIC_TYPES = ("DOUBLE", "FLOAT", "DECIMAL")
AVAILABILITY = {"available_from": known.AVAILABLE_FROM, "available_until": known.AVAILABLE_UNTIL}


class StagedFile(NamedTuple):
    entity: str
    table: str
    source_name: str
    id_column: str
    # Whether an option chose the id column.
    is_named: bool


class EntityReader:
    """Stages one table for each file. Stored in order, later ones update the rows of earlier ones."""

    def __init__(self, session: Session, options: SourceOptions, stored: Sequence[Attribute]) -> None:
        self._session = session
        self._options = options.model_copy(update={"header": []})
        self.attributes = {_key(a.entity, a.attribute): a for a in stored}
        self.staged: list[StagedFile] = []
        self.notices: list[str] = []
        # Options for the id columns that were chosen by their values, so that later files follow them.
        self.chosen: dict[str, str] = {}
        self._is_live = False

    def read(self, entity: str, source: Source) -> None:
        def score(row: Sequence[str]) -> int:
            field, named = self._id_field(entity, row)
            return len(field.matches(row, named)[:1])

        self._is_live = isinstance(source, Frames)
        paths = [getattr(self._options, f"{entity}s_id_column") or "", self._options.title_column or ""]
        for part in expand(source):
            with opened(self._session, part, self._options, score) as nested:
                is_item_file = entity == "item" and not self._is_live
                export = export_of("items", nested.columns) if is_item_file else Export()
                table = export.with_columns(flattened(nested, paths)[0])
                self._choose_id(entity, table)
                table = export.by_product(table, self._fixed_columns(entity, table)[f"{entity}_id"])
                roles = export.options.get("roles", {}).items()
                self.add(
                    entity, table, {c: role for c in table.columns for n, role in roles if same_name(c, n)}
                )

    def add(self, entity: str, table: Table, roles: dict[str, str] | None = None) -> None:
        """Stage `incoming.source`. `roles` are those that its format fixes."""
        fixed = self._fixed_columns(entity, table)
        others = [column for column in table.columns if column not in fixed.values()]
        reserved = {f"{entity}_id", *(("title", *AVAILABILITY) if entity == "item" else ())}
        names = {f"source_{column}" if column.lower() in reserved else column: column for column in others}
        self._copy_cells(entity, table, fixed | names)
        profiles = {row["name"]: row for row in self._session.query("load.column_profiles").to_dicts()}
        for name, found in profiles.items():
            if found["longest"] > MAX_FIELD_LENGTH:
                raise RecsysError(
                    f"{table.name} has a value of {found['longest']:,} characters in {name!r}. "
                    f"Shorten it to at most {MAX_FIELD_LENGTH:,}."
                )
        typed = {name: self._time(table, name) if name in AVAILABILITY else name for name in fixed}
        had_commas = {
            a.attribute for a in self.attributes.values() if (a.entity, a.separator) == (entity, ",")
        }
        attributes = {
            name: attribute
            for name in names
            if (attribute := self._attribute(entity, name, profiles.get(name), (roles or {}).get(name)))
        }
        written_numbers = {
            name: profiles[name]
            for name, attribute in attributes.items()
            if attribute.role == "number"
            and name in profiles
            and not table.types[names[name]].startswith(_NUMERIC_TYPES)
        }
        in_file = marks_in(written_numbers.values())
        for name, attribute in attributes.items():
            if attribute.role != "number":
                typed[attribute.attribute] = self._typed(table, name, attribute, profiles.get(name))
                continue
            mark: str | None = "."
            if name in written_numbers:
                mark = decimal_mark(profiles[name], in_file, had_commas=attribute.attribute in had_commas)
            if mark == ",":
                self.attributes[_key(entity, name)] = replace(attribute, separator=mark)
            typed[attribute.attribute] = self._number(table, name, mark)
        staged = f"incoming.entities.file_{len(self.staged)}"
        self._session.run(f"create table {staged} as select {select_list(typed)} from incoming.cells")
        is_named = bool(getattr(self._options, f"{entity}s_id_column"))
        self.staged.append(StagedFile(entity, staged, table.name, fixed[f"{entity}_id"], is_named))

    def _copy_cells(self, entity: str, table: Table, columns: dict[str, str]) -> None:
        """Fill `incoming.cells` with the rows that name an item or user, with nulls for words like NULL."""
        copy_as_text(self._session, table, columns)
        self._session.run("load.blank_null_words", id_column=f"{entity}_id", fixed=["title", *AVAILABILITY])
        has_title = entity == "item" and "title" in columns
        strays = self._session.query("load.stray_rows", entity=entity, has_title=has_title)
        rest = "from incoming.cells qualify row_number() over () not in (select place from recsys_supplied)"
        self._session.define("incoming.cells", rest, strays)
        for (is_sum,), rows in strays.group_by("is_sum", maintain_order=True):
            labels = known.listed(rows["label"].unique(maintain_order=True).to_list(), 3)
            self.notices.append(
                f"Left out {len(rows):,} {'row' if len(rows) == 1 else 'rows'} of {table.name} with "
                f"{'a total' if is_sum else 'a placeholder'} in place of the {entity}'s id: {labels}."
            )

    def _choose_id(self, entity: str, table: Table) -> None:
        """Of several columns that could be the id, take the best named of those that match the log."""
        field, option = id_field(entity), f"{entity}s_id_column"
        candidates = [column for column in table.columns if field.matches([column])]
        if len(candidates) < 2 or getattr(self._options, option) or self._is_live:
            return
        cells = select_list({column: table.text(column) for column in candidates})
        self._session.define("incoming.cells", f"select {cells} from incoming.source")
        matching = self._session.query("load.matching_columns", entity=entity)["name"].to_list()
        usual = field.matches(candidates, self._id_field(entity, table.columns)[1])
        best = [column for column in usual if column in matching] or field.matches(matching)
        if len(best) == 1 and best != usual:
            self.chosen[option] = best[0]
            self._options = self._options.model_copy(update=self.chosen)
            self.notices.append(
                f"The {entity} ids of {table.name} are in {best[0]!r}, which matches the log."
            )

    def _id_field(self, entity: str, columns: Sequence[str]) -> tuple[known.Field, str | None]:
        field = id_field(entity)
        in_log = getattr(self._options, f"{entity}_column")
        as_in_log = in_log if field.matches(columns, in_log) else None
        return field, getattr(self._options, f"{entity}s_id_column") or as_in_log

    def _fixed_columns(self, entity: str, table: Table) -> dict[str, str]:
        field, named = self._id_field(entity, table.columns)
        id_column = field.require(table.name, table.columns, named)
        found: dict[str, str | None] = {f"{entity}_id": id_column}
        if entity == "item":
            rest = [column for column in table.columns if column != id_column]
            title = self._options.title_column
            found["title"] = known.TITLE.find(
                table.name, rest, title if known.TITLE.matches(rest, title) else None
            )
            found |= {name: field.find(table.name, rest) for name, field in AVAILABILITY.items()}
        return {name: column for name, column in found.items() if column}

    def _attribute(
        self, entity: str, name: str, profile: dict[str, Any] | None, usual_role: str | None
    ) -> Attribute | None:
        """The column's attribute; None for an empty column of which nothing is known."""
        key = _key(entity, name)
        asked = next((role for column, role in self._options.roles.items() if same_name(column, name)), None)
        if earlier := self.attributes.get(key):
            if asked and asked != earlier.role:
                raise RecsysError(
                    f"{name!r} already has the role {earlier.role}. To change it, build without --append."
                )
            return earlier
        role = asked or usual_role or (profile and infer_role(name, profile))
        if not role:
            return None
        separator = infer_separator(profile) if profile and role != "number" else "|"
        self.attributes[key] = Attribute(entity, name, role, separator)
        return self.attributes[key]

    def _number(self, table: Table, name: str, mark: str | None) -> str:
        cell = f"cells.{quoted(name)}"
        if mark is None:
            problem = "is not a plain number: it could be thousands or a decimal. Write it as 1200 or as 1.2."
            self._refuse(
                table, name, f"incoming.decimal_mark_of({cell}) = '?'", f"{problem} {_other_role(name)}"
            )
        number = f"incoming.number_in({cell}, {literal(mark or '.')})"
        unreadable = f"{number} is null and not incoming.is_placeholder({cell})"
        counts = f"select count({number}), count({cell}) filter (where {unreadable}) from incoming.cells"
        numbers, odd = self._session.relation(counts).fetchall()[0]
        # A live call can be corrected at once, and has nobody to read a notice.
        if odd > most_odd_cells(numbers) or (odd and self._is_live):
            self._refuse(table, name, unreadable, f"is not a plain number. {_other_role(name)}")
        elif odd:
            self.notices.append(
                f"{name!r} has no number in {odd:,} {'row' if odd == 1 else 'rows'} of {table.name}, such as "
                f"{known.listed(self._example(name, unreadable) or ())}. That counts as missing."
            )
        has_fractions = self._example(name, f"{number} % 1 != 0 or abs({number}) > 1e18")
        return number if has_fractions else f"{number}::bigint"

    def _typed(self, table: Table, name: str, attribute: Attribute, profile: dict[str, Any] | None) -> str:
        cell = f"cells.{quoted(name)}"
        other_role = _other_role(name)
        if profile and na_is_missing(name, profile):
            cell = f"nullif({cell}, 'NA')"
        if attribute.role == "vector":
            vector = f"try_cast(translate({cell}, '{{}}', '[]') as float[])"
            width = profile["usual_width"] if profile else 0
            broken = f"len(list_filter({vector}, lambda x: isfinite(x))) is distinct from {width or 0}"
            self._refuse(table, name, broken, f"is not a list of as many numbers as the others. {other_role}")
            return vector
        if attribute.role == "multi":
            values = f"incoming.values_of({cell}, {literal(attribute.separator)})"
            self._refuse(
                table, name, f"len({values}) > {MAX_VALUES}", f"has over {MAX_VALUES} values. {other_role}"
            )
            return values
        return cell

    def _time(self, table: Table, name: str) -> str:
        order = self._options.date_order or date_order(
            self._session, table.name, "incoming.cells", name, SPELLINGS
        )
        time = f"incoming.time_of(cells.{name}, {literal(order or '')})"
        self._refuse(table, name, f"{time} is null", f"is not a time. {SPELLINGS}")
        if name == "available_from":
            return time
        is_date = f"not regexp_matches(cells.{name}, {literal(_HAS_TIME_OF_DAY)})"
        return f"if({is_date}, {time} + interval 1 day - interval 1 microsecond, {time})"

    def _refuse(self, table: Table, name: str, condition: str, problem: str) -> None:
        if found := self._example(name, condition):
            raise RecsysError(f"In {table.name}, the value {known.listed(found)} of {name!r} {problem}")

    def _example(self, name: str, condition: str) -> tuple[str] | None:
        cell = quoted(name)
        query = f"select {cell} from incoming.cells where {cell} is not null and ({condition}) limit 1"
        return next(iter(self._session.relation(query).fetchall()), None)


def id_field(entity: str) -> known.Field:
    """The id column of an item or user file."""
    field = known.ITEM if entity == "item" else known.USER
    return replace(field, tiers=(*field.tiers[:2], "id", *field.tiers[2:]), flag=f"--{entity}s-id-column")


def _key(entity: str, name: str) -> tuple[str, str]:
    return entity, known.plain(name) or name


def _other_role(name: str) -> str:
    return f"Correct it, or pass --role '{name}=text' or another role."


def same_name(one: str, other: str) -> bool:
    return (known.plain(one) or one) == (known.plain(other) or other)
