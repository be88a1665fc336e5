"""The time of a request that names none."""

from datetime import UTC, datetime, timedelta

from recsys.common.progress import log
from recsys.warehouse.engine.session import Session

# A log whose newest event is older than this is historical. To its model, every user would seem long gone.
CURRENT_FOR = timedelta(days=7)


def now() -> datetime:
    """The real time, as naive UTC."""
    return datetime.now(UTC).replace(tzinfo=None)


def model_time(session: Session, last_at: datetime, real_time: datetime) -> datetime:
    """The real time while the log is current, and otherwise the log's end. `last_at` is its newest event."""
    end = last_at
    if last_at > real_time:
        passed = session.query("scope.clock_span", earliest=real_time, latest=real_time)["occurred_at"]
        end = max(passed, default=real_time)
    if real_time - end <= CURRENT_FOR:
        return real_time
    log.info(
        "The log is historical, so lists are made as of its end (%s UTC), with today's availability", end
    )
    return end
