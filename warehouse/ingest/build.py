"""Loads sources into the warehouse and rebuilds the features, all or nothing."""

import json
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

from recsys.warehouse import RecsysError, Session, Source, SourceOptions, scripts
from recsys.warehouse.erasure import drop_erased
from recsys.warehouse.ingest.matching import check_matches
from recsys.warehouse.ingest.readers.spelling import respell_load
from recsys.warehouse.ingest.rebuilding import clear
from recsys.warehouse.ingest.staging import Staged, settled_genre, stage
from recsys.warehouse.ingest.stored_log import StoredLog
from recsys.warehouse.ingest.validation import validate
from recsys.warehouse.store import Warehouse, install

LEFT_OUT = ("filtered", "ignored", "rejected", "total", "erased")
# An event's place in the log is a 32-bit integer.
MOST_EVENTS = 2_000_000_000


def build_features(
    warehouse: Warehouse,
    source: Source | None,
    *,
    items: Source | None = None,
    users: Source | None = None,
    options: Mapping[str, object] | None = None,
    append: bool = False,
    replace: bool = False,
) -> dict[str, Any]:
    """Store a log, or add to the stored one. Returns `features.summary` with an account of the load."""
    entity_sources = {name: given for name, given in (("item", items), ("user", users)) if given is not None}
    if append and replace:
        raise RecsysError("--append keeps the stored events and --replace drops them. Pass only one.")
    if source is None and not (append and (entity_sources or options)):
        raise RecsysError("Name a SOURCE of events, or pass --append with --items, --users or new rules.")
    chosen = SourceOptions.parse(options or {})
    with Session() as session:
        continued = None
        if append:
            with warehouse.reading(session):
                continued = StoredLog.read(session)
                session.run("load.note_stored_ids")
        if continued and source is not None:
            continued.require_same_judgement(chosen)
        staged = stage(session, source, entity_sources, chosen, continued)
        if not append:
            _require_events(staged)
        with warehouse.reading(session) if append else nullcontext():
            respell_load(session, staged.entity_files, append=append)
        staged.notices += check_matches(session, staged.entity_files, append=append)
        before = session.query("load.staged_sizes").row(0, named=True)
        # The transaction can write only to the warehouse, so the scratch that it reads is built first.
        for name in scripts()["load.add_events"].references:
            session.need(name)
        with warehouse.writing(session, create=not append):
            _leave_out_erased(session, staged, before)
            stored = StoredLog.read(session)
            if append and stored != continued:
                raise RecsysError("Another build changed the warehouse's options meanwhile. Run this again.")
            if not append:
                _require_events(staged)
            if stored and not append and clear(session, staged, stored, entity_sources, replace=replace):
                staged.is_strict &= stored.is_strict
            genre = settled_genre(staged)
            counts = _store(session, staged)
            _describe(session, staged, genre, continued)
            install(session, ["raw", "checks"])
            validate(session)
            install(session, ["features"])
            kinds = session.select("from raw.event_types order by worth desc, event_type").to_dicts()
            worths = [kind | {"worth": round(kind["worth"], 6)} for kind in kinds]
            return session.row("features.summary") | counts | _account(staged, genre) | {"worths": worths}


def _require_events(staged: Staged) -> None:
    if not staged.outcomes.get("kept"):
        left_out = ", ".join(f"{rows:,} {outcome}" for outcome, rows in staged.outcomes.items() if rows)
        raise RecsysError(
            f"The source has no events to store ({left_out or 'no rows'}). Check it and the options."
        )


def _leave_out_erased(session: Session, staged: Staged, before: dict[str, int]) -> None:
    """`before` are the staged sizes, read outside the transaction as `drop_erased` requires."""
    if erased := drop_erased(session, [file.table for file in staged.entity_files if file.entity == "user"]):
        for outcome, rows in session.query("load.staged_sizes").row(0, named=True).items():
            staged.outcomes[outcome] = staged.outcomes.get(outcome, 0) - (before[outcome] - rows)
        staged.outcomes["erased"] = erased


def _store(session: Session, staged: Staged) -> dict[str, int]:
    before = session.query("load.sizes").row(0, named=True)
    given_rows = {"item": 0, "user": 0}
    for entity, table, *_ in staged.entity_files:
        update = f"create or replace table raw.{entity}s as {scripts()['load.updated_entities'].code}"
        rows = session.relation(f"from {table}")
        session.run(update, stored=f"raw.{entity}s", staged=table, staged_columns=rows.columns)
        given_rows[entity] += len(rows)
    session.run("load.add_events")
    after = session.query("load.sizes").row(0, named=True)
    if after["events"] > MOST_EVENTS:
        raise RecsysError(
            f"A warehouse holds up to {MOST_EVENTS:,} events. Leave older ones out with --filter."
        )
    counts = {f"added_{name}": after[name] - before[name] for name in after}
    counts["skipped_events"] = staged.outcomes.get("kept", 0) - counts["added_events"]
    counts |= {f"updated_{entity}s": n - counts[f"added_{entity}s"] for entity, n in given_rows.items()}
    return counts | {f"{outcome}_rows": staged.outcomes.get(outcome, 0) for outcome in LEFT_OUT}


def _describe(session: Session, staged: Staged, genre: str | None, continued: StoredLog | None) -> None:
    options = staged.lasting
    lowest, highest = options.rating_scale or (None, None)
    # A type that is ignored from now on may have stored events, and those must stay unliked.
    still_unliked = set(continued.unliked_events if continued else ())
    still_unliked -= {*options.liked_events, *options.event_worth}
    log = {
        "split": options.split,
        # MovieLens's stricter rules end with an append, since a live log has re-ratings and unlisted users.
        "is_strict": staged.is_strict and not continued,
        "rating_min": lowest,
        "rating_max": highest,
        "liked_from": options.liked_from,
        "low_to": options.low_to,
        "genre_attribute": genre,
        "unliked_events": sorted({*options.unliked_events, *still_unliked}),
        "options": options.to_store(),
        "layout": json.dumps(asdict(staged.layout)),
    }
    session.run("load.describe_log", log=log, attributes=list(map(asdict, staged.attributes)))


def _account(staged: Staged, genre: str | None) -> dict[str, Any]:
    return {
        "columns": staged.columns,
        "unused_columns": staged.unused_columns,
        "roles": {
            entity: {a.attribute: a.role for a in staged.attributes if a.entity == entity}
            for entity in ("item", "user")
        },
        "genre_attribute": genre,
        "notices": staged.notices,
        "options": staged.options.model_dump(),
    }
