"""The ranker's training lists and validation candidates, made by the pipeline that will serve it."""

import numpy as np
import polars as pl

from recsys.pipeline import Candidates
from recsys.signals import Rows, candidate_rows
from recsys.warehouse.errors import RecsysError


def training_lists(candidates: Candidates) -> tuple[Rows, dict[str, int]]:
    """Labelled candidates for `fit.requests`, without the lists that have no positive, and their counts."""
    session = candidates.session
    requests = session.read("fit.requests")
    parts = []
    for _ in candidates.batches(requests, "Training lists"):
        rows = candidate_rows(candidates.context)
        labelled = session.query("fit.labelled_candidates")
        kept = labelled["has_positive"].fill_null(value=False)
        parts.append(Rows(labelled.filter(kept), rows.names, rows.features[kept.to_numpy()]))
    if not any(len(part.pairs) for part in parts):
        raise RecsysError(
            "The ranker has nothing to learn from: no user went on to like an item that recall proposed. "
            "It needs more users with several liked items each."
        )
    lists = _concatenate(parts)
    counts = {"requests": len(requests), "kept": lists.pairs["request"].n_unique()}
    return lists, counts | dict(sorted(lists.pairs["label"].value_counts().iter_rows()))


def validation_rows(candidates: Candidates, requests: pl.DataFrame) -> Rows:
    return _concatenate(
        [candidate_rows(candidates.context) for _ in candidates.batches(requests, "Validation")]
    )


def _concatenate(parts: list[Rows]) -> Rows:
    return Rows(
        pl.concat(part.pairs for part in parts), parts[0].names, np.vstack([part.features for part in parts])
    )
