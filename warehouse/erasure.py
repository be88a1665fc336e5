"""Remembers erased users by a keyed hash of their ids, and keeps them out of what is stored later."""

from collections.abc import Iterable

from recsys.warehouse import Session, scripts


def drop_erased(session: Session, staged_user_tables: Iterable[str]) -> int:
    """Delete the staged rows of erased users and their sessions, up to the erasure. Returns how many.

    In `Warehouse.writing`, call it before anything else reads `incoming`. A transaction can write to only
    one database, so a second connection deletes, and the first sees that only if it has not looked yet.
    """
    if not has_erasures(session):
        return 0
    conditions = {"incoming.events": "staged.occurred_at <= erased.erased_at"}
    conditions |= dict.fromkeys(["incoming.rejected", *staged_user_tables], "true")
    with session.db.cursor() as second:
        second.execute("use warehouse")
        dropped: int = second.execute(scripts()["load.drop_erased_visits"].code).fetchall()[0][0]
        for table, condition in conditions.items():
            dropped += second.execute(
                f"delete from {table} as staged using meta.erased_in('{table}') as erased "
                f"where staged.user_id = erased.user_id and {condition}"
            ).fetchall()[0][0]
        for table in conditions:
            size = f"select count(*) from {table}"
            if second.execute(size).fetchall() != session.db.execute(size).fetchall():
                raise RuntimeError(f"The transaction read `incoming` before erased users left {table}.")
    return dropped


def has_erasures(session: Session) -> bool:
    return not session.select("from meta.erasures limit 1").is_empty()
