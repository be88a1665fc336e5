"""The one path from requests to lists. Training, evaluation and recommending all run it."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import polars as pl

from recsys.channels import CHANNELS
from recsys.context import Context
from recsys.progress import track
from recsys.rankers import RANKERS
from recsys.rankers.encoder import Encoder
from recsys.settings import UserGroup
from recsys.signals import candidate_rows
from recsys.warehouse.errors import RecsysError

BATCH_SIZE = 2048
# The last split that a request may see, as `split_order` in features.events.
TRAIN, VALIDATION, TEST, EVERYTHING = 1, 2, 3, 4


class Candidates:
    """Recall and merge. The later tables of `work/` are built when something reads them."""

    def __init__(self, context: Context, last_split: int) -> None:
        self.context = context
        self.session = context.session
        self._last_split = last_split
        context.mount()
        self.session.set(**context.settings.sql_parameters(), last_split=last_split)
        self.probe(pl.DataFrame(schema={"request": pl.Int32, "item_key": pl.Int32}))

    def probe(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs scored too, whether or not they are candidates."""
        self.session.put("scope.probes", pairs.select("request", "item_key"))

    def batches(self, requests: pl.DataFrame, description: str) -> Iterator[None]:
        """Stop at each batch of requests (request, request_id, user_id, user_key, as_of, last_seq)."""
        requests = requests.with_columns(last_split=pl.lit(self._last_split, pl.Int8))
        for start in track(range(0, len(requests), BATCH_SIZE), description):
            self.session.put("work.batch", requests.slice(start, BATCH_SIZE))
            self._process_batch()
            yield

    def _process_batch(self) -> None:
        settings = self.context.settings.recall
        self.session.forget("work.recall")
        for index, name in enumerate(settings.channels):
            relation = f"channels.{name}"
            if compute := CHANNELS[name].scores:
                self.session.put(relation, compute(self.context))
            self.session.need(relation)
            groups = list(settings.groups.get(name, get_args(UserGroup)))
            self.session.run("work.add_channel", scores=relation, channel_index=index, groups=groups)


class Pipeline(Candidates):
    """Recall, merge, rank and rerank."""

    def __init__(self, context: Context, ranker_folder: Path, last_split: int, k: int) -> None:
        super().__init__(context, last_split)
        settings = context.settings
        ranker = RANKERS[settings.ranker.kind]
        self.encoder = Encoder(self.session, settings.ranker, ranker_folder)
        self.scorer = ranker.load(ranker_folder / ranker.file)
        self.session.set(
            k=k,
            recall_per_channel=max(settings.recall.per_channel, k),
            merge_budget=max(settings.merge.budget, k),
            diversity_places=settings.diversity.places or k,
            diversity_attributes=list(settings.diversity.max_run),
            diversity_max_runs=list(settings.diversity.max_run.values()),
        )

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
