"""Long-term taste. A request's vector is the weighted sum of those of all the items that it has met."""

from recsys.models import Context, item_vectors
from recsys.pipeline.channels.space import Space
from recsys.search import weighted_sums


def space(context: Context) -> Space:
    session = context.session
    items = item_vectors(session, "model.taste_vectors")
    made_from = ["batch.seen", "model.taste_vectors"]
    return Space(
        session.memo("tastes", made_from, lambda: weighted_sums(session.read("batch.seen"), items)), items
    )
