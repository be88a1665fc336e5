"""What served lists have earned, and how the variants of experiments compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from recsys.warehouse import RecsysError, Session

DIMENSIONS = ("day", "scenario", "variant", "model", "channel")


@dataclass(frozen=True)
class Results:
    credited: pl.DataFrame
    """The rows of `live.results_by`."""
    experiments: pl.DataFrame
    """The rows of `live.experiments`, without the metrics that the log does not have."""


def results(session: Session, by: Sequence[str], since: datetime | None) -> Results:
    """An experiment is judged from its start, whatever `since` is."""
    if unknown := [name for name in by if name not in DIMENSIONS]:
        raise RecsysError(f"Results go by {', '.join(DIMENSIONS)}, not by {unknown[0]!r}.")
    kept = {*by, *["scenario"] * ("variant" in by)}
    credited = session.select("from live.results_by(?::text[], ?::timestamp) order by all", list(by), since)
    experiments = session.query("report.experiments")
    return Results(credited.drop(name for name in DIMENSIONS if name not in kept), experiments)
