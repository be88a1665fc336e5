"""The public Python API. The command line calls nothing else."""

import os
from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from recsys.asking import Ids, gather_requests, gather_rules, one_request, utc
from recsys.compare import Comparison, compare
from recsys.evaluate import Evaluation, Protocol, evaluate, import_lists
from recsys.explain import Explainer, Explanation
from recsys.inventory import list_models, remove_user
from recsys.model_folder import Model, ModelStore
from recsys.progress import log
from recsys.recommend import recommend
from recsys.report import Report, report
from recsys.rules import Rules, report_unknown_ids
from recsys.settings import MAX_K, load_settings, read_config
from recsys.similar import Likeness, similar
from recsys.status import Status, status
from recsys.warehouse.adhoc import run_sql
from recsys.warehouse.build import build_features
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.export import export_run
from recsys.warehouse.readers import Source, read_pairs
from recsys.warehouse.removal import remove_run
from recsys.warehouse.session import Session
from recsys.warehouse.store import Warehouse

Location = str | os.PathLike[str]


class Recsys:
    """A warehouse folder and the verbs that work on it."""

    def __init__(self, warehouse: Location = "recsys-warehouse") -> None:
        self._warehouse = Warehouse(Path(warehouse))
        self._models = ModelStore(self._warehouse.models)

    def build_features(
        self,
        source: Source | None = None,
        *,
        items: Source | None = None,
        users: Source | None = None,
        config: Location | None = None,
        append: bool = False,
        replace: bool = False,
        **options: object,
    ) -> dict[str, Any]:
        """Load and check a log, and build the feature tables. docs/input.md lists the `options`."""
        configured = read_config(Path(config)).get("source", {}) if config else {}
        return build_features(
            self._warehouse,
            source,
            items=items,
            users=users,
            options=configured | options,
            append=append,
            replace=replace,
        )

    def train(
        self,
        preset: str = "default",
        *,
        config: Location | None = None,
        settings: Mapping[str, object] | None = None,
        name: str | None = None,
        recall_from: str | None = None,
    ) -> Model:
        """Train a model. `settings` maps dotted keys, such as `ranker.epochs`, to values."""
        from recsys.training.train import train

        chosen = load_settings(preset, Path(config) if config else None, settings or {})
        return train(self._warehouse, preset, chosen, name, recall_from)

    def recommend(
        self,
        user: str | int | None = None,
        *,
        requests: Source | None = None,
        all_users: bool = False,
        as_of: datetime | str | int | None = None,
        k: int = 20,
        model: str | None = None,
        where: str | None = None,
        allow: Ids | None = None,
        deny: Ids = (),
        max_run: Mapping[str, int] | None = None,
        record: bool | None = None,
        keep_features: bool = False,
    ) -> pl.DataFrame:
        """The best `k` items for one user, for a file or frame of requests, or for all users.

        `as_of` is the time of requests that have none. `where` is a SQL predicate over item attributes,
        `allow` and `deny` are item ids or a file of them, and `max_run` maps attributes to their longest run.
        By default, a run is recorded unless it is for one user.
        """
        if (user is not None) + (requests is not None) + all_users != 1:
            raise RecsysError(
                "Ask for exactly one of a user (--user), a file (--requests) and everyone (--all)."
            )
        _check_k(k)
        chosen = self._serving_model(model)
        with Session() as session:
            asked = gather_requests(session, user, requests, as_of)
            rules = gather_rules(session, where, allow, deny, max_run)
            record = keep_features or (user is None if record is None else record)
            return recommend(
                session, self._warehouse, chosen, asked, k, rules, record=record, keep_features=keep_features
            )

    def similar(
        self,
        item: str | int,
        *,
        by: Likeness = "behaviour",
        k: int = 20,
        where: str | None = None,
        model: str | None = None,
    ) -> pl.DataFrame:
        """The `k` items most like one item, by the cosine of their retriever vectors or content vectors."""
        _check_k(k)
        chosen = self._serving_model(model)
        with Session() as session, self._warehouse.reading(session):
            return similar(session, chosen, str(item), by, k, Rules(where))

    def explain(
        self,
        user: str | int,
        item: str | int | None = None,
        *,
        as_of: datetime | str | int | None = None,
        k: int = 20,
        model: str | None = None,
        where: str | None = None,
        allow: Ids | None = None,
        deny: Ids = (),
        max_run: Mapping[str, int] | None = None,
    ) -> Explanation:
        """Why `recommend`, with the same arguments, shows an item or not. Without one, its whole list."""
        _check_k(k)
        chosen = self._serving_model(model)
        with Session() as session:
            asked = one_request(user, utc(session, as_of))
            rules = gather_rules(session, where, allow, deny, max_run)
            with self._warehouse.reading(session):
                return Explainer(session, chosen, k, rules).explain(
                    asked, None if item is None else str(item)
                )

    def evaluate(
        self,
        model: str | None = None,
        *,
        with_validation_history: bool = False,
        all_targets: bool = False,
        without: Sequence[str] = (),
        keep_features: bool = False,
    ) -> Evaluation:
        """Score a holdout model on the test split, perhaps `without` some channels, and record the run."""
        chosen = self._models.load(model, prefer_holdout=True)
        protocol = Protocol(with_validation_history, all_targets)
        return evaluate(self._warehouse, chosen, protocol, without, keep_features=keep_features)

    def import_lists(
        self,
        source: Source,
        *,
        name: str = "imported",
        with_validation_history: bool = False,
        all_targets: bool = False,
        repeats: bool = False,
    ) -> Evaluation:
        """Record another tool's (user_id, item_id, rank or score) rows as a run, and score them."""
        if name in self._models.names():
            raise RecsysError(
                f"{name!r} is the name of a model. Choose another --name for the imported lists."
            )
        protocol = Protocol(with_validation_history, all_targets)
        return import_lists(self._warehouse, source, name, protocol, repeats=repeats)

    def compare(
        self,
        a: int | str,
        b: int | str,
        *,
        stage: str | None = None,
        with_validation_history: bool = False,
        all_targets: bool = False,
    ) -> Comparison:
        """Paired differences between two runs. A holdout model stands for its evaluation, made if need be."""
        return compare(
            self._warehouse, self._models, a, b, stage, Protocol(with_validation_history, all_targets)
        )

    def report(
        self, model: str | None = None, *, with_validation_history: bool = False, all_targets: bool = False
    ) -> Report:
        """The tables of the report page. A holdout model is evaluated first, unless it has been."""
        chosen = self._models.load(model, prefer_holdout=True)
        return report(self._warehouse, chosen, Protocol(with_validation_history, all_targets))

    def features(self, pairs: Source) -> pl.DataFrame:
        """The as-of features of (user_id, item_id, as_of) rows: one row for each, in their order."""
        with Session() as session:
            session.put("scope.pairs", read_pairs(session, pairs))
            with self._warehouse.reading(session):
                for entity in ("user", "item"):
                    report_unknown_ids(session, "scope.pairs", entity)
                return session.select("from features.as_of('scope.pairs')")

    def status(self) -> Status:
        """What the warehouse holds, its models and runs, and the next step."""
        return status(self._warehouse, self._models)

    def sql(self, query: str, *, write: bool = False) -> pl.DataFrame:
        """Run SQL on the warehouse, read-only unless `write` is set."""
        return run_sql(self._warehouse, query, write=write)

    def export(self, folder: Location, *, run: int | None = None) -> list[Path]:
        """Write each stage of a run (the newest by default) as a CSV file."""
        return export_run(self._warehouse, Path(folder), run)

    def models(self) -> pl.DataFrame:
        """One row per model, oldest first."""
        return list_models(self._models)

    def runs(self) -> pl.DataFrame:
        """One row per recorded run, oldest first."""
        with Session() as session, self._warehouse.reading(session):
            return session.query("output.runs")

    def remove_model(self, name: str) -> None:
        """Delete a model's folder. Its runs stay."""
        self._models.remove(name)

    def remove_run(self, run: int) -> None:
        remove_run(self._warehouse, run)

    def remove_user(self, user: str) -> None:
        """Delete a user's events, attributes and lists, and the user's id and events from every model."""
        remove_user(self._warehouse, self._models, user)

    def _serving_model(self, name: str | None) -> Model:
        model = self._models.load(name)
        log.info("Using the model %s", model.name)
        return model


def _check_k(k: int) -> None:
    if not 1 <= k <= MAX_K:
        raise RecsysError(f"k must be from 1 to {MAX_K}, not {k}.")
