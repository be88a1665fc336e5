"""Fits the `model` tables of the channels that need no network. Each function is named for its table."""

from pathlib import Path

import numpy as np
import polars as pl
from scipy import linalg, sparse

from recsys.common import one_blas_thread, optional
from recsys.common.arrays import Floats, unit_rows, vector_column
from recsys.models import FIRST_CODE, Context
from recsys.search.neighbours import nearest_neighbours
from recsys.training.user_shards import shards
from recsys.warehouse import RecsysError

RANK = 128
# The penalty is the squared singular value at this place, so it suits a log of any size.
PENALTY_PLACE = 8
POWER_ITERATIONS = 4


def taste_vectors(context: Context) -> pl.DataFrame:
    """A ridge regression of each item on the others, kept to low rank by a truncated SVD.

    With X = U S V' the weighted users x items matrix, item vectors are V S / sqrt(S^2 + penalty). It is
    EASE's kind of model (Steck, 2019) without its items x items matrix.
    """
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


def neighbours(context: Context) -> pl.DataFrame:
    return nearest_neighbours(context.session.read("model.item_vectors"), context.settings.recall)


def cooccurrence_neighbours(context: Context) -> pl.DataFrame:
    """Weighted ALS on the items x items window counts, and then cosine neighbours of the centre vectors."""
    settings = context.settings.cooccurrence
    counts = context.session.query("fit.window_counts")
    if counts.is_empty():
        raise RecsysError(
            "No two liked items share a window. Widen cooccurrence.window_seconds, or unset it."
        )
    centres, contexts, times = (column.to_numpy() for column in counts)
    confidences = sparse.csr_matrix(((1 + settings.alpha * times).astype("float32"), (centres, contexts)))
    # implicit runs its own threads, and BLAS's would compete with them.
    with one_blas_thread():
        als = optional("implicit.cpu.als").AlternatingLeastSquares(
            factors=settings.dimensions,
            regularization=settings.regularisation,
            random_state=context.settings.seed,
        )
        als.fit(confidences, show_progress=False)
    items = counts.select("item_code").unique(maintain_order=True)
    vectors = vector_column("vector", unit_rows(als.user_factors[items["item_code"]]))
    return nearest_neighbours(items.with_columns(vectors), context.settings.recall)
