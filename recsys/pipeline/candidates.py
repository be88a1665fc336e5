"""The first half of the path: from a batch of requests to its candidates."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

import polars as pl

from recsys.common import one_blas_thread, track
from recsys.models import RANKERS, Context
from recsys.pipeline import batching
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.parameters import EVERYTHING, Channels, Cursors, Moment, Scoring, Visibility
from recsys.pipeline.rule_book import ENTRY_CHANNELS, REACH, SHORT_LIST, RuleBook
from recsys.requests import Requests, Rules, Terms
from recsys.warehouse import scripts

BASELINE_LENGTH = 100
_LAST_DEBUT = "select coalesce(max(first_seq), 0) from run.debuts"
_NOTHING_FOUND = pl.DataFrame(schema=["request", "item_key", "score", "channel_index"])


class Candidates:
    """Sets a batch up and runs its vector searches. A table of `batch/` is built when it is read."""

    def __init__(self, context: Context, last_split: int, *, disguises: bool = False) -> None:
        """`disguises` lets some items pass for new ones, if the model can say anything of such."""
        self.context, self.session, self.last_split = context, context.session, last_split
        recall = context.settings.recall
        self.channel_names = list(dict.fromkeys([*recall.channels, *CHANNELS]))
        # The merge has a last place for probes. Size 1 leaves the turns of the model's channels as they are.
        sizes = [recall.size_of(name) if name in recall.channels else 1 for name in self.channel_names] + [1]
        context.mount()
        self.session.set(context.settings.sql_parameters())
        self.session.set(Visibility(last_split))
        if not self.session.is_mounted("run.hidden"):
            self.session.unite("run.hidden", {0: "run.held_out"} if last_split < EVERYTHING else {})
        disguises = disguises and self.session.is_mounted("model.term_vectors")
        self.session.unite("run.disguised", {0: "run.disguises"} if disguises else {})
        bits = {name: 1 << index for index, name in enumerate(self.channel_names)}
        entries, given = sum(bits[name] for name in ENTRY_CHANNELS), bits["given"] + bits["pinned"]
        self.session.set(
            Channels(self.channel_names, sizes, 1 << len(bits), entries, given, SHORT_LIST, REACH)
        )
        self.session.set(Scoring(not RANKERS[context.settings.ranker.kind].gives_probabilities))
        self.rules = RuleBook(self.session, context.settings, self.channel_names)
        self._extras: set[str] = {"batch.own_events", "batch.probes"}

    def batches(self, requests: Requests, description: str) -> Iterator[Requests]:
        """Stop at each batch of some requests, whose rows have the columns of `intake.located`."""
        for batch in self.slices(requests, description):
            self.process(batch)
            yield batch

    def slices(self, requests: Requests, description: str) -> Iterator[Requests]:
        """The same batches, with nothing done yet."""
        self.rules.pools.expire()
        for rows in track(list(batching.cut(self.session, requests)), description):
            yield replace(requests, rows=rows)

    def process(self, batch: Requests) -> None:
        self.recall(batch)

    def recall(self, batch: Requests) -> None:
        """Make these requests the batch, and let the channels that they use propose items."""
        self.take(batch)
        quotas = self.session.read("batch.members")["quotas"].to_list()
        used = {
            index: name for index, name in enumerate(self.channel_names) if any(own[index] for own in quotas)
        }
        queries = {
            index: f"channels.{name}" for index, name in used.items() if f"channels.{name}" in scripts()
        }
        preparing = [partial(self.session.prepare, query) for query in queries.values()]
        found, _ = self.session.together(partial(self._search, used), preparing)
        self.session.put("batch.matches", found)
        self.session.unite("batch.proposals", dict.fromkeys(used, "batch.own_matches") | queries)

    def _search(self, channels: dict[int, str]) -> pl.DataFrame:
        with one_blas_thread():
            found = [
                search(self.context, index).with_columns(channel_index=index)
                for index, name in channels.items()
                if (search := CHANNELS[name].search)
            ]
        return pl.concat(found or [_NOTHING_FOUND], how="vertical_relaxed")

    @property
    def baseline_names(self) -> list[str]:
        """The plain lists that a model is judged against, in training and in an evaluation."""
        settings = self.context.settings
        wanted = {
            "best_sellers": settings.shop,
            "popular": True,
            # A replay has new items, which popularity in training cannot know.
            "trending": self.last_split == EVERYTHING,
            "recently_viewed": settings.shop,
            "buy_again": settings.shop or settings.exclusion == "none",
        }
        return [name for name, is_wanted in wanted.items() if is_wanted]

    def baselines(self, batch: Requests) -> pl.DataFrame:
        """The baselines' (stage, request, item_key, rank) for the same requests. This replaces the batch."""
        terms = Terms(BASELINE_LENGTH, Rules(channels=self.baseline_names))
        self.recall(replace(batch, terms=[terms] * len(batch.terms)))
        return self.session.query("record.baseline_lists")

    def take(self, batch: Requests) -> None:
        """Make these requests the batch."""
        session, rows = self.session, batch.rows
        members = rows.hstack(self.rules.apply(batch))
        cursors = sorted(set(rows["last_seq"]))
        debut = session.memo("last debut", ["run.debuts"], lambda: session.select(_LAST_DEBUT).item())
        session.set(Cursors(cursors, cursors[-1], min(cursors[0], debut), min(cursors[-1], debut)))
        ticks = session.read("moment.ticks")
        votes = dict(zip(ticks["last_seq"], ticks["last_vote"], strict=True))
        hours = [time.replace(minute=0, second=0, microsecond=0) for time in rows["shown_at"]]
        last_time = max(hours) + timedelta(hours=1, microseconds=-1)
        session.set(Moment(min(votes.values()), min(hours), last_time, self.rules.diversity_attributes))
        members = members.hstack([pl.Series("last_vote", [votes[cursor] for cursor in rows["last_seq"]])])
        session.put("batch.members", members)
        session.outdate(*self._extras - batch.extras.keys())
        for table, extra in batch.extras.items():
            session.put(table, extra.filter(pl.col("request").is_in(rows["request"].implode())))
        self._extras = set(batch.extras)
        if self.context.settings.recall.groups:
            session.put("batch.members", members.with_columns(self._quotas_by_group(members)))

    def _quotas_by_group(self, members: pl.DataFrame) -> pl.Series:
        """A channel of the model that serves only some groups of users has no quota for the others."""
        served, groups = self.context.settings.recall.groups, self.session.read("batch.user_groups")
        rows = members.join(groups, "request", maintain_order="left")[["quotas", "is_ranked", "user_group"]]
        quotas = []
        for own, is_ranked, group in rows.iter_rows():
            barred = [is_ranked and group not in served.get(name, [group]) for name in self.channel_names]
            quotas.append([0 if is_barred else quota for quota, is_barred in zip(own, barred, strict=True)])
        return pl.Series("quotas", quotas)
