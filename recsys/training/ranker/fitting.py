"""Fits the ranker on lists from the earlier recall model, which has not learned from their labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.common import log
from recsys.models import RANKERS, Context, Encoder, Rows
from recsys.pipeline import EVERYTHING, TRAIN, VALIDATION, Candidates
from recsys.pipeline.parameters import Holdout
from recsys.settings import Settings
from recsys.training.ranker.lists import training_lists, validation_rows
from recsys.training.ranker.task import RankingTask, validation_accuracy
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
    targets = targets.filter("is_target").join(requests, on="request", how="semi")
    if targets.is_empty():
        raise RecsysError(
            "There is nothing to validate on: too few users like a new item towards the end of the log. "
            "It needs more events and distinct times, or `--repeats` if users mostly "
            "return to the same items."
        )
    session.put("fit.validation_targets", targets)
    return requests.join(targets, on="request", how="semi", maintain_order="left")


@dataclass(frozen=True)
class RankingData:
    lists: Rows
    counts: dict[str, int]
    validation: Rows
    popular: pl.DataFrame
    """The popularity baseline's lists for the validation requests."""


def ranking_data(
    earlier: Context, served: Context, to_validate: pl.DataFrame, cluster: Cluster | None = None
) -> RankingData:
    session, settings = served.session, served.settings
    by_time = session.row("meta.log")["split"] == "time"
    last_split = TRAIN if settings.holdout else EVERYTHING
    log.info("Making the ranker's lists")
    to_learn = session.read("fit.requests").filter(for_validation=False)
    lists, counts = training_lists(earlier, last_split, to_learn, cluster)
    # A serving model has learned from everything, so only the earlier model can be validated in its place.
    judged = Candidates(served if settings.holdout else earlier, EVERYTHING if by_time else last_split)
    return RankingData(lists, counts, *validation_rows(judged, to_validate))


def fit_ranker(context: Context, data: RankingData, folder: Path) -> dict[str, Any]:
    session, settings = context.session, context.settings
    folder.mkdir()
    ranker = RANKERS[settings.ranker.kind]
    samples = session.query(ranker.samples) if ranker.samples else data.lists.pairs
    encoder = Encoder.fit(session, settings.ranker, folder, data.lists, samples)
    task = RankingTask(context, encoder, data.lists, samples, data.validation, folder / ranker.file)
    return {
        "lists": data.counts,
        "ranker": ranker.fit(task) | {"epochs": task.epochs, "best_epoch": task.best_epoch},
        "validation_requests": session.read("fit.validation_targets")["request"].n_unique(),
        "validation": task.accuracy(ranker.load(task.file, session.threads)(encoder(data.validation))),
        "popular": validation_accuracy(session, data.popular),
    }
