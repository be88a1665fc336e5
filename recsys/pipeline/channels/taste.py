"""Long-term taste: a ridge regression of each item on the others, kept to low rank by a truncated SVD.

With X = U S V' the weighted users x items matrix, item vectors are V S / sqrt(S^2 + penalty). A request's
vector is the weighted sum of those of all that its user has met. It is EASE's kind of model (Steck, 2019)
without its items x items matrix.
"""

from pathlib import Path

import numpy as np
import polars as pl

from recsys.common.arrays import Floats, vector_column
from recsys.models.context import Context
from recsys.models.vocabulary import FIRST_CODE
from recsys.search.neighbours import Space
from recsys.search.profiles import weighted_sums
from recsys.search.vectors import item_vectors
from recsys.training.user_shards import shards

RANK = 128
# The penalty is the squared singular value at this place, so it suits a log of any size.
PENALTY_PLACE = 8
POWER_ITERATIONS = 4


def fit(context: Context) -> pl.DataFrame:
    from scipy import linalg, sparse

    session = context.session
    items = session.read("model.items")
    # The matrix waits on disk, a shard of users to a file.
    files: list[Path] = []
    for shard in shards(session):
        cells = session.arrays("fit.taste_matrix", **shard)
        places = cells["user_row"], cells["item_code"] - FIRST_CODE
        events = sparse.csr_array((cells["weight"], places), shape=(places[0].max(initial=0) + 1, len(items)))
        files.append(session.scratch / f"taste-{len(files)}.npz")
        sparse.save_npz(files[-1], events, compressed=False)

    def times_gram(basis: Floats) -> Floats:
        total = np.zeros_like(basis)
        for events in map(sparse.load_npz, files):
            total += events.T @ (events @ basis)
        return total

    # Subspace iteration (Halko, Martinsson and Tropp, 2011): unlike ARPACK, it takes a matrix of any rank.
    basis = np.random.default_rng(context.settings.seed).standard_normal((len(items), RANK + 32), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.ascontiguousarray(linalg.qr(times_gram(basis), overwrite_a=True, mode="economic")[0])
    rotation, squares, _ = np.linalg.svd(basis.T @ times_gram(basis), hermitian=True)
    penalty = max(squares[:PENALTY_PLACE][-1], 1e-3 * squares[0])
    vectors = basis @ (rotation * np.sqrt(squares / (squares + penalty)))[:, :RANK]
    return items.select("item_code", vector_column("vector", vectors))


def space(context: Context) -> Space:
    session = context.session
    items = item_vectors(session, "model.taste_vectors")
    made_from = ["work.profile", "model.taste_vectors"]
    return Space(
        session.memo("tastes", made_from, lambda: weighted_sums(session.read("work.profile"), items)), items
    )
