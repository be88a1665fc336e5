"""One peer, in the peers' environment: run.py NAME EVENTS.csv

EVENTS.csv has user_id, item_id, seq, split and liked. The peer trains on the train split and makes every
user's list. The JSON that it prints has the Recall@20 of the liked test events, and times.
"""

import json
import os
import sys
import time
from contextlib import redirect_stdout
from statistics import median

import pandas as pd
from implicit.als import AlternatingLeastSquares
from rectools.dataset import Dataset
from rectools.model_selection import LastNSplitter
from rectools.models import EASEModel, ImplicitALSWrapperModel, PopularModel
from rectools.models.base import ModelBase

CORES = len(os.sched_getaffinity(0))
SINGLE_REQUESTS = 40
# The three generators together give as many candidates as our ranker scores.
CANDIDATES = 50


def sasrec() -> ModelBase:
    from pytorch_lightning import Trainer, seed_everything
    from rectools.models import SASRecModel

    seed_everything(0)
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return SASRecModel(
        n_factors=64,
        n_blocks=2,
        n_heads=1,
        session_max_len=100,
        loss="softmax",
        dropout_rate=0.1,
        lr=0.003,
        batch_size=64,
        get_trainer_func=lambda: Trainer(
            accelerator="cpu", max_epochs=20, enable_model_summary=False, **quiet
        ),
    )


def ease() -> ModelBase:
    return EASEModel(regularization=500, recommend_n_threads=CORES)


def als() -> ModelBase:
    factors = AlternatingLeastSquares(
        factors=64, regularization=10, alpha=2, num_threads=CORES, random_state=0
    )
    return ImplicitALSWrapperModel(factors)


def two_stage() -> ModelBase:
    from catboost import CatBoostRanker
    from rectools.models.ranking import (
        CandidateGenerator,
        CandidateRankingModel,
        CatBoostReranker,
        PerUserNegativeSampler,
    )

    ranker = CatBoostRanker(
        iterations=200, verbose=False, random_state=0, thread_count=CORES, allow_writing_files=False
    )
    return CandidateRankingModel(
        [CandidateGenerator(model, CANDIDATES, True, True) for model in (ease(), als(), PopularModel())],
        LastNSplitter(n=6, n_splits=1),
        CatBoostReranker(ranker),
        PerUserNegativeSampler(n_negatives=30, random_state=0),
    )


def run(model: ModelBase, events: pd.DataFrame) -> dict[str, float]:
    # The order of the log stands in for time, so that ties break as they do for us.
    train = events[events["split"] == "train"].assign(
        weight=1, datetime=lambda rows: pd.to_datetime(rows["seq"], unit="s")
    )
    dataset = Dataset.construct(train[["user_id", "item_id", "weight", "datetime"]])
    model.fit(dataset)

    def recommend(users: object) -> tuple[pd.DataFrame, float]:
        start = time.perf_counter()
        return model.recommend(users, dataset, k=20, filter_viewed=True), time.perf_counter() - start

    users = train["user_id"].drop_duplicates()
    lists, all_seconds = recommend(users)
    singles = [recommend([user])[1] for user in users.sample(SINGLE_REQUESTS, random_state=0)]
    targets = events[(events["split"] == "test") & events["liked"]]
    return {
        "recall@20": len(targets.merge(lists, on=["user_id", "item_id"])) / len(targets),
        "all_seconds": all_seconds,
        "one_seconds": median(singles),
        "singles_seconds": sum(singles),
    }


if __name__ == "__main__":
    peers = {"sasrec": sasrec, "als": als, "two_stage": two_stage}
    with redirect_stdout(sys.stderr):
        result = run(peers[sys.argv[1]](), pd.read_csv(sys.argv[2]))
    print(json.dumps(result))
