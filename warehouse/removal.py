"""Removes a run, or users' data, from the warehouse."""

import secrets
from collections.abc import Sequence

import polars as pl

from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.export import resolve_run
from recsys.warehouse.ingest.readers.spelling import as_stored
from recsys.warehouse.store import Warehouse, install


def remove_run(warehouse: Warehouse, run_id: int) -> None:
    with Session() as session, warehouse.writing(session):
        session.run("load.remove_run", run_id=resolve_run(session, run_id))


def stored_spellings(warehouse: Warehouse, user_ids: Sequence[str]) -> list[str]:
    """The ids as the warehouse spells them, which may be `7.0` for `7`."""
    with Session() as session, warehouse.reading(session):
        return as_stored(session, pl.DataFrame({"user_id": user_ids}), "user")["user_id"].to_list()


def remove_users(warehouse: Warehouse, user_ids: Sequence[str]) -> set[str]:
    """Delete the users' rows, note their erasure and rebuild the features. Returns those that had rows."""
    with Session() as session:
        session.put("scope.erased", pl.DataFrame({"user_id": user_ids}))
        with warehouse.writing(session):
            found = session.query("load.user_rows")
            session.run("load.note_erasures", secret=secrets.token_hex(32))
            session.run("load.remove_user")
            if session.select("from raw.events limit 1").is_empty():
                raise RecsysError(
                    "That would erase all the stored events. Delete the warehouse folder instead."
                )
            if found["is_in_features"].any():
                install(session, ["features"])
    return set(found["user_id"])
