"""Evaluates a holdout model, or another tool's lists, on the test split."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from recsys.common import log
from recsys.evaluation.frozen import reading_as_trained
from recsys.models import RANKERS, Context, Model
from recsys.pipeline import EVERYTHING, TEST, TRAIN, VALIDATION, Candidates, Pipeline
from recsys.pipeline.parameters import Holdout, RecallFit, Training
from recsys.requests import Requests, Rules, Terms
from recsys.settings import load_settings
from recsys.warehouse import (
    RecsysError,
    RunRecorder,
    Session,
    Source,
    Warehouse,
    as_stored,
    read_lists,
)

LIST_LENGTH = 20


@dataclass(frozen=True)
class Protocol:
    with_validation_history: bool = False
    all_targets: bool = False


@dataclass(frozen=True)
class Evaluation:
    """A run's rows of `eval.metrics`, and what the macros of the same names say of it."""

    model: str
    run_id: int | None
    """None for a serving model, which has only the `metrics` and `verdict` of its validation."""
    metrics: pl.DataFrame
    intervals: pl.DataFrame = field(default_factory=pl.DataFrame)
    lifts: pl.DataFrame = field(default_factory=pl.DataFrame)
    breakdown: pl.DataFrame = field(default_factory=pl.DataFrame)
    by_group: pl.DataFrame = field(default_factory=pl.DataFrame)
    channels: pl.DataFrame = field(default_factory=pl.DataFrame)
    verdict: dict[str, Any] | None = None
    """The row of `eval.verdict`. Release 0.1.0 recorded none in training."""


def evaluate(
    warehouse: Warehouse,
    model: Model,
    protocol: Protocol,
    without: Sequence[str] = (),
    *,
    keep_features: bool = False,
) -> Evaluation:
    if not model.settings.holdout:
        return recorded_validation(model)
    with Session() as session:
        with reading_as_trained(warehouse, session, model):
            pipeline = Pipeline(session, model, last_split(session, protocol))
            recorder = RunRecorder(session, keeps_features=keep_features)
            terms = Terms(LIST_LENGTH, Rules(without=without))
            for _ in _test_batches(pipeline, protocol, recorder, terms):
                pipeline.record_batch(recorder)
            described = pipeline.record_run(recorder, terms) | _described(pipeline, protocol)
            if described["at_visit_start"]:
                _ask_within_visits(pipeline, protocol, recorder, terms)
        channels = [f"recall:{name}" for name in model.settings.recall.channels]
        stages = [*pipeline.baseline_names, *channels, "merged", "ranked", "reranked"]
        probabilities = RANKERS[model.settings.ranker.kind].gives_probabilities
        described["stages"] = stages
        recorder.post(warehouse.inbox, model.name, "evaluate", described, probabilities=probabilities)
        return _scored(warehouse, session, recorder)


def import_lists(
    warehouse: Warehouse, source: Source, name: str, protocol: Protocol, *, repeats: bool
) -> Evaluation:
    """Record another tool's lists for the test requests as a run, and score them with the same SQL."""
    settings = load_settings(
        "default", None, {"repeats": repeats, "recall.channels": ["popular"], "diversity.max_run": {}}
    )
    with Session() as session:
        lists = read_lists(session, source)
        with warehouse.reading(session):
            lists = as_stored(session, lists, "user", "item")
            session.put("intake.imported", lists)
            # With no model folder, the counts that the baselines need are taken from the train split.
            seen_split = last_split(session, protocol)
            settings = settings.for_log(session.row("features.summary"), by_time=seen_split == EVERYTHING)
            candidates = Candidates(Context(session, settings, session.scratch), seen_split)
            session.set(Training(TRAIN, "user_share"))
            session.set(RecallFit(with_window=True, learns_likes_only=False))
            recorder, matched = RunRecorder(session), []
            for _ in _test_batches(candidates, protocol, recorder, Terms(1)):
                matched.append(session.query("record.imported"))
                recorder.keep(["stages.requests"])
            _report_match(session, lists, pl.concat(matched))
            recorder.add("stages.final", pl.concat(matched).drop("is_barred"))
            rule = {"last_split": seen_split, "repeats": settings.repeats, "exclude": settings.exclusion}
            described = rule | _described(candidates, protocol)
        stages = [*candidates.baseline_names, "imported"]
        recorder.post(warehouse.inbox, name, "import", described | {"stages": stages})
        return _scored(warehouse, session, recorder)


