"""Loads sources into the warehouse, all or nothing: as a new log, or as an addition to the stored one."""

import json
from collections.abc import Mapping
from dataclasses import asdict, replace as with_fields
from typing import Any

from recsys.warehouse import OptionError, RecsysError, Session, Source, SourceOptions
from recsys.warehouse.engine.connection import records
from recsys.warehouse.erasure import drop_erased
from recsys.warehouse.features import rebuild
from recsys.warehouse.ingest.matching import check_matches
from recsys.warehouse.ingest.readers.spelling import respell_load
from recsys.warehouse.ingest.rebuilding import clear
from recsys.warehouse.ingest.refusals import can_be_repeated, whole_refusal
from recsys.warehouse.ingest.source_options import NOT_STORED
from recsys.warehouse.ingest.staging import Staged, settled_genre, stage
from recsys.warehouse.ingest.stored_log import StoredLog
from recsys.warehouse.ingest.validation import validate, validate_addition
from recsys.warehouse.live.entries import post_load
from recsys.warehouse.schema import install
from recsys.warehouse.store import Warehouse
from recsys.warehouse.storing import Load, store

LEFT_OUT = ("filtered", "ignored", "rejected", "total", "erased")
# An event's place in the log is a 32-bit integer.
MOST_EVENTS = 2_000_000_000
SAMPLE_ROWS = 5
Account = dict[str, Any]
_PARTS = ("events", "titles", "rejected")


def build_features(
    warehouse: Warehouse,
    source: Source | None,
    *,
    items: Source | None = None,
    users: Source | None = None,
    options: Mapping[str, object] | None = None,
    append: bool = False,
    replace: bool = False,
    dry_run: bool = False,
) -> Account:
    """Store a log, or add to the stored one. Returns `features.summary` with an account of the load."""
    entity_sources = {name: given for name, given in (("item", items), ("user", users)) if given is not None}
    if append and replace:
        raise RecsysError("--append keeps the stored events and --replace drops them. Pass only one.")
    options = dict(options or {})
    if append and source is None and not entity_sources and options.keys() <= NOT_STORED:
        entity_sources = _stored_origins(warehouse)
        source = entity_sources.pop("event", None)
    if source is None and not (append and (entity_sources or options)):
        raise RecsysError("Name a SOURCE of events, or pass --append with --items, --users or new rules.")

    def load(fixes: Mapping[str, object], *, is_trial: bool = True) -> Account:
        chosen = SourceOptions.parse({**options, **fixes})
        with Session() as session:
            if append:
                return _append(warehouse, session, source, entity_sources, chosen, is_trial=is_trial)
            target = Warehouse(session.scratch / "trial") if is_trial else warehouse
            return _build(target, session, source, entity_sources, chosen, replace=replace)

    try:
        return load({}, is_trial=dry_run)
    except OptionError as error:
        if not all(can_be_repeated(own) for own in (source, *entity_sources.values()) if own is not None):
            raise
        arguments = {"source": source, **{f"{entity}s": own for entity, own in entity_sources.items()}}
        modes = {"append": append, "replace": replace, "warehouse": warehouse.folder}
        raise whole_refusal(error, arguments | modes | options, load) from error


def _stored_origins(warehouse: Warehouse) -> dict[str, Source]:
    with Session() as session, warehouse.reading(session):
        stored = StoredLog.read(session)
    return {part: origin["source"] for part, origin in stored.layout.origins.items()} if stored else {}


def _append(
    warehouse: Warehouse,
    session: Session,
    source: Source | None,
    entity_sources: dict[str, Source],
    chosen: SourceOptions,
    *,
    is_trial: bool,
) -> Account:
    warehouse.require_file()
    with warehouse.loading():
        with warehouse.reading(session):
            load, account = prepare_addition(session, source, entity_sources, chosen)
            if is_trial:
                return _summary(session) | account
        position = post_load(warehouse.inbox, session, load)
    session.reset("incoming")
    if holder := warehouse.deliver(session):
        account["notices"].append(f"This load waits in the inbox until {holder} lets go of the warehouse.")
    if fault := warehouse.inbox.fault_of(position):
        raise RecsysError(f"The load does not fit the warehouse, so nothing was stored: {fault}")
    with warehouse.reading(session):
        return _summary(session) | account


def prepare_addition(
    session: Session, source: Source | None, entity_sources: dict[str, Source], chosen: SourceOptions
) -> tuple[Load, Account]:
    """Read, judge and check an addition to the attached warehouse, without writing to that."""
    stored = StoredLog.read(session)
    assert stored is not None
    if source is not None:
        stored.require_same_judgement(chosen)
    session.unite("incoming.known_ids", {0: "load.known_ids"})
    staged = stage(session, source, entity_sources, chosen, stored)
    respell_load(session, staged.entity_files, append=True)
    staged.notices += check_matches(session, staged.entity_files, append=True)
    _leave_out_erased(session, staged, _staged_sizes(session))
    span = session.select(
        "select min(occurred_at) as first_at, max(occurred_at) as last_at from incoming.events"
    )
    session.run("load.drop_stored", **span.row(0, named=True))
    load, account = _described(session, staged, stored)
    log, attributes = session.row("meta.log"), session.read("meta.attributes").to_dicts()
    validate_addition(session, staged.entity_files, log | load.log)
    session.drop_temporary_tables()
    # It says only what it changes, so that it undoes nothing that is accepted before it is folded.
    news = {name: value for name, value in load.log.items() if value != log[name]}
    return with_fields(
        load, log=news, attributes=[a for a in load.attributes if a not in attributes]
    ), account


