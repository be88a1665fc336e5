"""Paired comparisons of the MF channels and the rankers, and recall of new items: factorisation.py [PART...]

The parts are ml-1m, news and new-items. MovieLens-1M gets its plots from ml-1m-text/plots.csv.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
from measure import data_folder, print_table

from recsys import Recsys
from recsys.models.context import Context
from recsys.models.folder import Model
from recsys.pipeline import TEST, TRAIN, Candidates
from recsys.pipeline.parameters import Holdout, RecallFit
from recsys.requests import Requests
from recsys.training.recall import frozen_tables, supply
from recsys.training.train import prepare
from recsys.warehouse.engine.session import Session
from recsys.warehouse.store import Warehouse

CHANNELS = ["content_mf", "content_neighbours", "cooccurrence_mf", "set_neighbours"]
FIELDS = {
    "ranker.user_fields": ["user_id", "gender", "age", "occupation", "zip_code"],
    "ranker.item_fields": ["item_id", "genres", "is_adult", "year"],
}
VARIANTS = {
    "channels": {
        "recall.channels": CHANNELS,
        "lists.most": 500,
        "ranker.epochs": 1,
        "ranker.signals": ["basics"],
    },
    "plain": {"ranker.signals": ["channels", "basics"]},
    "dcn": {"ranker.kind": "dcn"},
    "deepfm": {"ranker.kind": "deepfm", "ranker.signals": ["basics"], **FIELDS},
}
# What is compared: a label, then a model and stage for the control and for the challenger.
COMPARISONS = (
    (
        "Content MF against content neighbours",
        "channels",
        "recall:content_neighbours",
        "channels",
        "recall:content_mf",
    ),
    (
        "Co-occurrence MF against Jaccard",
        "channels",
        "recall:set_neighbours",
        "channels",
        "recall:cooccurrence_mf",
    ),
    ("XGBoost with MF features against without", "plain", "ranked", "xgboost", "ranked"),
    ("DCNv2 against XGBoost", "xgboost", "ranked", "dcn", "ranked"),
    ("DCNv2 against DeepFM", "deepfm", "ranked", "dcn", "ranked"),
    ("XGBoost against DeepFM", "deepfm", "ranked", "xgboost", "ranked"),
)


def compare(folder: Path, log: str) -> None:
    project = Recsys(folder)
    if log == "ml-1m":
        project.build_features(data_folder("ml-1m"), items=data_folder("ml-1m-text") / "plots.csv")
    else:
        project.build_features(
            data_folder("caixin-news") / "clicks.csv", items=data_folder("caixin-news") / "news.csv"
        )
    model = project.train("mf", settings={"holdout": True}, name="xgboost")
    time_channels(folder, model)
    for name, settings in VARIANTS.items():
        project.train("mf", settings={"holdout": True, **settings}, name=name, recall_from="xgboost")
    runs = {name: project.evaluate(name).run_id for name in ("xgboost", *VARIANTS)}
    rows = []
    for label, control, control_stage, challenger, stage in COMPARISONS:
        paired = project.sql(
            f"from eval.paired({runs[control]}, '{control_stage}', {runs[challenger]}, '{stage}')"
        )
        row = paired.filter(metric="recall@20").row(0, named=True)
        interval = f"{row['difference']:+.4f} [{row['lower']:+.4f}, {row['upper']:+.4f}]"
        rows.append({log: label, "first": row["value_b"], "second": row["value_a"], "difference": interval})
    print_table(rows)
    scores = "select model, metric, value from eval.metrics join stages.runs using (run_id)"
    print_table(
        project.sql(
            f"{scores} where metric in ('auc', 'logloss') and value is not null order by all"
        ).to_dicts()
    )


def time_channels(folder: Path, model: Model) -> None:
    rows = []
    for name in CHANNELS:
        recall = model.settings.recall.model_copy(update={"channels": [name]})
        ranker = model.settings.ranker.model_copy(update={"signals": []})
        settings = model.settings.model_copy(update={"recall": recall, "ranker": ranker})
        with Session() as session, Warehouse(folder).reading(session):
            prepare(session, settings)
            session.set(RecallFit(with_window=True, learns_likes_only=False))
            session.set(Holdout(TEST))
            candidates = Candidates(Context(session, settings, session.scratch), TRAIN)
            requests = Requests(session.query("intake.holdout_requests"))
            start = time.perf_counter()
            for table in sorted(frozen_tables(candidates.context)):
                supply(candidates.context, table)
            fitted = time.perf_counter()
            for _ in candidates.batches(requests, name):
                session.need("batch.recall")
            answer = time.perf_counter() - fitted
        rows.append(
            {
                "channel": name,
                "fit seconds": fitted - start,
                f"seconds for {len(requests.rows)} requests": answer,
            }
        )
    print_table(rows)


def new_items(folder: Path) -> None:
    """Hide a tenth of the movies that have plots, with all their events, and append them after training."""
    whole, project = Recsys(folder / "whole"), Recsys(folder / "rest")
    whole.build_features(data_folder("ml-1m"), items=data_folder("ml-1m-text") / "plots.csv")
    items = whole.sql("""
        select item_id, title, genres, text, text is not null and md5_number_lower(item_id) % 10 = 0 as hidden
        from raw.items""")
    hidden = items.filter("hidden").drop("hidden")
    events = whole.sql("select user_id, item_id, rating, occurred_at from features.events order by seq")
    project.build_features(
        events.join(hidden, on="item_id", how="anti", maintain_order="left"),
        items=items.remove("hidden").drop("hidden"),
    )
    project.train("mf")
    project.build_features(items=hidden, append=True)
    shown = project.recommend(all_users=True, record=False).join(hidden, on="item_id", how="semi")
    project.recommend(all_users=True, allow=hidden["item_id"].to_list())
    lists = project.sql(
        "select user_id, item_id, true as hit from stages.recall where channel = 'content_mf' and rank <= 20"
    )
    wanted = events.filter(pl.col("rating") >= 4).join(hidden, on="item_id", how="semi")
    hits = wanted.join(lists, on=["user_id", "item_id"], how="left")
    recall = hits.group_by("user_id").agg(pl.col("hit").is_not_null().mean())["hit"].mean()
    chance = 20 / len(hidden)
    figures = {
        "hidden movies": len(hidden),
        "Recall@20": recall,
        "random order": chance,
        "ratio": recall / chance,
    }
    print_table([figures | {"users shown one without --allow": shown["user_id"].n_unique()}])


if __name__ == "__main__":
    for part in sys.argv[1:] or ("ml-1m", "news", "new-items"):
        with TemporaryDirectory() as scratch:
            if part == "new-items":
                new_items(Path(scratch))
            else:
                compare(Path(scratch), part)
