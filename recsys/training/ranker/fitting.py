"""Fits the ranker on lists from the earlier recall model, which has not learned from their labels."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.common import log
from recsys.models import RANKERS, Context, Encoder, Rows
from recsys.models.rankers import judged
from recsys.pipeline import EVERYTHING, TRAIN, Candidates
from recsys.training.ranker.lists import training_lists
from recsys.training.ranker.task import RankingTask
from recsys.training.ranker.validation import validation_rows


@dataclass(frozen=True)
class RankingData:
    lists: Rows
    counts: dict[str, int]
    validation: Rows
    baselines: list[str]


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
    validated = Candidates(served if settings.holdout else earlier, EVERYTHING if by_time else last_split)
    return RankingData(lists, counts, validation_rows(validated, to_validate), validated.baseline_names)


def fit_ranker(context: Context, data: RankingData, folder: Path) -> dict[str, Any]:
    session, settings = context.session, context.settings
    folder.mkdir()
    ranker = RANKERS[settings.ranker.kind]
    samples = session.query(ranker.samples) if ranker.samples else data.lists.pairs
    encoder = Encoder.fit(session, settings.ranker, folder, data.lists, samples)
    task = RankingTask(context, encoder, data.lists, samples, data.validation, folder / ranker.file)
    fitted = ranker.fit(task) | {"epochs": task.epochs, "best_epoch": task.best_epoch}
    scores, _ = judged(ranker.load(task.file, session.threads)(encoder(data.validation)))
    accuracy = task.accuracy(scores, data.baselines)
    verdict = session.query("fit.validation_verdict").row(0, named=True)
    return {
        "lists": data.counts,
        "ranker": fitted,
        "validation_requests": verdict["requests"],
        "verdict": verdict,
        "baselines": data.baselines,
        **accuracy,
    }
