"""The public Python API."""

import dataclasses
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set as AbstractSet
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack

import polars as pl

from recsys.batch.cluster import Cluster, Engine
from recsys.batch.runs import BatchRun
from recsys.batch.shards import likeliest_on
from recsys.common import log, require
from recsys.evaluation.compare import Comparison, compare
from recsys.evaluation.evaluate import Evaluation, Protocol, evaluate, import_lists
from recsys.evaluation.explain import Explanation, explain
from recsys.evaluation.promotion import Promotions
from recsys.evaluation.report import Report, report
from recsys.evaluation.results import Results, results
from recsys.evaluation.status import Status, list_models, status
from recsys.models import Model, ModelStore
from recsys.pipeline import Pipeline
from recsys.pipeline.audience import audience
from recsys.pipeline.intake import needs_model, report_unknown_ids
from recsys.pipeline.rows import distinct_lists
from recsys.privacy.backup import back_up
from recsys.privacy.erasing import erase, sweep
from recsys.privacy.user_export import export_user
from recsys.requests import Request, Requests, Rules, Scenarios
from recsys.requests.arguments import (
    CallOptions,
    Events,
    Ids,
    KindOptions,
    call_of,
    expanded,
    is_list,
    many_requests,
    one_request,
    read,
    visitor,
)
from recsys.requests.clock import Time, utc
from recsys.requests.ids import Id, as_text, several
from recsys.requests.new_rows import NewRows
from recsys.serving.open_model import OpenModel
from recsys.serving.shown import KEEP_DAYS
from recsys.serving.writes import Writes
from recsys.settings import Exclusion, load_settings, read_config
from recsys.warehouse import RecsysError, Session, Source, Warehouse, as_stored, read_pairs
from recsys.warehouse.adhoc import run_sql
from recsys.warehouse.export import export_run
from recsys.warehouse.ingest.build import build_features
from recsys.warehouse.ingest.readers.requests import read_ids
from recsys.warehouse.removal import remove_run, withdraw_items

if TYPE_CHECKING:
    from recsys.serving.service import Service

Location = str | os.PathLike[str]


