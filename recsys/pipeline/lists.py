"""The second half of the path: from candidates to ranked lists, and the record of every stage."""

import time
from functools import cache

import numpy as np
import polars as pl

from recsys.common import log, vector_column
from recsys.models import RANKERS, Context, Encoder, Model
from recsys.models.rankers import judged
from recsys.pipeline.candidates import Candidates
from recsys.pipeline.fields import with_fields
from recsys.pipeline.intake import Intake
from recsys.pipeline.parameters import EVERYTHING
from recsys.pipeline.pools import filter_of
from recsys.pipeline.signals import candidate_rows
from recsys.requests import Requests, Terms
from recsys.settings import Settings
from recsys.warehouse import RecsysError, RunRecorder, Session, scripts
from recsys.warehouse.engine.scripts import reachable_from

BASKET_SECONDS = 300
# The columns of `record.stages` that each stage has, beside the ids and its rank.
_STAGE_COLUMNS = {"merged": ["source", "sources"], "ranked": ["score"], "reranked": ["score", "relaxed"]}
_NO_ITEMS = "select '' as item_id, 1 as item_code, 0 as event_count, 0 as liked_count limit 0"
_RELAXED = "select request_id from batch.members semi join (from batch.picks where relaxed) using (request)"


class UnmetRuleError(RecsysError):
    """A strict diversity rule cannot be met for one request."""


class Pipeline(Candidates):
    """A trained model on an open warehouse. Without one, it makes only the lists that need none."""

    def __init__(self, session: Session, model: Model | None, last_split: int = EVERYTHING) -> None:
        folder = model.folder if model else session.scratch
        super().__init__(
            Context(session, model.settings if model else Settings(), folder / "recall"), last_split
        )
        self.trained, self.intake = model, Intake(session, model)
        self._contents: list[tuple[object, ...]] = []
        self._baskets_at = time.monotonic()
        if model:
            ranker = RANKERS[model.settings.ranker.kind]
            self.encoder = Encoder(session, model.settings.ranker, folder / "ranker")
            self.scorer = ranker.load(folder / "ranker" / ranker.file, session.threads)
        else:
            session.define("model.items", _NO_ITEMS)
            session.define("model.users", "select '' as user_id limit 0")

    @property
    def model_name(self) -> str | None:
        return self.trained.name if self.trained else None

    def answer(self, requests: Requests) -> pl.DataFrame:
        """The lists of some requests, as a caller gets them."""
        return self.finished(self.lists(self.intake.locate(requests)), requests)

    def finished(self, lists: pl.DataFrame, requests: Requests) -> pl.DataFrame:
        """Rows of `batch.final` in the order of their requests, with the fields that any of those wants."""
        if empty := len(requests.rows) - lists["request"].n_unique():
            log.info("No item is left to recommend for %d of %d requests", empty, len(requests.rows))
        lists = lists.sort("request", "rank").drop("request", "relaxed")
        names = dict.fromkeys(name for _, rules in requests.terms for name in rules.fields)
        return with_fields(self.session, lists, list(names))

    def follow(self, changed: set[str]) -> None:
        """Forget what was made from the stored tables that a fold has changed."""
        session, stale = self.session, changed - {"features.timeline", "features.histories"}
        # These two change with every event, but give `run` nothing new while the debuts stay.
        if stale != changed:
            stale |= {table for table in session.built("moment") if _reads_timeline(table)}
            # Baskets take a while to find, and a few more change little.
            if time.monotonic() > self._baskets_at + BASKET_SECONDS or "meta.log" in changed:
                stale, self._baskets_at = stale | {"run.baskets"}, time.monotonic()
        if "features.items" in changed:
            stale |= {"features.attributes", "features.item_genres"}
            self.rules.pools.expire(items_changed=True)
            digests = ["run.contents_digest", *["run.unlearned_digest"] * session.is_mounted("model.terms")]
            contents, self._contents = self._contents, [session.query(name).row(0) for name in digests]
            stale |= {"features.item_contents"} if contents != self._contents else set()
        session.outdate(*stale)

    def lists(self, located: Requests, recorder: RunRecorder | None = None) -> pl.DataFrame:
        """The requests' rows of `batch.final`. A recorder gets their stages."""
        return pl.concat(self.lists_of_batch(own, recorder) for own in self.slices(located, "Recommending"))

    def lists_of_batch(self, batch: Requests, recorder: RunRecorder | None) -> pl.DataFrame:
        self.process(batch)
        if recorder:
            self.record_batch(recorder)
        return self._final()

    def process(self, batch: Requests) -> None:
        session = self.session
        self.recall(batch)
        self._require_usable_seeds(batch)
        are_ranked = {not batch.terms[number].rules.channels for number in batch.rows["rule_set"].unique()}
        scores = np.zeros(len(session.read("batch.candidates")), np.float32)
        tiers, like_chances = np.full(len(scores), -1), np.full_like(scores, np.nan)
        if True in are_ranked:
            self.rows = candidate_rows(self.context)
            scores[:], like_chances[:] = judged(self.scorer(self.encoder(self.rows)))
        if False in are_ranked:
            own = session.arrays("batch.channel_scores")
            scores[own["candidate"]], tiers[own["candidate"]] = own["score"], own["tier"]
        scored = {
            "candidate": np.arange(len(scores)),
            "score": scores,
            "tier": tiers,
            "like_chance": like_chances,
        }
        session.put("batch.scores", pl.DataFrame(scored))
        self.rules.apply_to_scores()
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
        recorder.add("stages.final", self._final().drop("request"))
        if recorder.keeps_features and self.session.read("batch.members")["is_ranked"].all():
            values = vector_column("feature_values", np.ascontiguousarray(self.rows.features))
            self.session.put("batch.feature_values", values.to_frame().with_row_index("candidate"))
            recorder.keep(["stages.features"])

    def record_run(self, recorder: RunRecorder, terms: Terms) -> dict[str, object]:
        """Set aside the run's catalogue. Returns what the run says of how it was made."""
        (pool,) = self.rules.pools.numbers_of([filter_of(terms.rules)])
        recorder.keep(["stages.catalogue"], pool=pool)
        return {
            "k": terms.k,
            "last_split": self.last_split,
            "repeats": self.context.settings.repeats,
            "exclude": self.rules.exclusion(terms.rules) or "none",
            **terms.rules.described(),
            "features": self.encoder.scaler["feature"].to_list() if self.trained else [],
        }

    def _require_usable_seeds(self, batch: Requests) -> None:
        """One unknown item in a cart does no harm, but a request needs some item to start from."""
        if not any(batch.terms[number].rules.seeds for number in batch.rows["rule_set"].unique()):
            return
        known = set(self.session.read("batch.seeds")["request"])
        for request, number in batch.rows.select("request", "rule_set").rows():
            if (seeds := batch.terms[number].rules.seeds) and request not in known:
                raise RecsysError(
                    f"The item {seeds[0]!r} is not in the warehouse. "
                    'List the known ones with: recsys sql "select item_id, title from features.items"'
                )

    def _final(self) -> pl.DataFrame:
        final = self.session.read("batch.final")
        has_given = self.session.read("batch.members")["is_given"].any()
        return pl.concat([final, self.session.read("batch.strangers")]) if has_given else final


@cache
def _reads_timeline(table: str) -> bool:
    stored = [name for name in scripts()[table].references if name.startswith("features.")]
    return "features.timeline" in reachable_from(stored)
