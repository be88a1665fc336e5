"""Item neighbours by retriever vector, for `sql/channels/similarity.sql`."""

from recsys.context import Context
from recsys.vector_search import nearest_neighbours


def fit(context: Context) -> None:
    vectors = context.session.read("model.item_vectors")
    context.session.put("model.neighbours", nearest_neighbours(vectors, context.settings.recall.neighbours))
