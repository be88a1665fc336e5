"""Co-occurrence matrix factorisation: weighted ALS on items x items window counts, then cosine neighbours."""

import polars as pl

from recsys.common.arrays import unit_rows, vector_column
from recsys.common.extras import optional
from recsys.common.parallel import one_blas_thread
from recsys.models.context import Context
from recsys.search.neighbours import nearest_neighbours
from recsys.warehouse.errors import RecsysError


def fit(context: Context) -> pl.DataFrame:
    from scipy.sparse import csr_matrix

    settings = context.settings.cooccurrence
    counts = context.session.query("fit.window_counts")
    if counts.is_empty():
        raise RecsysError(
            "No two liked items share a window. Widen cooccurrence.window_seconds, or unset it."
        )
    centres, contexts, times = (column.to_numpy() for column in counts)
    confidences = csr_matrix(((1 + settings.alpha * times).astype("float32"), (centres, contexts)))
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
