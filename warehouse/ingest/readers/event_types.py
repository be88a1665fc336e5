"""Gives the event types of a load their worth, by the macros that will judge the stored events."""

import polars as pl

from recsys.warehouse import Session, SourceOptions


def copy_rules(session: Session) -> None:
    """There may be no warehouse yet, so the session gets its own copy of these stored macros."""
    session.run("create schema if not exists memory.raw")
    for macro in ("usual_worth", "worth", "is_liked", "verdict", "visitor_id"):
        session.run(f"raw.{macro}")


def event_types(session: Session, options: SourceOptions, first_file: int = 1) -> pl.DataFrame:
    """The types in `incoming.rows` that are not ignored."""
    return session.query(
        "load.event_types",
        options=options.to_store(),
        unliked=options.unliked_events,
        ignored=options.ignored_events,
        first_file=first_file,
    )
