"""The one path from requests to lists. Training, evaluation and recommending all run it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import numpy as np
import polars as pl

from recsys.arrays import vector_column
from recsys.channels import CHANNELS
from recsys.context import Context
from recsys.progress import track
from recsys.rankers import RANKERS
from recsys.rankers.encoder import Encoder
from recsys.rules import Rules
from recsys.settings import UserGroup
from recsys.signals import candidate_rows
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import STAGE_TABLES, RunRecorder

BATCH_SIZE = 2048
BASELINE_LENGTH = 100
# The last split that a request may see, as `split_order` in features.events.
TRAIN, VALIDATION, TEST, EVERYTHING = 1, 2, 3, 4
ALL_GROUPS = list(get_args(UserGroup))
NO_RULES = Rules()
NO_PAIRS = pl.DataFrame(schema={"request": pl.Int32, "item_key": pl.Int32})


class Candidates:
    """Recall and merge. The later tables of `work/` are built when something reads them."""

    def __init__(self, context: Context, last_split: int, k: int = 1, rules: Rules = NO_RULES) -> None:
        self.context = context
        self.session = context.session
        self._last_split, self._rules = last_split, rules
        recall = context.settings.recall
        sizes = [recall.sizes.get(name, recall.per_channel) for name in recall.channels]
        # Any one channel may have to fill a list by itself.
        self._quotas = [max(size, k) for size in sizes]
        context.mount()
        self.session.set(
            **context.settings.sql_parameters() | {"merge_budget": max(context.settings.merge.budget, k)},
            last_split=last_split,
            channel_sizes=sizes,
            largest_quota=max(*self._quotas, BASELINE_LENGTH),
        )
        rules.restrict_items(self.session)
        self.probe(NO_PAIRS)
        self.hide(NO_PAIRS)
        if unknown := [name for name in rules.without if name not in recall.channels]:
            raise RecsysError(
                f"The model has no channel {unknown[0]!r}. It has: {', '.join(recall.channels)}."
            )
        switched_off: dict[str, list[UserGroup]] = {name: [] for name in rules.without}
        self._groups = recall.groups | switched_off

    def hide(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs left out of the requests' histories."""
        self.session.put("scope.hidden", pairs.select("request", "item_key"))

    def probe(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs scored too, whether or not they are candidates."""
        self.session.put("scope.probes", pairs.select("request", "item_key"))

    def batches(self, requests: pl.DataFrame, description: str) -> Iterator[None]:
        """Stop at each batch of requests (request, request_id, user_id, user_key, as_of, last_seq)."""
        for batch in track(list(requests.iter_slices(BATCH_SIZE)), description):
            self._process_batch(batch)
            yield

    def add_baselines(self, channels: Sequence[str]) -> None:
        """Fill `work.baselines` with the lists that these channels would give the batch by themselves."""
        self.session.set(baselines=list(channels))
        for index, name in enumerate(channels):
            self._propose(name, index, BASELINE_LENGTH, ALL_GROUPS, "work.baselines")

    def _process_batch(self, batch: pl.DataFrame) -> None:
        self.recall(batch)

    def recall(self, batch: pl.DataFrame) -> None:
        """Make these requests the batch, and fill `work.recall` for them."""
        self.session.put("work.batch", batch.with_columns(last_split=pl.lit(self._last_split, pl.Int8)))
        self.session.set(min_seq=batch["last_seq"].min(), max_seq=batch["last_seq"].max())
        settings = self.context.settings.recall
        for index, (name, quota) in enumerate(zip(settings.channels, self._quotas, strict=True)):
            self._propose(name, index, quota, self._groups.get(name, ALL_GROUPS), "work.recall")

    def _propose(self, channel: str, index: int, quota: int, groups: Sequence[str], table: str) -> None:
        scores = f"channels.{channel}"
        self.session.set(quota=quota)
        if compute := CHANNELS[channel].scores:
            self.session.put(scores, compute(self.context))
        self.session.need(scores)
        self.session.append(table, "work.best_eligible", scores=scores, channel_index=index, groups=groups)


class Pipeline(Candidates):
    """Recall, merge, rank and rerank."""

    def __init__(self, context: Context, ranker_folder: Path, last_split: int, k: int, rules: Rules) -> None:
        super().__init__(context, last_split, k, rules)
        settings = context.settings
        ranker = RANKERS[settings.ranker.kind]
        self.encoder = Encoder(self.session, settings.ranker, ranker_folder)
        self.scorer = ranker.load(ranker_folder / ranker.file)
        self.session.set(k=k)
        rules.diversify(self.session, settings.diversity, k)

    def _process_batch(self, batch: pl.DataFrame) -> None:
        self.recall(batch)
        self.rows = candidate_rows(self.context)
        scores = self.scorer(self.encoder(self.rows))
        self.session.put("work.scores", pl.DataFrame({"score": scores}).with_row_index("candidate"))
        if self.context.settings.diversity.strict:
            self._require_rules_met()

    def keep(self, recorder: RunRecorder, *, features: bool) -> None:
        """Set aside the batch's stages and, if asked, its ranking features."""
        recorder.keep(STAGE_TABLES)
        if features:
            values = vector_column("feature_values", np.ascontiguousarray(self.rows.features))
            self.session.put("work.feature_values", values.to_frame().with_row_index("candidate"))
            recorder.keep(["stages.features"])

    def protocol(self) -> dict[str, object]:
        """What a recorded run says of how it was made."""
        return {
            "k": self.session.parameter("k"),
            "last_split": self._last_split,
            "repeats": self.context.settings.repeats,
            "where": self._rules.where,
            "max_run": dict(self._rules.max_run),
            "without": list(self._rules.without),
            "features": self.encoder.scaler["feature"].to_list(),
        }

    def _require_rules_met(self) -> None:
        relaxed = self.session.query("work.relaxed_requests")["request_id"]
        if len(relaxed):
            raise RecsysError(
                f"No candidate meets the diversity rules for request {relaxed[0]!r}. Train with "
                "`--set diversity.strict=false` to relax a rule that cannot be met and flag the row."
            )
