"""Places requests in the warehouse: their users' keys, cursors, own events and sessions' events."""

import logging
from dataclasses import replace
from typing import Any

import polars as pl

from recsys.common import log
from recsys.models import Model
from recsys.models.lineage import require_this_log
from recsys.pipeline.batching import FEW_REQUESTS
from recsys.requests import Requests, Rules, Terms, clock
from recsys.requests.arguments import ANONYMOUS
from recsys.warehouse import RecsysError, Session, as_stored

# Up to this many past times are looked up one by one. For more, the whole span between them is read.
FEW_TIMES = 100
_RULES_OF_IDS = ("allow", "deny", "seeds", "variants_of", "given")


class Intake:
    def __init__(self, session: Session, model: Model | None) -> None:
        self._session, self._model = session, model

    @property
    def totals(self) -> dict[str, Any]:
        """The row of features.totals."""
        return self._session.memo(
            "totals", ["features.totals"], lambda: self._session.first("from features.totals")
        )

    def locate(self, requests: Requests) -> Requests:
        """The same requests as rows of `intake.located`, in the order of their cursors."""
        session, events = self._session, requests.extras.get("intake.events")
        if model := self._model:
            session.memo("lineage", [], lambda: require_this_log(session, model))
        elif any(needs_model(rules) for _, rules in requests.terms):
            raise RecsysError("There is no model yet. Run `recsys train` first.")
        if requests.rows.is_empty():
            raise RecsysError("There are no requests to answer.")
        session.plan_lightly(len(requests.rows) <= FEW_REQUESTS)
        timed = self._timed(requests.rows, events)
        self._supply_clock(
            timed["as_of"] if events is None else pl.concat([timed["as_of"], events["occurred_at"]])
        )
        session.put("intake.requests", as_stored(session, timed, "user"))
        own = [] if events is None else [self._placed(events)]
        if timed["session_id"].is_not_null().any():
            own.append(session.read("intake.session_events"))
        extras = {"batch.own_events": pl.concat(own, how="diagonal_relaxed")} if own else {}
        located = Requests(session.read("intake.located"), self._respelled(requests), extras)
        if model:
            self._check(model, located)
        return located

    def _timed(self, rows: pl.DataFrame, events: pl.DataFrame | None) -> pl.DataFrame:
        """The rows of `intake.requests`."""
        now = clock.now()
        is_needed = rows["as_of"].has_nulls()
        default = pl.lit(clock.model_time(self._session, self.totals["last_at"], now) if is_needed else now)
        if events is not None:
            # On a historical log, a visitor's own events move the request's time, up to the real one.
            latest = events.group_by("request_id").agg(pl.col("occurred_at").max())
            rows = rows.join(latest, "request_id", "left", maintain_order="left")
            default = pl.max_horizontal(default, "occurred_at").clip(upper_bound=now)
        given = pl.col("as_of")
        shown_at = pl.when("is_shown_now").then(now).otherwise(given) if "is_shown_now" in rows else given
        return rows.with_row_index("request").with_columns(
            as_of=given.fill_null(default), shown_at=shown_at.fill_null(now), is_now=given.is_null()
        )

    def _supply_clock(self, times: pl.Series) -> None:
        past = sorted({time for time in times if time and time < self.totals["last_at"]})
        spans = [(time, time) for time in past] if len(past) <= FEW_TIMES else [(past[0], past[-1])]
        session, totals = self._session, self.totals
        supplied: list[object] = session.memo("clock spans", ["features.totals"], list)
        if supplied != [spans]:
            end = pl.DataFrame({"occurred_at": [totals["last_at"]], "last_seq": [totals["events"]]})
            parts = [session.query("intake.clock_span", earliest=first, latest=last) for first, last in spans]
            session.put("intake.clock", pl.concat([*parts, end], how="vertical_relaxed"))
            supplied[:] = [spans]

    def _placed(self, given: pl.DataFrame) -> pl.DataFrame:
        self._session.put("intake.events", as_stored(self._session, given, "item"))
        events = self._session.read("intake.placed_events")
        for item_id, fault in events.drop_nulls("fault").select("item_id", "fault").head(1).rows():
            raise RecsysError(f"The request's event on the item {item_id!r} has {fault}.")
        if len(unknown := events.filter(pl.col("item_key").is_null())["item_id"]):
            log.info("Left out %d events on items not in the warehouse, such as %r", len(unknown), unknown[0])
        return events.drop_nulls("item_key")

    def _respelled(self, requests: Requests) -> list[Terms]:
        """The terms, with their item ids as the warehouse spells them."""
        session, terms = self._session, requests.terms
        ids = {item for _, rules in terms for name in _RULES_OF_IDS for item in getattr(rules, name) or ()}
        ids.update(item for _, rules in terms for item in rules.pin.values())
        if not ids:
            return list(terms)
        stored = as_stored(session, pl.DataFrame({"item_id": list(ids)}), "item")["item_id"]
        report_unknown_ids(session, stored, "item")
        changes = {given: known for given, known in zip(ids, stored.to_list(), strict=True) if given != known}
        return [Terms(k, _with_spellings(rules, changes) if changes else rules) for k, rules in terms]

    def _check(self, model: Model, located: Requests) -> None:
        rows, learned_until = located.rows, model.manifest.learned_until
        if early := (rows["as_of"] < learned_until).sum():
            log.info(
                "%d of %d requests predate the last event that the model learned from (%s), "
                "so it knows their future",
                early,
                len(rows),
                learned_until,
            )
        if not rows["user_key"].has_nulls():
            return
        personal = [number for number, (_, rules) in enumerate(located.terms) if not rules.channels]
        strangers = rows.filter(pl.col("user_key").is_null(), pl.col("rule_set").is_in(personal))
        for events in located.extras.values():
            strangers = strangers.join(events, "request", "anti")
        users = strangers["user_id"].fill_null(ANONYMOUS)
        if len(users) and not model.settings.cold_start:
            raise RecsysError(
                f"The user {users[0]!r} is not in the warehouse. "
                'List the known ones with: recsys sql "select user_id from features.users"'
            )
        if len(users):
            log.info("Cold start for users not in the warehouse: %d, such as %r", users.n_unique(), users[0])


def needs_model(rules: Rules) -> bool:
    return not rules.channels or not set(rules.channels) <= {"most_bought", "rising"}


def _with_spellings(rules: Rules, changes: dict[Any, str]) -> Rules:
    lists: dict[str, Any] = {name: own for name in _RULES_OF_IDS if (own := getattr(rules, name))}
    lists = {name: [changes.get(item, item) for item in own] for name, own in lists.items()}
    return replace(
        rules, pin={str(place): changes.get(item, item) for place, item in rules.pin.items()}, **lists
    )


def report_unknown_ids(session: Session, ids: pl.Series, entity: str) -> None:
    """Say if some ids of users or items are not in the warehouse."""
    if log.isEnabledFor(logging.INFO):
        unknown = session.query("intake.unknown_ids", ids=ids.unique().to_list(), entity=entity)["id"]
        if len(unknown):
            log.info("%d %s ids are not in the warehouse, such as %r", len(unknown), entity, unknown[0])
