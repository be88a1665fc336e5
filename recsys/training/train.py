"""Trains a model, from a snapshot of the warehouse into a new model folder."""

import re
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import polars as pl

from recsys.batch.cluster import Cluster
from recsys.common import log, require
from recsys.common.budget import Budget
from recsys.evaluation.frozen import note_listed_items
from recsys.models import RANKERS, RETRIEVERS, Context
from recsys.models.folder import Manifest, Model, ModelStore
from recsys.pipeline.channels import CHANNELS
from recsys.pipeline.parameters import EVERYTHING, TRAIN, Training, Visibility, WindowRule
from recsys.pipeline.pools import require_attributes
from recsys.pipeline.signals import SIGNALS
from recsys.privacy.erasing import ErasureWatch
from recsys.settings import Settings
from recsys.training.memory import needed_bytes
from recsys.training.ranker.fitting import fit_ranker, ranking_data
from recsys.training.ranker.validation import validation_requests
from recsys.training.recall import extend_recall, fit_recall
from recsys.warehouse import RecsysError, Session, Warehouse

# The settings that a recall model's existing files were fitted with, by prefix.
RECALL_SETTINGS = re.compile(
    "holdout|repeats|shop|use_wait|history_size|retriever_|recall_neighbours|recall_approximate_from|content_"
    "|cooccurrence_|lists_window|lists_history_share|lists_latest_events"
)
_HAS_VALUES = "select count(*) > 0 from features.events where bought and value > 0"


def train(
    warehouse: Warehouse,
    preset: str,
    settings: Settings,
    name: str | None,
    recall_from: str | None,
    cluster: Cluster | None,
) -> Model:
    store, budget = ModelStore(warehouse.models), Budget(settings.minutes)
    if name is not None:
        store.check_new_name(name)
    _check_parts(settings)
    erasures = ErasureWatch(warehouse)
    with Session() as session, warehouse.snapshot(session), store.draft() as draft:
        summary = session.row("features.summary")
        settings = settings.for_log(summary, by_time=session.row("meta.log")["split"] == "time")
        session.leave_memory(
            needed_bytes(summary["events"], summary["items"], settings), "Training on this log"
        )
        to_validate = prepare(session, settings)
        # The earlier model makes the ranker's lists. It has not learned from the events that label them.
        earlier = Context(session, settings, draft / "audit" / "recall", budget)
        served = Context(session, settings, draft / "recall", budget)
        if recall_from is None:
            record = _fit_recall_models(earlier, served)
        else:
            record = _copy_recall_models(session, store.load(recall_from, whole=True), draft, settings)
            extend_recall(earlier, with_window=False)
            extend_recall(served, with_window=True)
        record |= fit_ranker(served, ranking_data(earlier, served, to_validate, cluster), draft / "ranker")
        if settings.holdout:
            note_listed_items(session, draft)
        manifest = Manifest(
            code_version=version("recsys"),
            created_at=datetime.now(UTC),
            preset=preset,
            settings=settings,
            recall_from=recall_from,
            sources=session.select("select source_name, sha256 from meta.sources").to_dicts(),
            fingerprint=summary["fingerprint"],
            learned_until=session.select("select max(occurred_at) from fit.learnable").item(),
            sizes={size: summary[size] for size in ("events", "users", "items")},
            training=record,
        )
        with erasures.publishing(session, draft):
            return store.publish(draft, name, manifest)


def prepare(session: Session, settings: Settings) -> pl.DataFrame:
    """Choose the events to learn from, and return the requests to validate on."""
    last_split = TRAIN if settings.holdout else EVERYTHING
    session.set(settings.sql_parameters())
    session.set(Visibility(last_split))
    session.set(Training(last_split, _window_rule(session, settings)))
    if settings.objective == "value" and not (settings.shop and session.select(_HAS_VALUES).item()):
        raise RecsysError(
            "objective=value needs a log whose purchases have a value. Name it with "
            "`build-features --value-column`."
        )
    require_attributes(session, list(settings.diversity.max_run), "diversify by")
    return validation_requests(session, settings)


def _check_parts(settings: Settings) -> None:
    """Fail on a misspelt part or a missing library now, not after the retriever has trained."""
    for registry, names in (
        (RETRIEVERS, [settings.retriever.kind]),
        (CHANNELS, settings.recall.channels),
        (SIGNALS, settings.ranker.signals),
        (RANKERS, [settings.ranker.kind]),
    ):
        for name in names:
            _ = registry[name]
        if len(set(names)) < len(names):
            raise RecsysError(f"The settings name a part twice: {', '.join(names)}.")
    if own := [name for name in settings.recall.channels if CHANNELS[name].is_for_requests]:
        raise RecsysError(
            f"The channel {own[0]!r} works from a request's rules, so no model can learn with it."
        )
    channels = [
        CHANNELS[name] for name in (*settings.recall.channels, *settings.ranker.signals) if name in CHANNELS
    ]
    for needed in [RANKERS[settings.ranker.kind].libraries, *(channel.libraries for channel in channels)]:
        for library in needed:
            require(library)


def _window_rule(session: Session, settings: Settings) -> WindowRule:
    """Which events label the ranker's lists: those that stand to the rest as the model's requests will."""
    leaves_last_out = settings.holdout and session.row("meta.log")["split"] != "time"
    if leaves_last_out and settings.repeats:
        raise RecsysError("Leave-last-out never holds out a repeat. Build the features with --split time.")
    if settings.lists.window == "user_share":
        return "user_share"
    return "user_latest" if leaves_last_out else "log_share"


def _fit_recall_models(earlier: Context, served: Context) -> dict[str, Any]:
    log.info("Fitting the recall model that makes the ranker's lists")
    first = fit_recall(earlier, None)
    earlier.session.relation("fit.learned_events").write_parquet(
        str(earlier.recall_folder.parent / "events.parquet"), compression="zstd"
    )
    log.info("Fitting the recall model")
    return {"audit_recall": first.record, "recall": fit_recall(served, first).record}


def _copy_recall_models(session: Session, source: Model, draft: Path, settings: Settings) -> dict[str, Any]:
    if not source.is_current(session):
        raise RecsysError(
            f"The events have changed since {source.name!r} was trained. Train without --recall-from."
        )
    theirs = vars(source.settings.sql_parameters())
    ours = vars(settings.sql_parameters())
    if changed := [key for key in ours if RECALL_SETTINGS.match(key) and ours[key] != theirs[key]]:
        raise RecsysError(
            f"The recall stage of {source.name!r} was fitted with other settings: {', '.join(changed)}. "
            "Pass the same ones, or train without --recall-from."
        )
    source.copy_parts(("audit", "recall"), draft)
    return {part: source.manifest.training[part] for part in ("audit_recall", "recall")}
