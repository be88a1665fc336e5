"""Copies a source's events, still as text, to `incoming.rows`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field as default, replace

import duckdb

from recsys.warehouse import OptionError, RecsysError, Session, SourceOptions, quoted
from recsys.warehouse.ingest.pulling import Origin
from recsys.warehouse.ingest.readers import columns as known
from recsys.warehouse.ingest.readers.event_types import event_types
from recsys.warehouse.ingest.readers.exports import Export, export_of
from recsys.warehouse.ingest.readers.feedback import refuse_unread_feedback
from recsys.warehouse.ingest.readers.guesses import missing_column
from recsys.warehouse.ingest.readers.nested import flattened
from recsys.warehouse.ingest.readers.sources import Source, expand
from recsys.warehouse.ingest.readers.tables import Table, opened, select_list

# The fields of an event. The option that names a field's column is its key with `_column` added.
FIELDS = {
    "user": known.USER,
    "item": known.ITEM,
    "time": known.TIME,
    "rating": known.RATING,
    "event": known.EVENT_TYPE,
    "event_id": known.EVENT_ID,
    "quantity": known.QUANTITY,
    "order": known.ORDER,
    "title": known.LOGGED_TITLE,
    "session": known.SESSION,
    "value": known.VALUE,
    "recommendation": known.RECOMMENDATION,
}
REQUIRED = ("user", "item", "time")
# A column that only has the name of one of these is passed over if it cannot be read.
EXTRAS = ("session", "value", "recommendation")
IDS = ("user", "item", "event_id", "order", "session")


@dataclass
class Layout:
    """The columns of a log's files so far. Later files follow it, so that an added column changes nothing."""

    # For each field, the names that it was read from, earliest first.
    read: dict[str, list[str]] = default(default_factory=dict)
    passed_over: list[str] = default(default_factory=list)
    # The databases that the log's "event", "item" and "user" rows came from.
    origins: dict[str, Origin] = default(default_factory=dict)

    def learn(self, found: Mapping[str, str], unused: Sequence[str] = ()) -> None:
        for name, column in found.items():
            self.read[name] = list(dict.fromkeys([*self.read.get(name, []), column]))
        self.passed_over = sorted({*self.passed_over, *map(known.plain, unused)})

    def column(self, name: str, columns: Sequence[str]) -> str | None:
        """The one of these columns that a field was read from before."""
        matches = (
            match for earlier in self.read.get(name, []) for match in FIELDS[name].matches(columns, earlier)
        )
        return next(matches, None)


