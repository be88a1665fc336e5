"""The one path from requests to lists. Training, evaluation and recommending all run it."""

import time
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import cast, get_args

import numpy as np
import polars as pl

from recsys.common.arrays import vector_column
from recsys.common.parallel import one_blas_thread
from recsys.common.progress import track
from recsys.models.context import Context
from recsys.models.folder import Model
from recsys.models.rankers import RANKERS
from recsys.models.rankers.encoder import Encoder
from recsys.pipeline import batching
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.signals import candidate_rows
from recsys.requests.rules import Rules
from recsys.settings import UserGroup
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.runs import STAGE_TABLES, RunRecorder

BASELINE_LENGTH = 100
# A predicate may read the clock, so its result is kept no longer than this.
PREDICATE_SECONDS = 10
# The last split that a request may see, as `split_order` in features.events.
TRAIN, VALIDATION, TEST, EVERYTHING = 1, 2, 3, 4
ALL_GROUPS = list(get_args(UserGroup))
NO_RULES = Rules()
NO_PAIRS = pl.DataFrame(schema={"request": pl.Int32, "item_key": pl.Int32})
NO_EVENTS = pl.DataFrame(
    schema={
        "request_id": pl.String,
        "item_key": pl.Int32,
        "seq": pl.Float64,
        "occurred_at": pl.Datetime("us"),
        "rating": pl.Float64,
        "liked": pl.Boolean,
    }
)


class UnmetRuleError(RecsysError):
    """A strict diversity rule cannot be met for one request."""


