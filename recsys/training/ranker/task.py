"""What a ranker is trained on and judged by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from recsys.common import Floats, log
from recsys.models import Context, Encoder, Rows
from recsys.pipeline.parameters import Baselines


@dataclass
class RankingTask:
    context: Context
    encoder: Encoder
    lists: Rows
    """Training rows, those of one request together. Their pairs also have `gain` and `label`."""
    samples: pl.DataFrame
    """The pairs to learn from: those of `lists`, unless the ranker has its own."""
    validation: Rows
    """Fixed candidates for the targets in `fit.validation_targets`."""
    file: Path
    """Where the trained ranker goes."""
    epochs: list[dict[str, float]] = field(default_factory=list)

    def accuracy(self, scores: Floats, baselines: Sequence[str] = ()) -> dict[str, dict[str, float]]:
        """The metrics of these scores for the validation rows, as "validation", and of some baselines."""
        session, pairs = self.context.session, self.validation.pairs
        session.put("fit.scores", pairs.select("request", "item_key", score=pl.Series(scores)))
        session.set(Baselines(list(baselines)))
        stages = session.query("fit.validation_accuracy").rows_by_key("stage")
        return {stage: dict(metrics) for stage, metrics in stages.items()}

    def epochs_until_flat(self) -> Iterator[None]:
        """Go on until validation NDCG@20, then Recall@20, stops rising. Each epoch must end with `judge`."""
        settings = self.context.settings.ranker
        is_late = self.context.budget.stage(1.0)
        while len(self.epochs) < settings.epochs:
            yield
            if len(self.epochs) - self.best_epoch >= settings.patience or is_late():
                return

    def judge(self, loss: float, validation_scores: Floats) -> bool:
        """Record an epoch, and say if it is the best so far."""
        metrics, epoch = self.accuracy(validation_scores)["validation"], len(self.epochs) + 1
        ndcg, recall = metrics["ndcg@20"], metrics["recall@20"]
        self.epochs.append({"epoch": epoch, "loss": loss, "ndcg@20": ndcg, "recall@20": recall})
        log.info(
            "Ranker epoch %d: loss %.4f, validation NDCG@20 %.4f, Recall@20 %.4f", epoch, loss, ndcg, recall
        )
        return self.best_epoch == epoch

    @property
    def best_epoch(self) -> int:
        return int(max(self.epochs, key=lambda row: (row["ndcg@20"], row["recall@20"]))["epoch"])