class EventReader:
    """Gathers the files of one load, and remembers which of their columns it used."""

    def __init__(self, session: Session, options: SourceOptions, layout: Layout, *, has_items: bool) -> None:
        self._session = session
        # `_options` are those for the file at hand: the given ones, over those that its layout implies.
        self._given = self._options = options
        self._has_items, self._export = has_items, Export()
        self.layout = layout
        self.files: list[str] = []
        self.columns: dict[str, str] = {}
        self.unused: dict[str, None] = {}
        self.notices: list[str] = []
        self.worths: dict[str, float] = {}

    def read(self, source: Source) -> None:
        for part in expand(source):
            self._options = self._given
            with opened(self._session, part, self._options, self._score) as table:
                self.add(table)

    def add(self, table: Table) -> None:
        table = self._understood(table)
        found = self._recognise(table)
        cells = self._cells(table, found)
        if "user" not in found:
            self._require_sessions(table, found)
        # A negative value may be a refund, so its column is checked for feedback like an unread one.
        read = [column for name, column in found.items() if name != "value"]
        unused = [column for column in table.columns if column not in read]
        # An option such as --rating-column '' also means that the column it would have read is no feedback.
        absent = [name for name in FIELDS if self._named(name) == "" and name != "value"]
        disowned = [c for name in absent for c in FIELDS[name].matches(unused)]
        disowned += [c for name in absent for c in self.layout.read.get(name, [])]
        ignored = set(map(known.plain, [*self._options.ignored_columns, *disowned]))
        others = [column for column in unused if known.plain(column) not in ignored]
        fields = {f"{name}_text": cells.get(name, table.text(None)) for name in FIELDS}
        fields["first_cell"] = table.first_cell
        fields["other_cells"] = f"[{', '.join(map(table.text, others))}]::varchar[]"
        unfiltered = f"select {select_list(fields)}, true as passes from incoming.source"
        self._session.define("incoming.fields", unfiltered, kind="view")
        if self._options.filter:
            self._filter(table, found, fields, self._options.filter)
        self.files.append(table.name)
        self._session.run("load.add_rows", file_number=len(self.files))
        if others:
            kinds = event_types(self._session, self._options, first_file=len(self.files))
            not_liked = [*kinds.filter(liked=False)["event_type"], *self._options.ignored_events]
            refuse_unread_feedback(self._session, table.name, others, found, not_liked)
        if "value" in found and not self._read_values(table, found["value"]):
            del found["value"]
        unused = [column for column in unused if column != found.get("value")]
        self.columns |= found
        self.unused |= dict.fromkeys(unused)
        self.layout.learn({name: column for name, column in found.items() if name != "title"}, unused)

    def _understood(self, table: Table) -> Table:
        """The table with its nested columns opened. This settles the options for it."""
        self._export = export = export_of("events", table.columns)
        given = self._given
        remembered = {f"{name}_column" for name in self.layout.read}
        implied = {option: value for option, value in export.options.items() if option not in remembered}
        stated = SourceOptions.parse(given.model_dump(exclude_unset=True, exclude_none=True))
        self._options = stated.over(SourceOptions.parse(implied))
        if export.name and (notice := f"Recognised the layout of {export.name}.") not in self.notices:
            self.notices.append(notice)
        self.worths |= export.options.get("event_worth", {})
        named = [column for name in FIELDS if (column := self._named(name))]
        paths = [*export.paths, *named, *(column for own in self.layout.read.values() for column in own)]
        top = table.columns
        table, lists = flattened(table, paths)
        members, table = [column for column in table.columns if column not in top], export.with_columns(table)
        changes = self._beside_paths(members, table.columns)
        if lists and self._wanted("event_id", table.columns) is None:
            changes.setdefault("event_id_column", "")  # The elements of a list would share one id.
        if export.filter and (item := known.ITEM.matches(table.columns, self._wanted("item", table.columns))):
            own = export.filter.replace("{item}", quoted(item[0]))
            changes["filter"] = f"({given.filter}\n) and ({own})" if given.filter else own
        self._options = self._options.model_copy(update=changes)
        return table

    def _beside_paths(self, members: list[str], columns: list[str]) -> dict[str, str]:
        """Options for the fields that only a member of an opened object has the name of, as `events.ts`."""
        ends = [member.rpartition(".")[2] for member in members]
        found = {}
        for name, field in FIELDS.items():
            if self._wanted(name, columns) is None and not field.matches(columns):
                matches = field.matches(ends)
                if len(matches) == 1:
                    found[f"{name}_column"] = members[ends.index(matches[0])]
        # Beside a view or a purchase, a product's `rating` is its average, and not this user's.
        if "event_column" in found or known.EVENT_TYPE.matches(columns, self._wanted("event", columns)):
            found.pop("rating_column", None)
        return found

    def _cells(self, table: Table, found: dict[str, str]) -> dict[str, str]:
        """An expression for each field. An extra one that cannot be read is dropped from `found`."""
        cells = {}
        for name, column in list(found.items()):
            try:
                cells[name] = table.id(column) if name in IDS else table.text(column)
            except RecsysError as error:
                if name in REQUIRED or (name == "session" and "user" not in found):
                    raise
                if name not in EXTRAS or self._named(name):
                    raise OptionError(
                        f"{error} Or pass {FIELDS[name].flag} ''.", **FIELDS[name].naming("")
                    ) from error
                self.notices.append(f"No {name} is read. {error}")
                del found[name]
        return cells

    def _require_sessions(self, table: Table, found: dict[str, str]) -> None:
        """Accept a file without users only if it has sessions, and nothing suggests that it has users."""
        if "session" not in found:
            raise known.USER.missing(table.name, table.columns)
        # A tracker's export leaves the user out until someone logs in.
        if self._named("user") == "" or "session_column" in self._export.options:
            return
        keys = [key for key in known.USER_KEY.matches(table.columns) if key != found["session"]]
        if "user" in self.layout.read or keys:
            error = known.USER.missing(table.name, table.columns)
            message = f"{error} To keep its events under their sessions, pass --user-column ''."
            raise OptionError(message, user_column=next(iter(keys), ""))
        self.notices.append(
            f"{table.name} has no user column, so its events are kept under their sessions. "
            "If it has one, name it with --user-column."
        )

    def _read_values(self, table: Table, column: str) -> bool:
        """Parse the values of the file that was added last. Returns whether the column holds values."""
        file_number, is_unit_price = len(self.files), bool(known.UNIT_PRICE.matches([column]))
        self._session.run("load.read_values", file_number=file_number, is_unit_price=is_unit_price)
        numbers, unread, example = self._session.query("load.unread_values", file_number=file_number).row(0)
        if unread and (numbers or self._named("value")):
            self.notices.append(
                f"The column {column!r} of {table.name} has no number in {unread:,} rows, such as "
                f"{known.listed([example])}. Those events have no value."
            )
        return bool(numbers or not unread or self._named("value"))

    def _named(self, field: str) -> str | None:
        named: str | None = getattr(self._options, f"{field}_column")
        return named

    def _score(self, row: Sequence[str]) -> int:
        return sum(bool(FIELDS[name].matches(row, self._wanted(name, row))) for name in FIELDS)

    def _wanted(self, name: str, columns: Sequence[str]) -> str | None:
        named = self._named(name)
        return self.layout.column(name, columns) if named is None else named

    def _recognise(self, table: Table) -> dict[str, str]:
        found: dict[str, str] = {}
        has_sessions = known.SESSION.matches(table.columns, self._wanted("session", table.columns))
        # Columns that are named or remembered are taken first, so that no other field claims them.
        for name in sorted(
            FIELDS, key=lambda n: (self._named(n) is None, self._wanted(n, table.columns) is None)
        ):
            field = FIELDS[name]
            free = [column for column in table.columns if self._named(name) or column not in found.values()]
            named = self._wanted(name, free)
            # --title-column may name a column of the item file, so the log need not have it.
            if name == "title" and self._has_items and not field.matches(free, named):
                continue
            if name in EXTRAS and named is None:
                found |= self._extra(table, name, free)
                continue
            if name not in REQUIRED:
                field = replace(field, flag=f"{field.flag} NAME ('' for none)")
            is_required = name in REQUIRED and not (name == "user" and has_sessions)
            if name in REQUIRED and (named or is_required) and not field.matches(free, named):
                if (name, named) == ("time", ""):
                    continue
                taken = [*found.values(), *(c for other in FIELDS.values() for c in other.matches(free))]
                raise missing_column(table, field, named, taken)
            if named and not field.matches(free, named):
                raise field.missing(table.name, table.columns, named)
            column = field.find(table.name, free, named)
            if column and not named and known.plain(column) in self.layout.passed_over:
                if name == "title":
                    continue
                if name in self.layout.read:
                    raise RecsysError(
                        f"{table.name} lacks the log's {field.label} column {self.layout.read[name][0]!r}, "
                        f"and {column!r} was another column in earlier files. If it has the same values, "
                        f"name it with {field.flag}."
                    )
            if column:
                found[name] = column
        return {name: found[name] for name in FIELDS if name in found}

    def _extra(self, table: Table, name: str, columns: Sequence[str]) -> dict[str, str]:
        """An extra field's column, if just one has its name and was nothing else in earlier files."""
        field, taken = FIELDS[name], set(map(known.plain, self._options.ignored_columns))
        taken.update(self.layout.passed_over if name in self.layout.read else ())
        matches = field.matches([column for column in columns if known.plain(column) not in taken])
        if len(matches) > 1:
            self.notices.append(
                f"{table.name} has several possible {name} columns, so none is read: "
                f"{known.listed(matches)}. Choose one with {field.flag}."
            )
        return {name: matches[0]} if len(matches) == 1 else {}

    def _filter(self, table: Table, found: dict[str, str], fields: dict[str, str], condition: str) -> None:
        """Redefine `incoming.fields`, with `passes` judged on the source's own columns."""
        # The fields get other names for a moment, so that none hides a source column from the condition.
        hidden = select_list({f"recsys_{name}": expression for name, expression in fields.items()})
        restored = select_list({name: f"recsys_{name}" for name in fields})
        as_text = {c: table.text(c) if kind == "VARCHAR" else quoted(c) for c, kind in table.types.items()}
        # Ids stay text, except for an order's or a session's, so that `invoice > 1000` works.
        ids = [found.get(name) for name in IDS if name not in ("order", "session")]
        as_numbers = {
            column: f"incoming.number_of({as_text[column]})"
            for column in self._session.query("load.numeric_columns")["name"]
            if table.types[column] == "VARCHAR" and column not in ids
        }
        # `quantity > 0` needs numbers, but `invoice like 'C%'` needs text even where all are numbers.
        for columns in (as_text | as_numbers, as_text):
            try:
                # The session would take a nested column, such as `model.name`, for a scratch table.
                self._session.db.execute(
                    f"create or replace view incoming.fields as select {restored}, "
                    f"coalesce(({duckdb.SQLExpression(condition)})::boolean, false) as passes from "
                    f"(select {hidden}, {select_list(columns)} from incoming.source)"
                )
            except duckdb.Error as error:
                failure = error
            else:
                return
        raise RecsysError(
            f"Cannot apply --filter {condition!r} to {table.name}: {str(failure).splitlines()[0]} "
            f"Its columns are {known.listed(table.columns)}."
        ) from failure
