"""The items whose vectors best match the retriever's vector for the request."""

from dataclasses import replace

import numpy as np
import polars as pl

from recsys.common.arrays import place_vectors
from recsys.models import RETRIEVERS, Context
from recsys.models.terms import TERM_VECTORS, vectors_by_terms
from recsys.models.vocabulary import FIRST_CODE, ITEM_KEYS, item_codes
from recsys.pipeline.channels.content import recent_space
from recsys.pipeline.channels.space import Space
from recsys.search import Vectors

# A larger catalogue is summed over evenly spaced items.
MOST_SUMMED, QUERIES_PER_SUM = 20_000, 128
CONTENT_TEMPERATURE = 0.1
_VECTORS = "model.item_vectors"


def space(context: Context) -> Space:
    """An item's vector ends in its bias, and a request's in a 1."""
    session, settings = context.session, context.settings.retriever

    def requests() -> Vectors:
        answered, inputs = RETRIEVERS[settings.kind].inputs(context, known)
        vectors = context.retriever(inputs).reshape(len(answered), settings.dimensions)
        return Vectors(answered, np.column_stack([vectors, np.ones(len(answered), np.float32)]))

    known = session.memo("retriever items", [_VECTORS, *ITEM_KEYS], lambda: _items(context))
    return Space(session.memo("retriever requests", ["batch.members", "run.catalogue"], requests), known)


def newcomers(context: Context) -> Space:
    """The same requests, and only the items that were not learned. Among all, few of those would win."""
    return Space(space(context).requests, _unlearned_items(context))


def favoured(context: Context, _: int) -> pl.DataFrame:
    """The best items of each pool that a boost or a quota favours."""
    return space(context).best(context, context.session.read("batch.favoured_pools").rows())


def chances(context: Context, _: int) -> pl.DataFrame:
    """Each given item's chance of being the next: by the retriever or, if that lacks it, by content."""
    given = context.session.read("batch.given")
    found = _softmax(space(context), given, 1)
    rest = given.join(found, ["request", "item_key"], "anti")
    if rest.is_empty() or not context.session.is_mounted("model.content_vectors"):
        return found
    return pl.concat([found, _softmax(recent_space(context), rest, CONTENT_TEMPERATURE)])


def _softmax(own: Space, pairs: pl.DataFrame, temperature: float) -> pl.DataFrame:
    scored, step = own.score(pairs), len(own.items.keys) // MOST_SUMMED + 1
    queries, items = own.requests.values[own.requests.positions(scored["request"])], own.items.values[::step]
    logits = scored["score"].to_numpy() / temperature
    totals = [np.zeros(0)]
    for start in range(0, len(queries), QUERIES_PER_SUM):
        others = queries[start : start + QUERIES_PER_SUM] @ items.T / temperature
        highest = others.max(axis=1)
        totals.append(highest + np.log(step * np.exp(others - highest[:, None]).sum(axis=1)))
    return scored.with_columns(score=np.exp(np.minimum(logits - np.concatenate(totals), 0)))


def _items(context: Context) -> Vectors:
    session = context.session
    codes, others, stored = item_codes(session), _unlearned_items(context), session.scan(_VECTORS)
    keys = np.flatnonzero(codes >= FIRST_CODE)
    rows = codes[keys] - FIRST_CODE
    values = np.zeros((len(keys) + len(others.keys), context.settings.retriever.dimensions + 1), np.float32)
    values[len(keys) :] = others.values
    learned = values[: len(keys)]
    place_vectors(stored, rows, learned[:, :-1])
    lengths, biases = stored.select("length", "bias").collect()[rows]
    learned[:, :-1] *= lengths.to_numpy()[:, None]
    learned[:, -1] = biases
    return Vectors(np.concatenate([keys, others.keys]), values, _VECTORS)


def _unlearned_items(context: Context) -> Vectors:
    """Their vectors come from their attributes and words alone."""
    session, width = context.session, context.settings.retriever.dimensions + 1

    def make() -> Vectors:
        keys = np.flatnonzero(item_codes(session) < FIRST_CODE)[1:]
        if not len(keys) or not session.is_mounted(TERM_VECTORS):
            return Vectors(keys[:0], np.zeros((0, width), np.float32), TERM_VECTORS)
        return replace(vectors_by_terms(session, keys), table=TERM_VECTORS)

    return session.memo("unlearned items", [TERM_VECTORS, *ITEM_KEYS], make)