class Recsys:
    """A warehouse folder and the verbs that work on it."""

    def __init__(self, warehouse: Location = "recsys-warehouse") -> None:
        self._warehouse = Warehouse(_path(warehouse))
        self._models = ModelStore(self._warehouse.models)
        self._promotions = Promotions(self._warehouse)
        self._open: dict[str | None, OpenModel] = {}
        self._has_answered = False
        self._lock = RLock()
        self._writes = Writes(self._warehouse, self._current_session)
        sweep(self._warehouse)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Free the model and the copy of the warehouse that repeated requests keep open."""
        with self._lock:
            while self._open:
                self._open.popitem()[1].close()
            self._has_answered = False
            self._writes.close()

    def build_features(
        self,
        source: Source | None = None,
        *,
        items: Source | None = None,
        users: Source | None = None,
        config: Location | None = None,
        append: bool = False,
        replace: bool = False,
        dry_run: bool = False,
        **options: object,
    ) -> dict[str, Any]:
        """Load and check a log, and build the feature tables. docs/input.md lists the `options`."""
        configured = read_config(_path(config)).get("source", {}) if config else {}
        return build_features(
            self._warehouse,
            expanded(source),
            items=expanded(items),
            users=expanded(users),
            options=configured | options,
            append=append,
            replace=replace,
            dry_run=dry_run,
        )

    def add_events(self, events: NewRows) -> int:
        """Store events, as dicts or a data frame with the fields of `POST /events`. Returns how many."""
        with self._lock:
            accepted = self._writes.add_events(events, self._warehouse.base())
        self._deliver()
        return accepted

    def update_items(self, items: NewRows) -> dict[str, int]:
        """Add items, or change the attributes that they name. Returns how many were `added` and `updated`."""
        with self._lock:
            counts = self._writes.update_items(items)
        self._deliver()
        return counts

    def train(
        self,
        preset: str = "default",
        *,
        config: Location | None = None,
        settings: Mapping[str, object] | None = None,
        name: str | None = None,
        recall_from: str | None = None,
        promote: bool = True,
        engine: Engine = "local",
        shared: Location | None = None,
    ) -> Model:
        """Train a model, and make it live if it passes. `settings` has keys such as `ranker.epochs`."""
        require("tensorflow")
        from recsys.training.train import train

        chosen = load_settings(preset, _path(config) if config else None, settings or {})
        self._promotions.note_incumbent()
        model = train(self._warehouse, preset, chosen, name, recall_from, self._cluster(engine, shared))
        return dataclasses.replace(model, promotion=self._promotions.consider(model)) if promote else model

    def promote(self, name: str, *, force: bool = False) -> str:
        """Make a model the live one, and say why it passed. It raises an error if the model is refused."""
        return self._promotions.promote(name, force=force)

    def rollback(self) -> str:
        """Return to the model that was live before."""
        return self._promotions.roll_back()

    def recommend(
        self,
        user: Id | None = None,
        *,
        session: Id | None = None,
        events: Events | None = None,
        requests: Source | Sequence[Request | Id] | None = None,
        all_users: bool = False,
        as_of: Time | None = None,
        model: str | None = None,
        record: bool | None = None,
        keep_features: bool = False,
        distinct: bool = False,
        engine: Engine = "local",
        shared: Location | None = None,
        deliver: Callable[[pl.DataFrame], object] = lambda lists: None,
        stream: Callable[[Iterable[pl.DataFrame]], object] | None = None,
        **options: Unpack[KindOptions],
    ) -> pl.DataFrame:
        """The best `k` items for one request (any of a `user`, a `session` and `events`), many, or all.

        `as_of` is the time of requests that have none, and `options` give their kind, length (20) and rules.
        By default, a run is recorded for a table of requests and for all users.
        With `distinct`, an item is in no list after its first.
        The `engine` "ray" shards the requests over a cluster, through a folder that its nodes have `shared`.
        `deliver` is given the lists as soon as they are made, before the run is recorded.
        `stream` is given them in pieces instead, so that they are never all in memory. No rows are returned.
        """
        call, scenarios, time = call_of(options), Scenarios.read(self._warehouse.folder), utc(as_of)
        has_visitor = any(part is not None for part in (user, session, events))
        ways = has_visitor + (requests is not None) + all_users
        is_single = requests is None and not all_users
        if ways > 1 or not (ways or call.kind or call.scenario):
            raise RecsysError(
                "Ask for exactly one of a visitor (any of --user, --session and --events), "
                "a file (--requests) and everyone (--all)."
            )
        given = (
            one_request(scenarios.resolved(visitor(user, session, events), call), time) if is_single else None
        )
        if requests is not None:
            given = many_requests(requests, time, call, scenarios)
        terms = given.terms if given else [scenarios.terms(call)]
        is_trained = any(needs_model(rules) for _, rules in terms)

        def ask(opened: Session) -> Requests:
            return given or Requests.from_rows(opened.query("intake.every_user"), terms[0], time)

        if record is None:
            record = not (is_single or distinct or is_list(requests))
        held = []

        def take(pieces: Iterable[pl.DataFrame]) -> None:
            if stream:
                stream(pieces)
            else:
                held.append(pl.concat(pieces))
                deliver(held[0])

        if record or keep_features or engine != "local" or (all_users and not distinct):
            if distinct:
                raise RecsysError("Distinct lists each have their own rules, so they cannot be recorded.")
            chosen = self._models.load(model) if is_trained else None
            _name_model(chosen)
            run = BatchRun(chosen, record or keep_features, keep_features)
            run.run(self._warehouse, ask, self._cluster(engine, shared), take)
        else:
            with self._pipeline(model, is_trained=is_trained) as pipeline:
                asked = ask(pipeline.session)
                lists = distinct_lists(pipeline.answer, asked) if distinct else pipeline.answer(asked)
            take([lists])
        return held[0] if held else pl.DataFrame()

    def similar(
        self,
        item: Id | Sequence[Id],
        *,
        by: Literal["behaviour", "content", "order"] | None = None,
        user: Id | None = None,
        **options: Unpack[CallOptions],
    ) -> pl.DataFrame:
        """The `k` items most like one or several, or most often bought with them. The default is `behaviour`.

        A `user`'s or `session`'s own items are left out, as from their other lists.
        """
        lists = self.recommend(user, kind="similar", items=list(several(item)), by=by, **options)
        return lists.drop("request_id", "user_id")

    def rank(self, user: Id | None = None, *, items: Ids, **options: Unpack[CallOptions]) -> pl.DataFrame:
        """All of the `items`, or those of a file, best first. Those that the warehouse lacks come last."""
        return self.recommend(
            user, kind="rank", items=Path(items) if isinstance(items, str) else items, **options
        )

    def popular(
        self,
        window: str | timedelta | None = None,
        *,
        by: Literal["sales", "trending"] | None = None,
        user: Id | None = None,
        **options: Unpack[CallOptions],
    ) -> pl.DataFrame:
        """What the most users bought in the last `window` (7 days), or what is rising. It needs no model."""
        lists = self.recommend(user, kind="popular", window=window, by=by, **options)
        return lists.drop("request_id", "user_id")

    def audience(
        self,
        item: Id,
        k: int = 100,
        *,
        as_of: Time | None = None,
        exclude: Exclusion | None = None,
        model: str | None = None,
        engine: Engine = "local",
        shared: Location | None = None,
    ) -> pl.DataFrame:
        """The `k` users who are most likely to take an item soon, without those who have it."""
        rules = Scenarios.read(self._warehouse.folder).always & Rules(exclude=exclude)
        if cluster := self._cluster(engine, shared):
            with Session() as session, self._warehouse.reading(session):
                pipeline = Pipeline(session, self._models.load(model))
                return audience(pipeline, as_text(item), k, rules, utc(as_of), partial(likeliest_on, cluster))
        with self._pipeline(model) as pipeline:
            return audience(pipeline, as_text(item), k, rules, utc(as_of))

    def explain(
        self,
        user: Id | None = None,
        item: Id | None = None,
        *,
        session: Id | None = None,
        events: Events | None = None,
        as_of: Time | None = None,
        model: str | None = None,
        **options: Unpack[KindOptions],
    ) -> Explanation:
        """Why `recommend`, with the same arguments, shows an item or not. Without one, its whole list."""
        call = call_of(options)
        if all(part is None for part in (user, session, events, call.kind, call.scenario)):
            raise RecsysError("Name a user (--user), a session (--session) or some events (--events).")
        request = Scenarios.read(self._warehouse.folder).resolved(visitor(user, session, events), call)
        with self._pipeline(model, is_trained=needs_model(request.rules)) as pipeline:
            return explain(pipeline, one_request(request, as_of), None if item is None else as_text(item))

    def service(
        self, model: str | None = None, *, workers: int | None = None, keep_days: float = KEEP_DAYS
    ) -> Service:
        """What `recsys serve` runs on, for a server of your own. Use it in a `with` block."""
        from recsys.serving.service import Service

        return Service(self._warehouse, model, workers or 1, keep_days=keep_days)

    def evaluate(
        self,
        model: str | None = None,
        *,
        without: Sequence[str] = (),
        keep_features: bool = False,
        **protocol: bool,
    ) -> Evaluation:
        """Score a holdout model on the test split, perhaps `without` some channels, and record the run.

        Here and below, the `protocol` keywords are `with_validation_history` and `all_targets`.
        """
        chosen = self._models.load(model, prefer_holdout=True)
        return evaluate(self._warehouse, chosen, Protocol(**protocol), without, keep_features=keep_features)

    def import_lists(
        self, source: Source, *, name: str = "imported", repeats: bool = False, **protocol: bool
    ) -> Evaluation:
        """Record another tool's (user_id, item_id, rank or score) rows as a run, and score them."""
        if name in self._models.names():
            raise RecsysError(
                f"{name!r} is the name of a model. Choose another --name for the imported lists."
            )
        return import_lists(self._warehouse, expanded(source), name, Protocol(**protocol), repeats=repeats)

    def compare(
        self, a: int | str, b: int | str, *, stage: str | None = None, **protocol: bool
    ) -> Comparison:
        """Paired differences between two runs. A holdout model stands for its evaluation, made if need be."""
        return compare(self._warehouse, self._models, a, b, stage, Protocol(**protocol))

    def report(self, model: str | None = None, **protocol: bool) -> Report:
        """The tables of the report page. A holdout model is evaluated first, unless it has been."""
        chosen = self._models.load(model, prefer_holdout=True)
        return report(self._warehouse, chosen, Protocol(**protocol))

    def features(self, pairs: Source) -> pl.DataFrame:
        """The as-of features of (user_id, item_id, as_of) rows: one row for each, in their order."""
        rows = read(read_pairs, pairs)
        with Session() as session, self._warehouse.reading(session):
            rows = as_stored(session, rows, "user", "item")
            for entity in ("user", "item"):
                report_unknown_ids(session, rows[f"{entity}_id"], entity)
            session.put("intake.pairs", rows)
            return session.select("from features.as_of('intake.pairs')")

    def results(self, by: str | Sequence[str] = "variant", *, since: Time | None = None) -> Results:
        """What the lists that were served `since` a time have earned, and how experiments stand."""
        time = utc(since)
        with Session() as session, self._warehouse.reading(session):
            return results(session, list(several(by)), time)

    def backup(self, folder: Location) -> None:
        """Copy the warehouse and its models into a new folder, which is a warehouse itself."""
        back_up(self._warehouse, _path(folder))

    def status(self) -> Status:
        """What the warehouse holds, its models and runs, and the next step."""
        return status(self._warehouse, self._models)

    def sql(self, query: str, *, write: bool = False) -> pl.DataFrame:
        """Run SQL on the warehouse, read-only unless `write` is set."""
        return run_sql(self._warehouse, query, write=write)

    def export(self, folder: Location, *, run: int | None = None, user: Id | None = None) -> list[Path]:
        """Write each stage of a run (the newest by default), or all that is stored about a `user`, as CSV."""
        if user is None:
            return export_run(self._warehouse, _path(folder), run)
        if run is not None:
            raise RecsysError("Export a run (--run) or a user (--user), not both.")
        return export_user(self._warehouse, _path(folder), as_text(user))

    def models(self) -> pl.DataFrame:
        """One row per model, oldest first. Those that cannot be loaded come last, as "damaged"."""
        return list_models(self._models, self._models.all(), self._promotions.live())

    def runs(self) -> pl.DataFrame:
        """One row per recorded run, oldest first."""
        with Session() as session, self._warehouse.reading(session):
            return session.query("report.runs")

    def remove_model(self, name: str) -> None:
        """Delete a model's folder. Its runs stay."""
        self._models.remove(name)

    def prune_models(self, keep: int) -> list[str]:
        """Delete all but the `keep` newest, the live one, the one before, and those that variants name."""
        return self._promotions.prune(keep, Scenarios.read(self._warehouse.folder).models())

    def remove_run(self, run: int) -> None:
        remove_run(self._warehouse, run)

    def remove_item(self, item: Id | Iterable[Id], *more: Id) -> None:
        """Withdraw items for good: no list offers them again. Their events stay."""
        withdraw_items(self._warehouse, list(map(as_text, [*several(item), *more])))

    def remove_user(
        self, user: Id | Iterable[Id] = (), *more: Id, users: Source | Sequence[Id] | None = None
    ) -> None:
        """Erase users from the warehouse and every model, and keep their past events out of later loads.

        `users` is a list of ids, a file with one id a line, or a table with a user column.
        """
        if users is None or (isinstance(users, Sequence | AbstractSet) and not isinstance(users, str)):
            listed = users
        else:
            listed = read(partial(read_ids, entity="user"), users)
        user_ids = list(dict.fromkeys(map(as_text, [*several(user), *more, *(listed or ())])))
        self.close()
        erase(self._warehouse, user_ids)

    def _cluster(self, engine: Engine, shared: Location | None) -> Cluster | None:
        if engine not in ("local", "ray"):
            raise RecsysError(f"There is no engine {engine!r}. Choose from: local, ray.")
        return Cluster(_path(shared) if shared else self._warehouse.folder) if engine == "ray" else None

    def _deliver(self) -> None:
        with Session() as session:
            self._warehouse.deliver(session)

    @contextmanager
    def _current_session(self) -> Iterator[Session]:
        """A session on the warehouse as it is now: that of an open model, if there is one."""
        with ExitStack() as stack:
            if usable := [opened for opened in self._open.values() if not opened.is_stale()]:
                yield stack.enter_context(self._borrowed(usable[0])).session
            else:
                session = stack.enter_context(Session())
                stack.enter_context(self._warehouse.reading(session))
                yield session

    @contextmanager
    def _borrowed(self, opened: OpenModel) -> Iterator[Pipeline]:
        with opened.borrowed(self._warehouse.inbox.state().last) as copy:
            yield copy.pipeline
            copy.tidy()

    @contextmanager
    def _pipeline(self, model: str | None, *, is_trained: bool = True) -> Iterator[Pipeline]:
        """The first call reads the warehouse itself. A second shows that a copy, kept open, will pay."""
        with self._lock, ExitStack() as stack:
            if any(opened.is_stale() for opened in self._open.values()):
                self.close()
            if self._has_answered and (is_trained or model in self._open or not self._models.names()):
                if model not in self._open:
                    self._open[model] = OpenModel(self._warehouse, model)
                pipeline = stack.enter_context(self._borrowed(self._open[model]))
            else:
                chosen, session = (
                    self._models.load(model) if is_trained else None,
                    stack.enter_context(Session()),
                )
                stack.enter_context(self._warehouse.reading(session))
                pipeline = Pipeline(session, chosen)
            self._has_answered = True
            _name_model(pipeline.trained if is_trained else None)
            yield pipeline


def _name_model(model: Model | None) -> None:
    if model:
        log.info("Using the model %s", model.name)


def _path(location: Location) -> Path:
    return Path(expanded(location))
