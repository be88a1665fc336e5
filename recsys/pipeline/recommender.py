"""A trained model on an open warehouse, answering requests as they come."""

import polars as pl

from recsys.common.progress import log
from recsys.evaluation.explain import Explanation, explain
from recsys.models.folder import Model
from recsys.models.lineage import require_this_log
from recsys.pipeline.batching import FEW_REQUESTS
from recsys.pipeline.similar import Likeness, similar
from recsys.pipeline.stages import EVERYTHING, NO_EVENTS, Pipeline
from recsys.requests import clock
from recsys.requests.request import ANONYMOUS, Asked
from recsys.requests.rules import Rules
from recsys.settings import MAX_K
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers.spelling import as_stored

FEW_TIMES = 100


class Recommender:
    def __init__(self, session: Session, model: Model) -> None:
        require_this_log(session, model)
        self.session, self.model = session, model
        self.pipeline = Pipeline(session, model, EVERYTHING)
        self.summary = session.row("features.summary")

    def recommend(self, asked: Asked, k: int, rules: Rules) -> pl.DataFrame:
        requests = self.prepare(asked, k, rules)
        return in_order(self.pipeline.lists(requests), len(requests))

    def explain(self, asked: Asked, item_id: str | None, k: int, rules: Rules) -> Explanation:
        next(self.pipeline.batches(self.prepare(asked, k, rules), "Explaining"))
        return explain(self.pipeline, self.model.name, item_id)

    def similar(self, item_id: str, by: Likeness, k: int, rules: Rules) -> pl.DataFrame:
        self._ask_for(k, rules)
        return similar(self.pipeline.context, item_id, by)

    def prepare(self, asked: Asked, k: int, rules: Rules) -> pl.DataFrame:
        """Set the pipeline up for these requests, and give them with their cursors, in time order."""
        self._ask_for(k, rules)
        session, timed = self.session, self._timed(asked)
        session.plan_lightly(len(timed) <= FEW_REQUESTS)
        self._supply_clock(pl.concat([timed["as_of"], timed["own_at"]]))
        session.put("scope.asked", as_stored(session, timed, "user"))
        requests = session.query("scope.live_requests")
        events = NO_EVENTS if asked.events is None else self._own_events(asked.events)
        self._check(requests, events)
        self.pipeline.bring(events)
        return requests

    def _ask_for(self, k: int, rules: Rules) -> None:
        if not 1 <= k <= MAX_K:
            raise RecsysError(f"k must be from 1 to {MAX_K}, not {k}.")
        self.pipeline.ask_for(k, rules)

    def _timed(self, asked: Asked) -> pl.DataFrame:
        """The requests, numbered, with the model's time `as_of` and the time of availability `shown_at`."""
        requests = self.session.query("scope.every_user") if asked.requests is None else asked.requests
        if requests.is_empty():
            raise RecsysError("There are no requests to answer.")
        own_at = pl.lit(None, pl.Datetime("us"))
        if asked.events is not None:
            own = asked.events.group_by("request_id").agg(pl.col("occurred_at").max())
            requests = requests.join(own, "request_id", "left", maintain_order="left")
            own_at = pl.col("occurred_at")
        now = default = clock.now()
        if asked.as_of is None and requests["as_of"].has_nulls():
            default = clock.model_time(self.session, self.summary["last_at"], now)
        given = pl.coalesce("as_of", pl.lit(asked.as_of, pl.Datetime("us")))
        # On a historical log, a visitor's own events move that request's time, but never past the real one.
        as_of = pl.coalesce(given, pl.max_horizontal(pl.lit(default), own_at).clip(upper_bound=now))
        return requests.select(
            "request_id",
            "user_id",
            as_of=as_of,
            shown_at=given.fill_null(now),
            is_now=given.is_null(),
            own_at=own_at,
            request=pl.int_range(len(requests), dtype=pl.Int32),
        )

    def _supply_clock(self, times: pl.Series) -> None:
        """The part of features.clock that these times need. A few are looked up one by one."""
        past = times.filter(times < self.summary["last_at"]).unique().sort().to_list()
        spans = [(time, time) for time in past] if len(past) <= FEW_TIMES else [(past[0], past[-1])]
        session = self.session

        def supply() -> None:
            newest = session.select(
                "select last_at as occurred_at, events::integer as last_seq from features.summary"
            )
            parts = [session.query("scope.clock_span", earliest=first, latest=last) for first, last in spans]
            session.put("scope.clock", pl.concat([*parts, newest]))

        session.set(clock_spans=spans)
        session.memo("clock", ["clock_spans"], supply)

    def _own_events(self, brought: pl.DataFrame) -> pl.DataFrame:
        self.session.put("scope.brought", as_stored(self.session, brought, "item"))
        events = self.session.query("scope.brought_events")
        for item_id, fault in events.drop_nulls("fault").select("item_id", "fault").head(1).rows():
            raise RecsysError(f"The request's event on the item {item_id!r} has {fault}.")
        if len(unknown := events.filter(pl.col("item_key").is_null())["item_id"]):
            log.info("Left out %d events on items not in the warehouse, such as %r", len(unknown), unknown[0])
        return events.drop_nulls("item_key")

    def _check(self, requests: pl.DataFrame, events: pl.DataFrame) -> None:
        if requests["user_key"].has_nulls():
            self._check_strangers(
                requests.filter(pl.col("user_key").is_null()).join(events, "request_id", "anti")
            )
        learned_until = self.model.manifest.learned_until
        if early := (requests["as_of"] < learned_until).sum():
            log.info(
                "%d of %d requests predate the last event that the model learned from (%s), "
                "so it knows their future",
                early,
                len(requests),
                learned_until,
            )

    def _check_strangers(self, requests: pl.DataFrame) -> None:
        users = requests["user_id"].fill_null(ANONYMOUS)
        if len(users) and not self.model.settings.cold_start:
            raise RecsysError(
                f"The user {users[0]!r} is not in the warehouse. "
                'List the known ones with: recsys sql "select user_id from features.users"'
            )
        if len(users):
            log.info("Cold start for users not in the warehouse: %d, such as %r", users.n_unique(), users[0])


def in_order(lists: pl.DataFrame, requests: int) -> pl.DataFrame:
    """Rows of `output.final` as a caller gets them."""
    if empty := requests - int((lists["rank"] == 1).sum()):
        log.info("No item is left to recommend for %d of %d requests", empty, requests)
    return lists.sort("request", "rank").drop("request", "relaxed")
