"""Removes a run or users' data from the warehouse, and withdraws items."""

import secrets
from collections.abc import Sequence

import polars as pl

from recsys.warehouse import RecsysError, Session, as_stored
from recsys.warehouse.export import resolve_run
from recsys.warehouse.features import rebuild
from recsys.warehouse.ingest.filters import without_users
from recsys.warehouse.ingest.stored_log import StoredLog
from recsys.warehouse.live.entries import post_load
from recsys.warehouse.runs import STAGE_TABLES
from recsys.warehouse.store import Warehouse
from recsys.warehouse.storing import Load

_OF_LOG = ("raw.events", "raw.users", "raw.rejected_events", "live.lists")
_OF_REQUESTS = (*STAGE_TABLES, "stages.features", "stages.sessions")
_OF_EVALUATIONS = ("eval.targets", "eval.ranks", "eval.baselines")
_OF_RUNS = (*_OF_REQUESTS, *_OF_EVALUATIONS, "eval.items", "eval.metrics", "stages.catalogue", "stages.runs")
# The column that names the user in each table that has one. An evaluation's request id is its user's id.
USER_COLUMNS = dict.fromkeys(_OF_LOG + _OF_REQUESTS, "user_id") | dict.fromkeys(_OF_EVALUATIONS, "request_id")


def remove_run(warehouse: Warehouse, run_id: int) -> None:
    with Session() as session, warehouse.writing(session):
        run_id = resolve_run(session, run_id)
        for table in _OF_RUNS:
            session.run(f"delete from {table} where run_id = $run_id", run_id=run_id)


def withdraw_items(warehouse: Warehouse, item_ids: Sequence[str]) -> None:
    with Session() as session:
        with warehouse.reading(session):
            stored = as_stored(session, pl.DataFrame({"item_id": item_ids}), "item")["item_id"].to_list()
            for unknown in session.query("intake.unknown_ids", ids=stored, entity="item")["id"]:
                raise RecsysError(f"The item {unknown!r} is not in the warehouse, so nothing was withdrawn.")
        post_load(warehouse.inbox, session, Load(withdrawn_items=stored))
        warehouse.deliver(session)


def stored_spellings(warehouse: Warehouse, user_ids: Sequence[str]) -> list[str]:
    """The ids as the warehouse spells them, which may be `7.0` for `7`."""
    with Session() as session, warehouse.reading(session):
        return as_stored(session, pl.DataFrame({"user_id": user_ids}), "user")["user_id"].to_list()


def own_sessions(warehouse: Warehouse, user_ids: Sequence[str]) -> list[str]:
    """The user ids that stand for the sessions in which these users, and no others, signed in."""
    with Session() as session, warehouse.reading(session):
        session.put("incoming.named_users", pl.DataFrame({"user_id": user_ids}))
        return session.query("load.own_sessions")["user_id"].to_list()


def remove_users(warehouse: Warehouse, user_ids: Sequence[str]) -> set[str]:
    """Delete the users' rows, note their erasure and rebuild the features. Returns those that had rows."""
    with Session() as session:
        session.put("incoming.named_users", pl.DataFrame({"user_id": user_ids}))
        with warehouse.writing(session):
            found = session.query("load.user_rows")
            log = StoredLog.read(session)
            condition = log and without_users(log.options.filter, log.layout.read.get("user", []), user_ids)
            session.run("load.remove_user", secret=secrets.token_hex(32), condition=condition)
            for table, column in USER_COLUMNS.items():
                named = f"{column} in (from incoming.named_users)"
                if table in _OF_REQUESTS:
                    named += " or request_id in (select meta.named_in(user_id) from incoming.named_users)"
                session.run(f"delete from {table} where {named}")
            if session.select("from raw.events limit 1").is_empty():
                raise RecsysError(
                    "That would erase all the stored events. Delete the warehouse folder instead."
                )
            if found["is_in_features"].any():
                rebuild(session)
    return set(found["user_id"])
