"""The one path from requests to lists. Training, evaluation and recommending all run it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import get_args

import polars as pl

from recsys.channels import CHANNELS
from recsys.context import Context
from recsys.progress import track
from recsys.rankers import RANKERS
from recsys.rankers.encoder import Encoder
from recsys.rules import Rules
from recsys.settings import UserGroup
from recsys.signals import candidate_rows
from recsys.warehouse.errors import RecsysError

BATCH_SIZE = 2048
BASELINE_LENGTH = 100
# The last split that a request may see, as `split_order` in features.events.
TRAIN, VALIDATION, TEST, EVERYTHING = 1, 2, 3, 4
ALL_GROUPS = list(get_args(UserGroup))
NO_RULES = Rules()


class Candidates:
    """Recall and merge. The later tables of `work/` are built when something reads them."""

    def __init__(self, context: Context, last_split: int, k: int = 1, rules: Rules = NO_RULES) -> None:
        self.context = context
        self.session = context.session
        self._last_split = last_split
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
        self.probe(pl.DataFrame(schema={"request": pl.Int32, "item_key": pl.Int32}))

    def probe(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs scored too, whether or not they are candidates."""
        self.session.put("scope.probes", pairs.select("request", "item_key"))

    def batches(self, requests: pl.DataFrame, description: str) -> Iterator[None]:
        """Stop at each batch of requests (request, request_id, user_id, user_key, as_of, last_seq)."""
        requests = requests.with_columns(last_split=pl.lit(self._last_split, pl.Int8))
        for batch in track(list(requests.iter_slices(BATCH_SIZE)), description):
            self.session.put("work.batch", batch)
            self.session.set(min_seq=batch["last_seq"].min(), max_seq=batch["last_seq"].max())
            self._process_batch()
            yield

    def add_baselines(self, channels: Sequence[str]) -> None:
        """Fill `work.baselines` with the lists that these channels would give the batch by themselves."""
        self.session.set(baselines=list(channels))
        for index, name in enumerate(channels):
            self._propose(name, index, BASELINE_LENGTH, ALL_GROUPS, "work.baselines")

    def _process_batch(self) -> None:
        settings = self.context.settings.recall
        for index, (name, quota) in enumerate(zip(settings.channels, self._quotas, strict=True)):
            self._propose(name, index, quota, settings.groups.get(name, ALL_GROUPS), "work.recall")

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

    def _process_batch(self) -> None:
        super()._process_batch()
        scores = self.scorer(self.encoder(candidate_rows(self.context)))
        self.session.put("work.scores", pl.DataFrame({"score": scores}).with_row_index("candidate"))
        if self.context.settings.diversity.strict:
            self._require_rules_met()

    def _require_rules_met(self) -> None:
        relaxed = self.session.query("work.relaxed_requests")["request_id"]
        if len(relaxed):
            raise RecsysError(
                f"No candidate meets the diversity rules for request {relaxed[0]!r}. Train with "
                "`--set diversity.strict=false` to relax a rule that cannot be met and flag the row."
            )
