"""Reads and judges everything that a build will store, without writing to the warehouse."""

import os
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from recsys.warehouse import RecsysError, Session, SourceOptions
from recsys.warehouse.datasets.movielens import find_movielens
from recsys.warehouse.digests import sha256
from recsys.warehouse.ingest.judging import judge
from recsys.warehouse.ingest.pulling import Origin, after_reading, narrowed, origin_of
from recsys.warehouse.ingest.readers.columns import GENRE, listed
from recsys.warehouse.ingest.readers.entities import EntityReader, StagedFile, same_name
from recsys.warehouse.ingest.readers.event_types import copy_rules
from recsys.warehouse.ingest.readers.events import FIELDS, EventReader, Layout
from recsys.warehouse.ingest.readers.roles import Attribute
from recsys.warehouse.ingest.readers.sources import Source, as_database, expand, source_name
from recsys.warehouse.ingest.stored_log import StoredLog


@dataclass
class Staged:
    """Describes the tables that wait in the `incoming` schema."""

    options: SourceOptions
    # These options are stored with the log. They lack those that apply to this load alone.
    lasting: SourceOptions
    layout: Layout
    is_strict: bool
    attributes: list[Attribute]
    entity_files: list[StagedFile]
    # The name and SHA-256 of each file.
    sources: list[tuple[str, str]]
    columns: dict[str, str] = field(default_factory=dict)
    unused_columns: list[str] = field(default_factory=list)
    outcomes: dict[str, int] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def stage(
    session: Session,
    source: Source | None,
    entity_sources: dict[str, Source],
    given: SourceOptions,
    stored: StoredLog | None,
) -> Staged:
    """`stored` is the log that is being appended to, if any. Its warehouse is then attached."""
    if stored is None:
        copy_rules(session)
    options = given.over(stored.options) if stored else given
    if database := as_database(source):
        source = narrowed(database, stored.layout.origins.get("event") if stored else None)
    movielens = None if source is None else find_movielens(session, source)
    reading = movielens.options(options) if movielens else options.with_defaults(split="time")
    # The layout remembers the columns that earlier loads named. Those options are dropped here, so that a
    # file with other column names still loads.
    unnamed = {
        key: None for name in FIELDS if getattr(options, key := f"{name}_column") and not getattr(given, key)
    }
    events = EventReader(
        session,
        reading.model_copy(update=unnamed),
        deepcopy(stored.layout) if stored else Layout(),
        has_items="item" in entity_sources or stored is not None,
    )
    entities = EntityReader(session, reading, stored.attributes if stored else [])
    files: list[Source] = []
    if movielens:
        movielens.read(session, events, entities, options)
        files += [movielens.folder / name for name in movielens.edition.names]
    elif source is not None:
        events.read(source)
        if database := as_database(source):
            earlier = events.layout.origins.get("event")
            _remember(events, "event", after_reading(session, database, events.columns.get("time"), earlier))
        files += expand(source)
        if events.worths:
            reading = reading.over(SourceOptions(event_worth=events.worths))
        if reading.time_column == "":
            reading = _in_file_order(session, reading, stored)
    outcomes: dict[str, int] = {}
    if source is not None:
        has_real_dates = stored is not None and stored.has_real_dates
        # Counting every stored item's events takes long, and few loads have an id that calls for it.
        if stored and len(session.relation("load.doubtful_ids")):
            session.unite("incoming.stored_ids", {0: "load.stored_ids"})
        reading, outcomes = judge(
            session, events, reading, source_name(source), has_real_dates=has_real_dates
        )
    for entity, entity_source in entity_sources.items():
        entities.read(entity, entity_source)
        files += expand(entity_source)
        if database := as_database(entity_source):
            _remember(events, entity, origin_of(database))
    digests = [(str(as_database(file) or Path(source_name(file)).name), _digest(file)) for file in files]
    # MovieLens's time format is not stored, since a later append may write its times in another way.
    used = reading.model_copy(update={"time_format": options.time_format} | entities.chosen)
    return Staged(
        options=used,
        lasting=stored.lasting(used) if stored and files else used,
        layout=events.layout,
        is_strict=movielens is not None,
        attributes=list(entities.attributes.values()),
        entity_files=entities.staged,
        sources=digests,
        columns=events.columns,
        unused_columns=list(events.unused),
        outcomes=outcomes,
        notices=events.notices + entities.notices,
    )


def _remember(events: EventReader, part: str, origin: Origin) -> None:
    """The first database stays the one to pull from, so that loading an archive once does not replace it."""
    first = events.layout.origins.setdefault(part, origin)["source"]
    if first == origin["source"]:
        events.layout.origins[part] = origin
    else:
        events.notices.append(f"--append without a source still pulls from {first}.")


def _in_file_order(session: Session, options: SourceOptions, stored: StoredLog | None) -> SourceOptions:
    if stored and stored.has_real_dates:
        raise RecsysError("The stored log has times, so these events need theirs too.")
    if stored and "event" in stored.layout.origins:
        raise RecsysError("Without times, nothing tells a database's new rows. Build again with --replace.")
    last = session.select("select epoch(last_at)::bigint from features.totals").item() if stored else 0
    session.run("load.number_rows", last_second=last)
    return options.model_copy(update={"time_format": "seconds"})


def settled_genre(staged: Staged) -> str | None:
    """Check the options that name attributes, once it is known which stored ones stay. Returns the genre."""
    attributes = staged.attributes
    for column, role in staged.options.roles.items():
        roles = {a.role for a in attributes if same_name(column, a.attribute)}
        if not roles:
            names = listed([attribute.attribute for attribute in attributes]) or "none"
            raise RecsysError(f"--role names {column!r}, which is no attribute. The attributes are: {names}.")
        if role not in roles:
            raise RecsysError(
                f"{column!r} already has the role {min(roles)}. To change it, build with its --items or "
                "--users file and without --append."
            )
    named = staged.lasting.genre_column
    usable = [a.attribute for a in attributes if a.entity == "item" and a.role in ("category", "multi")]
    found = GENRE.matches(usable, named)
    if named and not found:
        raise RecsysError(
            f"--genre-column {named!r} is no category or multi-valued attribute of items. "
            f"Choose from: {listed(usable) or 'none'}, or give it such a --role."
        )
    return found[0] if found else None


def _digest(source: Source) -> str:
    """A file's SHA-256; empty for a data frame or a table of a database."""
    if not isinstance(source, str | os.PathLike) or not Path(source).is_file():
        return ""
    return sha256(Path(source))
