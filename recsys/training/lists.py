"""The ranker's training lists and validation candidates, made by the pipeline that will serve it."""

import numpy as np
import polars as pl

from recsys.pipeline import Candidates
from recsys.signals import Rows, candidate_rows
from recsys.warehouse.errors import RecsysError


def training_lists(candidates: Candidates, requests: pl.DataFrame) -> tuple[Rows, dict[str, int]]:
    """Labelled candidates for these requests, without the lists that have no positive, and their counts."""
    parts = []
    for _ in candidates.batches(requests, "Training lists"):
        rows = candidate_rows(candidates.context)
        labelled = candidates.session.query("fit.labelled_candidates")
        kept = labelled["has_positive"].fill_null(value=False)
        parts.append(Rows(labelled.filter(kept), rows.names, rows.features[kept.to_numpy()]))
    if not any(len(part.pairs) for part in parts):
        raise RecsysError(
            "The ranker has nothing to learn from: towards the end of the log, no user liked a new item that "
            "recall could propose. It needs more events, or `--repeats` if users mostly "
            "return to the same items."
        )
    lists = _concatenate(parts)
    counts = {"requests": len(requests), "kept": lists.pairs["request"].n_unique()}
    return lists, counts | dict(sorted(lists.pairs["label"].value_counts().iter_rows()))


def validation_rows(candidates: Candidates, requests: pl.DataFrame) -> tuple[Rows, pl.DataFrame]:
    """The candidates of these requests, and the popularity baseline's (request, item_key, score) for them."""
    parts, baselines = [], []
    for _ in candidates.batches(requests, "Validation"):
        parts.append(candidate_rows(candidates.context))
        candidates.add_baselines(["popular"])
        baselines.append(candidates.session.read("work.baselines"))
    return _concatenate(parts), pl.concat(baselines)


def _concatenate(parts: list[Rows]) -> Rows:
    return Rows(
        pl.concat(part.pairs for part in parts), parts[0].names, np.vstack([part.features for part in parts])
    )
