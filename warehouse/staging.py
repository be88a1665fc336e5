"""Reads and judges everything that a build will store, without touching the warehouse."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import polars as pl

from recsys.warehouse.digests import sha256
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.judging import judge
from recsys.warehouse.readers.columns import GENRE, listed
from recsys.warehouse.readers.entities import EntityReader, same_name
from recsys.warehouse.readers.events import EventReader
from recsys.warehouse.readers.movielens import find_movielens
from recsys.warehouse.readers.roles import Attribute
from recsys.warehouse.readers.tables import Source, expand, source_name
from recsys.warehouse.session import Session
from recsys.warehouse.source_options import SourceOptions


@dataclass
class Staged:
    """Describes the tables that wait in the `incoming` schema."""

    options: SourceOptions
    is_strict: bool
    genre: str | None
    attributes: list[Attribute]
    entity_tables: list[tuple[str, str]]
    columns: dict[str, str] = field(default_factory=dict)
    unused_columns: list[str] = field(default_factory=list)
    outcomes: dict[str, int] = field(default_factory=dict)


def stage(
    session: Session,
    source: Source | None,
    entity_sources: dict[str, Source],
    options: SourceOptions,
    stored_attributes: Sequence[Attribute] | None,
) -> Staged:
    """`stored_attributes` are those of the log that is being appended to, if any."""
    session.run("load.start")
    movielens = None if source is None else find_movielens(session, source)
    reading = movielens.options(options) if movielens else options.with_defaults(split="time")
    events = EventReader(
        session, reading, has_items="item" in entity_sources or stored_attributes is not None
    )
    entities = EntityReader(session, reading, stored_attributes or [])
    files: list[Source] = []
    if movielens:
        movielens.read(session, events, entities)
        files += [movielens.folder / name for name in movielens.edition.names]
    elif source is not None:
        events.read(source)
        files += expand(source)
    outcomes: dict[str, int] = {}
    if source is not None:
        reading, outcomes = judge(session, events, reading, source_name(source))
    for entity, entity_source in entity_sources.items():
        entities.read(entity, entity_source)
        files += expand(entity_source)
    attributes = list(entities.attributes.values())
    for column in options.roles:
        if not any(same_name(column, attribute.attribute) for attribute in attributes):
            names = listed([attribute.attribute for attribute in attributes]) or "none"
            raise RecsysError(f"--role names {column!r}, which is no attribute. The attributes are: {names}.")
    schema = dict.fromkeys(("entity", "attribute", "role", "separator"), pl.String)
    session.put("incoming.attributes", pl.DataFrame([asdict(attribute) for attribute in attributes], schema))
    digests = [(Path(source_name(file)).name, _digest(file)) for file in files]
    session.put("incoming.sources", pl.DataFrame(digests, ["source_name", "sha256"], orient="row"))
    return Staged(
        # MovieLens times are seconds, but those of a later append need not be.
        options=reading.model_copy(update={"time_format": options.time_format}),
        is_strict=movielens is not None,
        genre=_genre(attributes, options.genre_column),
        attributes=attributes,
        entity_tables=entities.staged,
        columns=events.columns,
        unused_columns=list(events.unused),
        outcomes=outcomes,
    )


def _genre(attributes: Sequence[Attribute], named: str | None) -> str | None:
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
