"""RecTools' SASRec, in the peers' environment: sasrec.py EVENTS.csv

EVENTS.csv has user_id, item_id, seq, split and liked. It trains on the train split and prints, as JSON, the
Recall@20 of the liked test events.
"""

import json
import sys
from contextlib import redirect_stdout

import pandas as pd
from pytorch_lightning import Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel

EPOCHS = 20


def trainer(**_: object) -> Trainer:
    quiet = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False}
    return Trainer(accelerator="cpu", max_epochs=EPOCHS, enable_model_summary=False, **quiet)


def recall_at_20(events: pd.DataFrame) -> float:
    seed_everything(0)
    # The order of the log stands in for time, so that ties break as they do for us.
    train = events[events["split"] == "train"].assign(
        weight=1, datetime=lambda rows: pd.to_datetime(rows["seq"], unit="s")
    )
    dataset = Dataset.construct(train[["user_id", "item_id", "weight", "datetime"]])
    model = SASRecModel(
        n_factors=64,
        n_blocks=2,
        n_heads=1,
        session_max_len=100,
        loss="softmax",
        dropout_rate=0.1,
        lr=0.003,
        batch_size=64,
        get_trainer_func=trainer,
    ).fit(dataset)
    targets = events[(events["split"] == "test") & events["liked"]]
    lists = model.recommend(targets["user_id"], dataset, k=20, filter_viewed=True)
    return len(targets.merge(lists, on=["user_id", "item_id"])) / len(targets)


if __name__ == "__main__":
    with redirect_stdout(sys.stderr):
        recall = recall_at_20(pd.read_csv(sys.argv[1]))
    print(json.dumps({"recall@20": recall}))