class Candidates:
    """Recall and merge. The later tables of `work/` are built when something reads them."""

    def __init__(self, context: Context, last_split: int, k: int = 1, rules: Rules = NO_RULES) -> None:
        self.context = context
        self.session = context.session
        self._last_split = last_split
        self._rules: Rules | None = None
        self._rules_expire = 0.0
        self._own_events: pl.DataFrame | None = None
        context.mount()
        self.session.set(**context.settings.sql_parameters(), last_split=last_split)
        self.probe(NO_PAIRS)
        self.hide(NO_PAIRS)
        self.bring(NO_EVENTS)
        self.ask_for(k, rules)

    def ask_for(self, k: int, rules: Rules) -> None:
        """Set the length and the rules of the lists that follow."""
        recall = self.context.settings.recall
        sizes = [recall.sizes.get(name, recall.per_channel) for name in recall.channels]
        # Any one channel may have to fill a list by itself.
        self._quotas = [max(size, k) for size in sizes]
        self.session.set(k=k, merge_budget=max(self.context.settings.merge.budget, k), channel_sizes=sizes)
        if rules != self._rules or (rules.where and time.monotonic() > self._rules_expire):
            self._rules = None  # A refusal can leave them half applied.
            self._apply(rules)
            self._rules, self._rules_expire = rules, time.monotonic() + PREDICATE_SECONDS

    def hide(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs left out of the requests' histories."""
        self.session.put("scope.hidden", pairs.select("request", "item_key"))

    def probe(self, pairs: pl.DataFrame) -> None:
        """Have these (request, item_key) pairs scored too, whether or not they are candidates."""
        self.session.put("scope.probes", pairs.select("request", "item_key"))

    def bring(self, events: pl.DataFrame) -> None:
        """Have these events, shaped like NO_EVENTS, added to their requests' histories."""
        if events is not self._own_events:
            self.session.put("scope.own_events", events.select(NO_EVENTS.columns))
            self._own_events = events

    def batches(self, requests: pl.DataFrame, description: str) -> Iterator[None]:
        """Stop at each batch of requests, which are shaped like `scope.live_requests`."""
        for batch in track(list(batching.cut(self.session, requests)), description):
            self._process_batch(batch)
            yield

    def recall(self, batch: pl.DataFrame) -> None:
        """Make these requests the batch, and fill `work.recall` for them."""
        self.take(batch)
        self._propose("work.recall", self.context.settings.recall.channels, self._quotas, self._groups)

    def take(self, batch: pl.DataFrame) -> None:
        """Make these requests the batch."""
        cursors = sorted(set(batch["last_seq"]))
        first_hour, last_hour = (
            cast("datetime", end).replace(minute=0, second=0, microsecond=0)
            for end in (batch["shown_at"].min(), batch["shown_at"].max())
        )
        # What depends on these alone serves every batch that is made at about the same time.
        self.session.set(
            cursors=cursors,
            min_seq=cursors[0],
            max_seq=cursors[-1],
            first_time=first_hour,
            last_time=last_hour + timedelta(hours=1, microseconds=-1),
        )
        votes = dict(self.session.read("work.ticks").select("last_seq", "last_vote").iter_rows())
        self.session.set(min_vote=min(votes.values()))
        last_vote = pl.Series([votes[cursor] for cursor in batch["last_seq"]], dtype=pl.Int32)
        last_split = pl.lit(self._last_split, pl.Int8)
        self.session.put("work.batch", batch.with_columns(last_vote=last_vote, last_split=last_split))

    def add_baselines(self, channels: Sequence[str]) -> None:
        """Fill `work.baselines` with the lists that these channels would give the batch by themselves."""
        self.session.set(baselines=list(channels))
        self._propose(
            "work.baselines", channels, [BASELINE_LENGTH] * len(channels), [ALL_GROUPS] * len(channels)
        )

    def _apply(self, rules: Rules) -> None:
        recall = self.context.settings.recall
        if unknown := [name for name in rules.without if name not in recall.channels]:
            raise RecsysError(
                f"The model has no channel {unknown[0]!r}. It has: {', '.join(recall.channels)}."
            )
        self._groups = [
            [] if name in rules.without else recall.groups.get(name, ALL_GROUPS) for name in recall.channels
        ]
        rules.restrict_items(self.session)

    def _process_batch(self, batch: pl.DataFrame) -> None:
        self.recall(batch)

    def _propose(
        self, table: str, channels: Sequence[str], quotas: list[int], groups: Sequence[Sequence[str]]
    ) -> None:
        parts: list[str | pl.DataFrame] = []
        quota_of = dict(zip(channels, quotas, strict=True))
        self.session.set(quota_of=quota_of)
        with one_blas_thread():
            for name, quota in quota_of.items():
                self.session.set(quota=quota)
                compute = CHANNELS[name].scores
                parts.append(compute(self.context) if compute else f"channels.{name}")
        self.session.combine(table, "work.best_eligible", parts, quotas=quotas, groups=groups)


class Pipeline(Candidates):
    """Recall, merge, rank and rerank."""

    def __init__(
        self, session: Session, model: Model, last_split: int, k: int = 1, rules: Rules = NO_RULES
    ) -> None:
        settings, ranker_folder = model.settings, model.folder / "ranker"
        super().__init__(Context(session, settings, model.folder / "recall"), last_split, k, rules)
        ranker = RANKERS[settings.ranker.kind]
        self.encoder = Encoder(self.session, settings.ranker, ranker_folder)
        self.scorer = ranker.load(ranker_folder / ranker.file, session.threads)

    def ask_for(self, k: int, rules: Rules) -> None:
        super().ask_for(k, rules)
        self.session.set(diversity_places=self.context.settings.diversity.places or k)

    def lists(
        self, requests: pl.DataFrame, recorder: RunRecorder | None = None, *, features: bool = False
    ) -> pl.DataFrame:
        """The requests' rows of `output.final`. A recorder gets their stages, and perhaps `features`."""
        lists = []
        for _ in self.batches(requests, "Recommending"):
            lists.append(self.session.query("output.final"))
            if recorder:
                self.keep(recorder, lists[-1], features=features)
        return pl.concat(lists)

    def keep(self, recorder: RunRecorder, final: pl.DataFrame, *, features: bool) -> None:
        """Set aside the batch's stages, given its `output.final`, and if asked its ranking features."""
        recorder.keep(table for table in STAGE_TABLES if table != "stages.final")
        recorder.add("stages.final", final.drop("request"))
        if features:
            values = vector_column("feature_values", np.ascontiguousarray(self.rows.features))
            self.session.put("work.feature_values", values.to_frame().with_row_index("candidate"))
            recorder.keep(["stages.features"])

    def protocol(self) -> dict[str, object]:
        """What a recorded run says of how it was made."""
        rules = self._rules or NO_RULES
        return {
            "k": self.session.parameter("k"),
            "last_split": self._last_split,
            "repeats": self.context.settings.repeats,
            "where": rules.where,
            "match": rules.match,
            "max_run": rules.max_run,
            "without": list(rules.without),
            "features": self.encoder.scaler["feature"].to_list(),
        }

    def _apply(self, rules: Rules) -> None:
        super()._apply(rules)
        rules.diversify(self.session, self.context.settings.diversity)

    def _process_batch(self, batch: pl.DataFrame) -> None:
        self.recall(batch)
        self.rows = candidate_rows(self.context)
        scores = self.scorer(self.encoder(self.rows))
        self.session.put("work.scores", pl.DataFrame({"candidate": np.arange(len(scores)), "score": scores}))
        if self.context.settings.diversity.strict:
            self._require_rules_met()

    def _require_rules_met(self) -> None:
        relaxed = self.session.query("work.relaxed_requests")["request_id"]
        if len(relaxed):
            raise UnmetRuleError(
                f"No candidate meets the diversity rules for request {relaxed[0]!r}. Train with "
                "`--set diversity.strict=false` to relax a rule that cannot be met and flag the row."
            )
