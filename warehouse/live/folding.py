"""Applies the inbox's entries to the attached database, be it the warehouse or a copy of it."""

from dataclasses import dataclass, field
from itertools import groupby

import duckdb
import polars as pl

from recsys.warehouse import Session, as_stored
from recsys.warehouse.features import catch_up
from recsys.warehouse.live.entries import events_of, load_of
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


def fold(session: Session, inbox: Inbox, until: int, *, with_runs: bool = True) -> Folded:
    """Each transaction records how far it got, so that a kill repeats nothing."""
    folded = Folded(position_of(session))
    for entries in inbox.entries(folded.position, until):
        for kind, alike in groupby(entries, lambda entry: entry.kind):
            if kind == "events":
                folded.changed |= _fold_events(session, list(alike))
            elif kind == "load" or with_runs:
                for entry in alike:
                    _fold_files(session, inbox, entry, folded)
    if position_of(session) < until:
        _advance(session, until)
    folded.position = max(folded.position, until)
    return folded


def _fold_events(session: Session, entries: list[Entry]) -> set[str]:
    events = as_stored(session, events_of(entries), "user", "item").with_row_index("position", 1)
    session.put("incoming.accepted", events.with_columns(file_number=pl.lit(1)))
    with session.transaction():
        add_events(session, "incoming.accepted")
        _advance(session, entries[-1].position)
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
