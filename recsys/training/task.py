"""What a ranker is trained on and judged by."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from recsys.arrays import Array, Floats
from recsys.context import Context
from recsys.progress import log
from recsys.rankers.encoder import Encoder
from recsys.signals import Rows
from recsys.warehouse.session import Session

if TYPE_CHECKING:
    from recsys.training.averaging import Averages


def validation_accuracy(session: Session, scores: pl.DataFrame) -> dict[str, float]:
    """The metrics of rows of (request, item_key, score) on `fit.validation_targets`."""
    session.put("fit.scores", scores)
    return dict(session.query("fit.validation_accuracy").iter_rows())


@dataclass
class RankingTask:
    context: Context
    encoder: Encoder
    lists: Rows
    """Training rows, those of one request together. Their pairs also have `gain` and `label`."""
    validation: Rows
    """Fixed candidates for the targets in `fit.validation_targets`."""
    file: Path
    """Where the trained ranker goes."""
    epochs: list[dict[str, float]] = field(default_factory=list)

    def accuracy(self, scores: Floats) -> dict[str, float]:
        """The validation metrics of these scores for the validation rows."""
        pairs = self.validation.pairs.select("request", "item_key", score=pl.Series(scores))
        return validation_accuracy(self.context.session, pairs)

    def train_epochs(
        self,
        train_epoch: Callable[[], float],
        score: Callable[[Mapping[str, Array]], Floats],
        averages: "Averages",
    ) -> None:
        """Train until validation NDCG@20, then Recall@20, stops rising, and restore the best weights."""
        settings = self.context.settings.ranker
        inputs = self.encoder(self.validation)
        best_weights = []
        for epoch in range(1, settings.epochs + 1):
            loss = train_epoch()
            with averages.applied():
                metrics = self.accuracy(score(inputs))
            ndcg, recall = metrics["ndcg@20"], metrics["recall@20"]
            self.epochs.append({"epoch": epoch, "loss": loss, "ndcg@20": ndcg, "recall@20": recall})
            log.info(
                "Ranker epoch %d: loss %.4f, validation NDCG@20 %.4f, Recall@20 %.4f",
                epoch,
                loss,
                ndcg,
                recall,
            )
            if self.best_epoch == epoch:
                best_weights = averages.values()
            elif epoch - self.best_epoch >= settings.patience:
                break
        averages.assign(best_weights)

    @property
    def best_epoch(self) -> int:
        return int(max(self.epochs, key=lambda row: (row["ndcg@20"], row["recall@20"]))["epoch"])
