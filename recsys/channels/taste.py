"""Long-term taste: a ridge regression of each item on the others, kept to low rank by a truncated SVD.

With X = U S V' the weighted users x items matrix, item vectors are V S / sqrt(S^2 + penalty). A request's
vector is the weighted sum of those of all that its user has met. It is EASE's kind of model (Steck, 2019)
without its items x items matrix.
"""

import numpy as np
import polars as pl

from recsys.arrays import vector_column
from recsys.context import Context
from recsys.profiles import weighted_sums
from recsys.vector_search import Space, item_vectors
from recsys.vocabulary import FIRST_CODE

RANK = 128
# The penalty is the squared singular value at this place, so it suits a log of any size.
PENALTY_PLACE = 8
POWER_ITERATIONS = 4


def fit(context: Context) -> pl.DataFrame:
    from scipy.sparse import csr_array

    session = context.session
    items, cells = session.read("model.items"), session.query("fit.taste_matrix")
    places = cells["user_key"].to_numpy(), cells["item_code"].to_numpy() - FIRST_CODE
    events = csr_array((cells["weight"].to_numpy(), places), shape=(places[0].max() + 1, len(items)))
    # Subspace iteration (Halko, Martinsson and Tropp, 2011): unlike ARPACK, it takes a matrix of any rank.
    basis = np.random.default_rng(context.settings.seed).standard_normal((len(items), RANK + 32), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(events.T @ (events @ basis)).Q
    projected = events @ basis
    rotation, squares, _ = np.linalg.svd(projected.T @ projected, hermitian=True)
    penalty = max(squares[:PENALTY_PLACE][-1], 1e-3 * squares[0])
    vectors = (basis @ rotation * np.sqrt(squares / (squares + penalty)))[:, :RANK]
    return items.select("item_code", vector_column("vector", vectors))


def space(context: Context) -> Space:
    session = context.session
    items = item_vectors(session, "scope.taste_vectors")
    made_from = ["work.profile", "scope.taste_vectors"]
    return Space(
        session.memo("tastes", made_from, lambda: weighted_sums(session.read("work.profile"), items)), items
    )
