"""The second half of the path: from candidates to ranked lists, and the record of every stage."""

from functools import cache

import numpy as np
import polars as pl

from recsys.common import log, vector_column
from recsys.models import RANKERS, Context, Encoder, Model
from recsys.pipeline.candidates import Candidates
from recsys.pipeline.intake import Intake
from recsys.pipeline.parameters import EVERYTHING
from recsys.pipeline.rule_book import filter_of
from recsys.pipeline.signals import candidate_rows
from recsys.requests import Requests, Terms
from recsys.warehouse import RecsysError, RunRecorder, Session, scripts
from recsys.warehouse.engine.scripts import reachable_from

# The columns of `record.stages` that each stage has, beside the ids and its rank.
_STAGE_COLUMNS = {"merged": ["source", "sources"], "ranked": ["score"], "reranked": ["score", "relaxed"]}
_RELAXED = "select request_id from batch.members semi join (from batch.picks where relaxed) using (request)"


class UnmetRuleError(RecsysError):
    """A strict diversity rule cannot be met for one request."""


class Pipeline(Candidates):
    """A trained model on an open warehouse."""

    def __init__(self, session: Session, model: Model, last_split: int = EVERYTHING) -> None:
        super().__init__(Context(session, model.settings, model.folder / "recall"), last_split)
        ranker, folder = RANKERS[model.settings.ranker.kind], model.folder / "ranker"
        self.model, self.intake = model, Intake(session, model)
        self.encoder = Encoder(session, model.settings.ranker, folder)
        self.scorer = ranker.load(folder / ranker.file, session.threads)
        self._contents: tuple[object, ...] | None = None

    def answer(self, requests: Requests) -> pl.DataFrame:
        """The lists of some requests, as a caller gets them."""
        return in_order(self.lists(self.intake.locate(requests)), requests)

    def follow(self, changed: set[str]) -> None:
        """Forget what was made from the stored tables that a fold has changed."""
        session, stale = self.session, changed - {"features.timeline"}
        # The timeline changes with every event, but gives `run` nothing new while the debuts stay.
        if stale != changed:
            stale |= {table for table in session.built("moment") if _reads_timeline(table)}
        if "features.items" in changed:
            stale |= {"features.attributes", "features.item_genres"}
            self.rules.expire_predicates(at_once=True)
            contents, self._contents = self._contents, session.query("run.contents_digest").row(0)
            stale |= {"features.item_contents"} if contents != self._contents else set()
        session.outdate(*stale)

    def lists(self, located: Requests, recorder: RunRecorder | None = None) -> pl.DataFrame:
        """The requests' rows of `batch.final`. A recorder gets their stages."""
        lists = []
        for _ in self.batches(located, "Recommending"):
            lists.append(self.session.read("batch.final"))
            if recorder:
                self.record_batch(recorder)
        return pl.concat(lists)

    def process(self, batch: Requests) -> None:
        session = self.session
        self.recall(batch)
        are_ranked = {not batch.terms[number].rules.channels for number in batch.rows["rule_set"].unique()}
        scores = np.zeros(len(session.read("batch.candidates")), np.float32)
        if True in are_ranked:
            self.rows = candidate_rows(self.context)
            scores[:] = self.scorer(self.encoder(self.rows))
        if False in are_ranked:
            own = session.arrays("batch.channel_scores")
            scores[own["candidate"]] = own["score"]
        session.put("batch.scores", pl.DataFrame({"candidate": np.arange(len(scores)), "score": scores}))
        if self.context.settings.diversity.strict and len(relaxed := session.select(_RELAXED)):
            raise UnmetRuleError(
                f"No candidate meets the diversity rules for request {min(relaxed[:, 0])!r}. "
                "Train with `--set diversity.strict=false` to relax such a rule and flag the row."
            )

    def record_batch(self, recorder: RunRecorder) -> None:
        recorder.keep(["stages.requests", "stages.recall"])
        stages = self.session.query("record.stages")
        for stage, columns in _STAGE_COLUMNS.items():
            own = stages.select("request_id", "user_id", "item_id", *columns, rank=f"{stage}_rank")
            recorder.add(f"stages.{stage}", own)
        recorder.add("stages.final", self.session.read("batch.final").drop("request"))
        if recorder.keeps_features:
            values = vector_column("feature_values", np.ascontiguousarray(self.rows.features))
            self.session.put("batch.feature_values", values.to_frame().with_row_index("candidate"))
            recorder.keep(["stages.features"])

    def record_run(self, recorder: RunRecorder, terms: Terms) -> dict[str, object]:
        """Set aside the run's catalogue. Returns what the run says of how it was made."""
        (pool,) = self.rules.pools_of([filter_of(terms.rules)])
        recorder.keep(["stages.catalogue"], pool=pool)
        return {
            "k": terms.k,
            "last_split": self.last_split,
            "repeats": self.context.settings.repeats,
            "exclude": terms.rules.exclude or self.context.settings.exclusion,
            **{name: getattr(terms.rules, name) for name in ("where", "match", "max_run", "without")},
            "features": self.encoder.scaler["feature"].to_list(),
        }


@cache
def _reads_timeline(table: str) -> bool:
    stored = [name for name in scripts()[table].references if name.startswith("features.")]
    return "features.timeline" in reachable_from(stored)


def in_order(lists: pl.DataFrame, requests: Requests) -> pl.DataFrame:
    """Rows of `batch.final` as a caller gets them."""
    if empty := len(requests.rows) - lists["request"].n_unique():
        log.info("No item is left to recommend for %d of %d requests", empty, len(requests.rows))
    return lists.sort("request", "rank").drop("request", "relaxed")
