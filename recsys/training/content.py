"""Fits the content tables: word2vec over item text, and the basis that centres and narrows item vectors."""

from collections import Counter

import numpy as np
import polars as pl
from gensim.models import Word2Vec

from recsys.common import log, vector_column
from recsys.models import Context
from recsys.models.content import embedded, raw_vectors
from recsys.models.text import words
from recsys.warehouse import RecsysError

WORD_WIDTH = 64
# A small corpus is read more often, up to about this many words in all.
WORDS_TO_READ = 2_000_000
WORD_SCHEMA = pl.Schema({"word": pl.String(), "weight": pl.Float32(), "vector": pl.List(pl.Float32)})


def fit(context: Context, table: str) -> pl.DataFrame:
    """One of the tables. Both recall models get the same, as a ranker may read the vectors' coordinates."""
    return context.session.memo("content tables", ["fit.contents"], lambda: _fit_tables(context))[table]


def _fit_tables(context: Context) -> dict[str, pl.DataFrame]:
    contents = context.session.read("fit.contents")
    has_vectors = contents["supplied"].is_not_null().any()
    vocabulary = (
        WORD_SCHEMA.to_frame() if has_vectors else _fit_words(contents["text"], context.settings.seed)
    )
    raw = raw_vectors(contents, vocabulary)
    present = raw[raw.any(axis=1)]
    if len(present) > 1:
        log.info(
            "Content vectors for %d items, from their %s", len(present), "vectors" if has_vectors else "text"
        )
        mean = present.mean(axis=0)
        directions = np.linalg.eigh((present - mean).T @ (present - mean)).eigenvectors.T[::-1]
        basis = np.vstack([mean, directions[: context.settings.content.dimensions]])
    elif "content_mf" in (*context.settings.recall.channels, *context.settings.ranker.signals):
        raise RecsysError(
            "content_mf needs items with titles or text that share some words, or with a vector column. "
            "Load them with `recsys build-features --append --items FILE`, or train another preset."
        )
    else:
        log.info("The items have no text or vectors to learn from, so content plays no part")
        basis = np.zeros((0, 1), np.float32)
    return {
        "model.words": vocabulary,
        "model.content_basis": vector_column("vector", basis).to_frame(),
        "model.content_vectors": embedded(context, contents, raw, basis),
    }


def _fit_words(texts: pl.Series, seed: int) -> pl.DataFrame:
    """Skip-gram vectors, each word weighted by its inverse document frequency."""
    documents = [words(text) for text in texts]
    # One worker keeps the result reproducible.
    word2vec = Word2Vec(vector_size=WORD_WIDTH, sg=1, min_count=2, window=8, workers=1, seed=seed)
    word2vec.build_vocab(documents)
    if not len(word2vec.wv):
        return WORD_SCHEMA.to_frame()
    epochs = int(np.clip(WORDS_TO_READ // word2vec.corpus_total_words, 3, 50))
    word2vec.train(documents, total_examples=len(documents), epochs=epochs)
    frequencies = Counter(word for document in documents for word in set(document))
    known = word2vec.wv.index_to_key
    weights = np.log((1 + len(documents)) / np.array([frequencies[word] for word in known]))
    return pl.DataFrame(
        [known, weights, vector_column("vector", word2vec.wv.vectors)], WORD_SCHEMA, orient="col"
    )
