"""Applies the inbox's entries to the attached database, be it the warehouse or a copy of it."""

from dataclasses import dataclass, field
from datetime import timedelta
from itertools import groupby

import duckdb
import polars as pl

from recsys.warehouse import Session, as_stored
from recsys.warehouse.features import catch_up
from recsys.warehouse.live.entries import events_of, load_of, shown_of
from recsys.warehouse.live.inbox import Entry, Inbox
from recsys.warehouse.runs import store_run
from recsys.warehouse.storing import add, add_events

# These mean that an entry does not fit the warehouse, so trying it again would not help.
_MISFITS = (duckdb.ProgrammingError, duckdb.DataError, duckdb.IntegrityError)


@dataclass
class Folded:
    position: int
    changed: set[str] = field(default_factory=set)
    """The stored tables that requests read, and that have changed."""
    faults: dict[int, str] = field(default_factory=dict)
    """Why the entries at these positions were passed over."""


def position_of(session: Session) -> int:
    return int(session.db.execute("from meta.inbox").fetchall()[0][0])


def fold(session: Session, inbox: Inbox, until: int, *, with_records: bool = True) -> Folded:
    """Each transaction records how far it got, so that a kill repeats nothing."""
    folded = Folded(position_of(session))
    for entries in inbox.entries(folded.position, until, with_records=with_records):
        # A server's events and lists alternate, and neither depends on the other.
        for has_files, alike in groupby(entries, lambda entry: entry.kind in ("load", "run")):
            if has_files:
                for entry in alike:
                    _fold_files(session, inbox, entry, folded)
            else:
                folded.changed |= _fold_lines(session, list(alike))
    if position_of(session) < until:
        _advance(session, until)
    folded.position = max(folded.position, until)
    return folded


def _fold_lines(session: Session, entries: list[Entry]) -> set[str]:
    events, shown = ([entry for entry in entries if entry.kind == kind] for kind in ("events", "shown"))
    if events:
        rows = as_stored(session, events_of(events), "user", "item").with_row_index("position", 1)
        session.put("incoming.accepted", rows.with_columns(file_number=pl.lit(1)))
    if shown:
        lists = shown_of(shown)
        session.put("incoming.shown", as_stored(session, lists, "user"))
    with session.transaction():
        _advance(session, entries[-1].position)
        if shown:
            session.run("fold.shown", oldest=lists["shown_at"][-1] - timedelta(lists["keep_days"][-1]))
        if not events:
            return set()
        add_events(session, "incoming.accepted")
        return catch_up(session)


def _fold_files(session: Session, inbox: Inbox, entry: Entry, folded: Folded) -> None:
    folder = inbox.files_of(entry.position)
    try:
        with session.transaction():
            if entry.kind == "load":
                folded.changed |= add(session, load_of(session, entry.body, folder))
            else:
                store_run(session, entry.body, folder)
            _advance(session, entry.position)
    except _MISFITS as error:
        folded.faults[entry.position] = str(error).splitlines()[0]


def _advance(session: Session, position: int) -> None:
    session.db.execute("update meta.inbox set position = ?", [position])