def _scored(warehouse: Warehouse, session: Session, recorder: RunRecorder) -> Evaluation:
    """Metrics are computed as the run is stored."""
    session.plan_lightly(False)
    with warehouse.reading(session):
        return results(session, recorder.run_id())


def results(session: Session, run_id: int) -> Evaluation:
    macros = ("intervals", "lifts", "breakdown", "by_group", "channels")
    return Evaluation(
        session.select("select model from stages.runs where run_id = ?", run_id).item(),
        run_id,
        session.select("select stage, metric, value from eval.metrics where run_id = ? order by all", run_id),
        **{macro: session.select(f"from eval.{macro}(?)", run_id) for macro in macros},
        verdict=next(session.select("from eval.verdict(?)", run_id).iter_rows(named=True), None),
    )


def recorded_validation(model: Model) -> Evaluation:
    training = model.manifest.training
    stages = ["validation", *training.get("baselines", ["popular"])]
    rows = [(stage, *pair) for stage in stages for pair in training[stage].items()]
    metrics = pl.DataFrame(rows, ["stage", "metric", "value"], orient="row")
    return Evaluation(model.name, None, metrics, verdict=training.get("verdict"))


def last_split(session: Session, protocol: Protocol) -> int:
    """The last split that test requests see. A time split is replayed, so they see all that is earlier."""
    if session.row("meta.log")["split"] == "time":
        return EVERYTHING
    return VALIDATION if protocol.with_validation_history else TRAIN


def _described(candidates: Candidates, protocol: Protocol) -> dict[str, object]:
    """What a run says of its requests and targets."""
    at_visit_start = bool(candidates.context.settings.shop) and candidates.last_split == EVERYTHING
    return {"all_targets": protocol.all_targets, "at_visit_start": at_visit_start}


def _test_batches(
    candidates: Candidates, protocol: Protocol, recorder: RunRecorder, terms: Terms
) -> Iterator[None]:
    """Stop at each batch of test requests, and set aside what every evaluation records."""
    session = candidates.session
    session.set(Holdout(TEST, protocol.all_targets))
    targets = session.read("intake.holdout_targets")
    if not targets["is_target"].any():
        raise RecsysError(
            "There is nothing to evaluate: the test split has no liked item, or on a shop's log no purchase, "
            "that could be offered. It needs more events, or `--repeats` if users return to the same items."
        )
    requests = Requests(session.query("intake.holdout_requests"), [terms], {"batch.probes": targets})
    for batch in candidates.batches(requests, "Evaluating"):
        recorder.keep(["eval.targets"])
        yield
        session.put("batch.judged_lists", candidates.baselines(batch))
        recorder.keep(["eval.baselines"])
    recorder.keep(["eval.items"])


def _ask_within_visits(pipeline: Pipeline, protocol: Protocol, recorder: RunRecorder, terms: Terms) -> None:
    """Ask again in the same visits, just before the first cart or purchase, if anything leads up to those."""
    session = pipeline.session
    starts = session.query("intake.holdout_requests")
    session.set(Holdout(TEST, protocol.all_targets, within_visit=True))
    requests = session.query("intake.holdout_requests")
    if requests.join(starts, on=["request", "as_of"], how="anti").is_empty():
        return
    for batch in pipeline.batches(Requests(requests, [terms]), "Evaluating within visits"):
        own = session.read("batch.reranked").select("request", "item_key", "rank", stage=pl.lit("reranked"))
        session.put("batch.judged_lists", pl.concat([own, pipeline.baselines(batch)], how="diagonal_relaxed"))
        recorder.keep(["eval.ranks"], stages=[*pipeline.baseline_names, "reranked"])


def _report_match(session: Session, lists: pl.DataFrame, matched: pl.DataFrame) -> None:
    known = matched.join(session.read("run.catalogue"), on="item_id", how="semi")
    if known.is_empty():
        raise RecsysError("No row names a user with a test request and a known item. Use the log's own ids.")
    judged = session.read("intake.holdout_targets").filter("is_target")["user_id"].unique()
    for count, notice in (
        (len(lists) - len(matched), "rows are for users with no test request, and are left out"),
        (
            len(judged) - judged.is_in(matched["user_id"].implode()).sum(),
            "requests have no list, and count as misses",
        ),
        (len(matched) - len(known), "rows name unknown items, and keep their places"),
        (
            matched["is_barred"].sum(),
            "rows name items that the user had met or could not get, and keep their places",
        ),
    ):
        if count:
            log.info("%d %s", count, notice)
