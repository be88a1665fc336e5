"""Fits the content tables: word vectors, and the basis that centres and narrows item vectors."""

import numpy as np
import polars as pl

from recsys.common import log, vector_column
from recsys.models import Context
from recsys.models.content import embedded, raw_vectors
from recsys.training.word_vectors import WORD_SCHEMA, fit_words
from recsys.warehouse import RecsysError


def fit(context: Context, table: str) -> pl.DataFrame:
    """One of the tables. Both recall models get the same, as a ranker may read the vectors' coordinates."""
    return context.session.memo("content tables", ["fit.contents"], lambda: _fit_tables(context))[table]


def _fit_tables(context: Context) -> dict[str, pl.DataFrame]:
    contents = context.session.read("fit.contents")
    has_vectors = contents["supplied"].is_not_null().any()
    vocabulary = WORD_SCHEMA.to_frame() if has_vectors else fit_words(contents["text"], context.settings.seed)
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
