"""Remembers erased users by a keyed hash of their ids, and keeps them out of what is stored later."""

from collections.abc import Iterable

from recsys.warehouse.session import Session


def drop_erased(session: Session, staged_user_tables: Iterable[str]) -> int:
    """Inside `Warehouse.writing`, delete the staged rows of erased users. Returns how many there were.

    Events from after a user's erasure stay.
    """
    if not has_erasures(session):
        return 0
    conditions = {"incoming.events": "staged.occurred_at <= erased.erased_at"}
    conditions |= dict.fromkeys(["incoming.rejected", *staged_user_tables], "true")
    dropped = 0
    for table, condition in conditions.items():
        session.put("incoming.erased", session.query("load.erased_among", named=table))
        dropped += session.db.execute(
            f"delete from {table} as staged using incoming.erased "
            f"where staged.user_id = erased.user_id and {condition}"
        ).fetchall()[0][0]
    return dropped


def has_erasures(session: Session) -> bool:
    return not session.select("from meta.erasures limit 1").is_empty()
