"""The time of a request: as a caller gives it, or else by the clock."""

from datetime import UTC, date, datetime, timedelta

from recsys.common import log
from recsys.warehouse import RecsysError, Session
from recsys.warehouse.ingest.readers.requests import parse_time

Time = date | str | int
# A log whose newest event is older than this is historical. To its model, every user would seem long gone.
CURRENT_FOR = timedelta(days=7)


def now() -> datetime:
    """The real time, as naive UTC."""
    return datetime.now(UTC).replace(tzinfo=None)


def utc(time: Time | None) -> datetime | None:
    """A given time as naive UTC."""
    if time is not None and not isinstance(time, datetime):
        with Session() as session:
            return parse_time(session, str(time))
    try:
        return time.astimezone(UTC).replace(tzinfo=None) if time and time.tzinfo else time
    except OverflowError:
        raise RecsysError(f"The time {time} is outside the years 1 to 9999 in UTC.") from None


def model_time(session: Session, last_at: datetime, real_time: datetime) -> datetime:
    """The real time while the log is current, and otherwise the log's end. `last_at` is its newest event."""
    end = last_at
    if last_at > real_time:
        passed = session.query("intake.clock_span", earliest=real_time, latest=real_time)["occurred_at"]
        end = max(passed, default=real_time)
    if real_time - end <= CURRENT_FOR:
        return real_time
    log.info(
        "The log is historical, so lists are made as of its end (%s UTC), with today's availability", end
    )
    return end
