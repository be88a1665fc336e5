"""Loads sources into the warehouse and rebuilds the features, all or nothing."""

import json
from collections.abc import Mapping
from typing import Any

from recsys.warehouse.errors import RecsysError
from recsys.warehouse.readers.roles import Attribute
from recsys.warehouse.readers.tables import Source
from recsys.warehouse.session import Session
from recsys.warehouse.source_options import SourceOptions
from recsys.warehouse.staging import Staged, stage
from recsys.warehouse.store import Warehouse, install
from recsys.warehouse.validation import validate

LEFT_OUT = ("filtered", "ignored", "rejected")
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
    if source is None and not (append and entity_sources):
        raise RecsysError("Name a SOURCE of events, or pass --append with --items or --users.")
    chosen = SourceOptions.parse(options or {})
    with Session() as session:
        stored = None
        if append:
            with warehouse.reading(session):
                stored = _stored_rules(session)
            chosen = chosen.over(stored[0])
        staged = stage(session, source, entity_sources, chosen, stored[1] if stored else None)
        if not append and not staged.outcomes.get("kept"):
            left_out = ", ".join(f"{rows:,} {outcome}" for outcome, rows in staged.outcomes.items())
            raise RecsysError(
                f"The source has no events to store ({left_out or 'no rows'}). Check it and the options."
            )
        with warehouse.writing(session, create=not append):
            if append and _stored_rules(session) != stored:
                raise RecsysError("Another build changed the warehouse's options meanwhile. Run this again.")
            if not append:
                _clear(session, replace=replace)
            counts = _store(session, staged, append=append)
            install(session, ["raw", "checks"])
            validate(session)
            install(session, ["features"])
            return session.row("features.summary") | counts | _account(staged)


def _stored_rules(session: Session) -> tuple[SourceOptions, list[Attribute]]:
    log = session.row("meta.log")
    values = {name: log[name] for name in ("split", "liked_from", "low_to")} | json.loads(
        log["options"] or "{}"
    )
    return SourceOptions.parse(values), [
        Attribute(**row) for row in session.read("meta.attributes").to_dicts()
    ]


def _clear(session: Session, *, replace: bool) -> None:
    is_at_risk = not replace and session.query("load.sizes")["events"].item()
    dropped = session.query("load.dropped_events").item() if is_at_risk else 0
    if dropped:
        raise RecsysError(
            f"This build would drop {dropped:,} stored events that the source lacks. Pass --append to add "
            "to them, --replace to drop them, or build in another --warehouse."
        )
    session.run("load.clear")


def _store(session: Session, staged: Staged, *, append: bool) -> dict[str, int]:
    before = session.query("load.sizes").row(0, named=True)
    for entity, table in staged.entity_tables:
        columns = session.select("from query_table(?) limit 0", table).columns
        session.run(f"load.update_{entity}s", staged=table, staged_columns=columns)
    options = staged.options
    lowest, highest = options.rating_scale or (None, None)
    session.run("load.add_events")
    session.run(
        "load.describe_log",
        split=options.split,
        # A live log has re-ratings and unlisted users, so appending ends MovieLens's stricter rules.
        is_strict=staged.is_strict and not append,
        rating_min=lowest,
        rating_max=highest,
        liked_from=options.liked_from,
        low_to=options.low_to,
        genre=staged.genre,
        unliked_events=options.unliked_events,
        options=options.to_store(),
    )
    after = session.query("load.sizes").row(0, named=True)
    if after["events"] > MOST_EVENTS:
        raise RecsysError(
            f"A warehouse holds up to {MOST_EVENTS:,} events. Leave older ones out with --filter."
        )
    counts = {f"added_{name}": after[name] - before[name] for name in after}
    counts["skipped_events"] = staged.outcomes.get("kept", 0) - counts["added_events"]
    for entity in ("item", "user"):
        tables = [table for kind, table in staged.entity_tables if kind == entity]
        rows = sum(session.select("select count(*) from query_table(?)", table).item() for table in tables)
        counts[f"updated_{entity}s"] = rows - counts[f"added_{entity}s"]
    return counts | {f"{outcome}_rows": staged.outcomes.get(outcome, 0) for outcome in LEFT_OUT}


def _account(staged: Staged) -> dict[str, Any]:
    return {
        "columns": staged.columns,
        "unused_columns": staged.unused_columns,
        "roles": {
            entity: {a.attribute: a.role for a in staged.attributes if a.entity == entity}
            for entity in ("item", "user")
        },
        "genre_attribute": staged.genre,
        "options": staged.options.model_dump(),
    }
