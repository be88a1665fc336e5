"""Word vectors from the catalogue's own text.

They factorise the words' pointwise mutual information, which word2vec does by other means (Levy and Goldberg,
2014).
"""

from collections import Counter

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.linalg import svds

from recsys.common import Array, Floats, vector_column
from recsys.common.arrays import unit_rows
from recsys.models.text import words

WIDTH, WINDOW = 64, 8
# Up to this many words are factorised exactly. The iterative solver needs more words than dimensions.
FEW_WORDS = 500
WORD_SCHEMA = pl.Schema({"word": pl.String(), "weight": pl.Float32(), "vector": pl.List(pl.Float32)})


def fit_words(texts: pl.Series, seed: int) -> pl.DataFrame:
    """A row for each word that occurs twice, with its inverse document frequency as its weight."""
    documents = [words(text) for text in texts]
    known = [word for word, count in Counter(w for own in documents for w in own).items() if count > 1]
    if not known:
        return WORD_SCHEMA.to_frame()
    codes = {word: code for code, word in enumerate(known)}
    coded = [[codes[word] for word in own if word in codes] for own in documents]
    stream = np.array([code for own in coded for code in own], np.int32)
    owners = np.repeat(np.arange(len(coded)), list(map(len, coded)))
    frequencies = np.bincount([code for own in coded for code in set(own)])
    vectors = _factorised(_information(stream, owners, len(known)), seed)
    columns = [known, np.log((1 + len(documents)) / frequencies), vector_column("vector", vectors)]
    return pl.DataFrame(columns, WORD_SCHEMA, orient="col")


def _information(stream: Array, owners: Array, size: int) -> sparse.csr_array:
    """How much more often two words are near each other than chance has it, as a logarithm, if they are."""
    # Each word is its own neighbour, so that one which always stands alone has a vector too.
    near = sparse.eye_array(size, dtype=np.float32, format="csr") / 2
    for gap in range(1, WINDOW + 1):
        is_pair = owners[gap:] == owners[:-gap]
        weights = np.full(is_pair.sum(), 1 - (gap - 1) / WINDOW, np.float32)
        near += sparse.csr_array((weights, (stream[gap:][is_pair], stream[:-gap][is_pair])), (size, size))
    counts = (near + near.T).tocoo()
    totals = counts.sum(axis=1)
    # The power keeps rare neighbours from dominating.
    shares = totals**0.75 / (totals**0.75).sum()
    values = np.maximum(np.log(counts.data / totals[counts.row] / shares[counts.col]), 0)
    return sparse.csr_array((values, (counts.row, counts.col)), (size, size))


def _factorised(information: sparse.csr_array, seed: int) -> Floats:
    if information.shape[0] <= FEW_WORDS:
        directions = np.linalg.svd(information.toarray())[0][:, :WIDTH]
    else:
        directions = svds(information, WIDTH, rng=seed)[0]
    # What rounding leaves of a word outside all of the directions must not be scaled up.
    is_reached = np.linalg.norm(directions, axis=1, keepdims=True) > 1e-4
    return unit_rows((directions * is_reached).astype(np.float32))
