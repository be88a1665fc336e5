"""The items whose vectors best match the retriever's vector for the request."""

import numpy as np

from recsys.arrays import matrix
from recsys.context import Context
from recsys.retrievers import RETRIEVERS
from recsys.vector_search import Space
from recsys.vectors import Vectors


def space(context: Context) -> Space:
    """An item's vector ends in its bias, and a request's in a 1."""
    session, settings = context.session, context.settings.retriever

    def requests() -> Vectors:
        answered, inputs = RETRIEVERS[settings.kind].inputs(context, known)
        vectors = context.retriever(inputs).reshape(len(answered), settings.dimensions)
        return Vectors(answered, np.column_stack([vectors, np.ones(len(answered), np.float32)]))

    def items() -> Vectors:
        rows = session.read("scope.item_vectors")
        vectors = matrix(rows["vector"]) * rows["length"].to_numpy()[:, None]
        return Vectors(
            rows["item_key"].to_numpy(), np.column_stack([vectors, rows["bias"]]), "scope.item_vectors"
        )

    known = session.memo("retriever items", ["scope.item_vectors"], items)
    return Space(session.memo("retriever requests", ["work.batch", "scope.catalogue"], requests), known)
