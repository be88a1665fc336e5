"""The items most like a request's seeds, by the cosine of their retriever vectors or content vectors."""

from dataclasses import replace

from recsys.models import Context, content_vectors, item_vectors
from recsys.models.vocabulary import ITEM_KEYS
from recsys.pipeline.channels.space import Space
from recsys.search import Vectors, weighted_sums
from recsys.warehouse import RecsysError


def by_behaviour(context: Context) -> Space:
    items = item_vectors(context.session, "model.item_vectors")
    return _around_seeds(context, items, "behaviour", "had no events in training. Try --by content.")


def by_content(context: Context) -> Space:
    if not context.session.is_mounted("model.content_vectors"):
        raise RecsysError("The model has no content vectors. Run `recsys train`.")
    lack = "has no text that the model can read. Try --by behaviour."
    return _around_seeds(context, content_vectors(context), "content", lack)


def _around_seeds(context: Context, items: Vectors, by: str, lack: str) -> Space:
    seeds = context.session.query("batch.seeds", channel=f"alike_by_{by}")
    for item_id, key in seeds.filter(items.positions(seeds["item_key"]) < 0)[["item_id", "item_key"]].rows():
        listing = 'List the known ones with: recsys sql "select item_id, title from features.items"'
        raise RecsysError(f"The item {item_id!r} {lack if key else f'is not in the warehouse. {listing}'}")
    # An index is fitted to its channel's queries, not to these. Under another name, the search is exact.
    exact = context.session.memo(
        f"alike by {by}", [items.table, *ITEM_KEYS], lambda: replace(items, table=by)
    )
    return Space(weighted_sums(seeds, items), exact)
