"""The order of day and month, and what to say of a time that cannot be read."""

from recsys.warehouse import OptionError, RecsysError, Session

SPELLINGS = "Write times as 2024-03-31, 2024-03-31T18:00:00Z, or Unix seconds or milliseconds."


def date_order(session: Session, name: str, table: str, column: str, fix: str) -> str | None:
    """`day-first` or `month-first`, as a column's dates prove it; None if it has no such dates."""
    found = session.query("load.date_order", source=table, wanted=column).row(0, named=True)
    if found["are_day_numbers"]:
        raise RecsysError(
            f"{name} has times that look like a spreadsheet's day numbers, such as 45382. {SPELLINGS} "
            "For events whose times really are seconds, pass --time-format seconds."
        )
    if found["are_compact"]:
        raise RecsysError(
            f"{name} has times such as {found['first']}, which could be dates or Unix times. {SPELLINGS} For "
            "events, pass their --time-format, such as %Y%m%d%H or %y%m%d, or --time-format seconds."
        )
    if found["example"] is None:
        return None
    if found["day_first"] == found["month_first"]:
        raise OptionError(
            f"{name} has dates such as {found['example']!r}, and does not show whether the day or the month "
            f"comes first. {fix}",
            date_order="day-first",
        )
    return "day-first" if found["day_first"] else "month-first"
