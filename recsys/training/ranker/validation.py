"""The requests that the ranker is judged by, their candidates and their baselines."""

from collections.abc import Iterator

import polars as pl

from recsys.models import Rows
from recsys.pipeline import VALIDATION, Candidates
from recsys.pipeline.parameters import Holdout
from recsys.pipeline.signals import candidate_rows
from recsys.requests import Requests
from recsys.settings import Settings
from recsys.training.ranker.lists import concatenate
from recsys.warehouse import RecsysError, Session

MOST_VALIDATION_REQUESTS = 8000


def validation_requests(session: Session, settings: Settings) -> pl.DataFrame:
    """The requests that the ranker is judged by. Their targets become `fit.validation_targets`."""
    if settings.holdout:
        session.set(Holdout(VALIDATION))
        requests, targets = session.query("intake.holdout_requests"), session.read("intake.holdout_targets")
        requests = requests.gather_every(len(requests) // MOST_VALIDATION_REQUESTS + 1)
    else:
        requests, targets = session.read("fit.requests").filter("for_validation"), session.read("fit.labels")
    targets = targets.filter("is_target").select("request", "item_key").join(requests, on="request")
    if targets.is_empty():
        raise RecsysError(
            "There is nothing to validate on: too few users like a new item towards the end of the log. "
            "It needs more events and distinct times, or `--repeats` if users mostly "
            "return to the same items."
        )
    session.put("fit.validation_targets", targets)
    return requests.join(targets, on="request", how="semi", maintain_order="left")


def validation_rows(candidates: Candidates, requests: pl.DataFrame) -> Rows:
    """The candidates of these requests. What the baselines find for them becomes `fit.baseline_ranks`."""
    session, found = candidates.session, []
    targets = session.read("fit.validation_targets").select("request", "item_key")

    def parts() -> Iterator[Rows]:
        for batch in candidates.batches(Requests(requests), "Validation"):
            yield candidate_rows(candidates.context)
            found.append(
                candidates.baselines(batch).cast(targets.schema).join(targets, targets.columns, "semi")
            )

    rows = concatenate(parts())
    session.put("fit.baseline_ranks", pl.concat(found))
    return rows
