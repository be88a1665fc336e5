import numpy as np
import polars as pl
import pytest

from recsys.training.word_vectors import fit_words


@pytest.mark.parametrize("words_per_topic", [20, 150])
def test_words_of_one_topic_are_nearer_than_others(words_per_topic):
    random = np.random.default_rng(0)
    texts = [" ".join(f"t{n % 8}w{w}" for w in random.integers(words_per_topic, size=6)) for n in range(3000)]
    fitted = fit_words(pl.Series(texts), seed=0)
    vectors, topics = np.array(fitted["vector"].to_list()), fitted["word"].str.head(2).to_numpy()
    cosines = vectors @ vectors.T - 2 * np.eye(len(vectors))
    assert (topics[cosines.argmax(axis=1)] == topics).mean() > 0.95
    assert fitted.equals(fit_words(pl.Series(texts), seed=0))


def test_titles_of_one_word_have_vectors_and_single_words_have_none():
    fitted = fit_words(pl.Series(["mug", "mug", "pen", "pen", "once"]), seed=0)
    assert fitted["word"].to_list() == ["mug", "pen"]
    assert np.linalg.matrix_rank(fitted["vector"].to_list()) == 2
    assert fit_words(pl.Series(["once", ""]), seed=0).is_empty()