def _build(
    warehouse: Warehouse,
    session: Session,
    source: Source | None,
    entity_sources: dict[str, Source],
    chosen: SourceOptions,
    *,
    replace: bool,
) -> Account:
    staged = stage(session, source, entity_sources, chosen, None)
    _require_events(staged)
    respell_load(session, staged.entity_files, append=False)
    staged.notices += check_matches(session, staged.entity_files, append=False)
    before = _staged_sizes(session)
    # The transaction can write only to the warehouse, so the scratch that it reads is built first.
    for name in ("incoming.titles", "incoming.matched_events"):
        session.need(name)
    warehouse.folder.mkdir(parents=True, exist_ok=True)
    with warehouse.loading(), warehouse.writing(session, create=True):
        _leave_out_erased(session, staged, before)
        _require_events(staged)
        stored = StoredLog.read(session)
        if stored and clear(session, staged, stored, entity_sources, replace=replace):
            staged.is_strict &= stored.is_strict
        load, account = _described(session, staged, None)
        store(session, load)
        session.run("load.add_events")
        install(session, ["raw", "checks"])
        validate(session)
        rebuild(session)
        return _summary(session) | account


def _require_events(staged: Staged) -> None:
    if not staged.outcomes.get("kept"):
        left_out = ", ".join(f"{rows:,} {outcome}" for outcome, rows in staged.outcomes.items() if rows)
        raise RecsysError(
            f"The source has no events to store ({left_out or 'no rows'}). Check it and the options."
        )


def _staged_sizes(session: Session) -> dict[str, int]:
    return session.query("load.staged_sizes").row(0, named=True)


def _leave_out_erased(session: Session, staged: Staged, before: dict[str, int]) -> None:
    """`before` are the staged sizes, read outside any transaction as `drop_erased` requires."""
    if erased := drop_erased(session, [file.table for file in staged.entity_files if file.entity == "user"]):
        for outcome, rows in _staged_sizes(session).items():
            staged.outcomes[outcome] = staged.outcomes.get(outcome, 0) - (before[outcome] - rows)
        staged.outcomes["erased"] = erased


def _described(session: Session, staged: Staged, continued: StoredLog | None) -> tuple[Load, Account]:
    """What is staged as a load, and what storing it will come to."""
    genre, sizes = (
        settled_genre(staged),
        {part: len(session.relation(f"from incoming.{part}")) for part in _PARTS},
    )
    if sizes["events"] + session.query("load.sizes")["events"].item() > MOST_EVENTS:
        raise RecsysError(
            f"A warehouse holds up to {MOST_EVENTS:,} events. Leave older ones out with --filter."
        )
    tables = {part: f"incoming.{part}" for part in _PARTS if sizes[part]}
    tables |= {f"{file.entity}_{number}": file.table for number, file in enumerate(staged.entity_files)}
    load = Load(tables, _log(staged, genre, continued), list(map(asdict, staged.attributes)), staged.sources)
    parts = {f"{file.entity}s": file.table for file in staged.entity_files}
    samples = {
        name: records(session.db.execute(f"from {table} limit {SAMPLE_ROWS}"))
        for name, table in ({"events": "incoming.events"} | parts).items()
    }
    return load, _counts(session, staged, sizes["events"]) | _account(staged, genre) | {"samples": samples}


def _counts(session: Session, staged: Staged, events: int) -> dict[str, int]:
    counts = {"added_events": events, "skipped_events": staged.outcomes.get("kept", 0) - events}
    for entity in ("item", "user"):
        ids = [
            f"select {entity}_id from {file.table}" for file in staged.entity_files if file.entity == entity
        ]
        given = " union all ".join(ids)
        added = len(session.relation(f"({given}) except select {entity}_id from raw.{entity}s")) if ids else 0
        counts[f"added_{entity}s"] = added
        counts[f"updated_{entity}s"] = len(session.relation(given)) - added if ids else 0
    return counts | {f"{outcome}_rows": staged.outcomes.get(outcome, 0) for outcome in LEFT_OUT}


def _log(staged: Staged, genre: str | None, continued: StoredLog | None) -> dict[str, Any]:
    """The row of meta.log."""
    options = staged.lasting
    lowest, highest = options.rating_scale or (None, None)
    # A type that is ignored from now on may have stored events, and those must stay unliked.
    still_unliked = set(continued.unliked_events if continued else ())
    still_unliked -= {*options.liked_events, *options.event_worth}
    return {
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


def _account(staged: Staged, genre: str | None) -> Account:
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


def _summary(session: Session) -> Account:
    kinds = session.select(
        "select * exclude (is_purchase) from raw.event_types order by worth desc, event_type"
    )
    worths = [kind | {"worth": round(kind["worth"], 6)} for kind in kinds.to_dicts()]
    return session.row("features.summary") | {"worths": worths}
