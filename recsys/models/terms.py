"""What the sequence retriever knows of an item beside its id: a bag of attribute values and one of words."""

from itertools import chain

import numpy as np
import polars as pl

from recsys.common import Array, matrix
from recsys.models.text import words
from recsys.search import Vectors, weighted_sums
from recsys.warehouse import Session

TERM_VECTORS = "model.term_vectors"
MOST_WORDS = 20
TEXTS_PER_BLOCK = 50_000


def item_words(session: Session, keys: Array) -> pl.DataFrame:
    """Rows of (item_key, word) with the first words of these items, which become `run.described`."""
    session.put("run.described", pl.DataFrame({"item_key": keys}))
    texts = session.query("run.item_texts")
    blocks = [pl.DataFrame(schema={"item_key": pl.Int32, "word": str})]
    for block in texts.iter_slices(TEXTS_PER_BLOCK):
        found = [list(dict.fromkeys(words(text)))[:MOST_WORDS] for text in block["text"]]
        holders = np.repeat(block["item_key"].to_numpy(), [len(own) for own in found])
        blocks.append(
            pl.DataFrame([holders, list(chain.from_iterable(found))], blocks[0].schema, orient="col")
        )
    return pl.concat(blocks)


def bags(session: Session, found_words: pl.DataFrame, vocabulary: pl.Series) -> pl.DataFrame:
    """Rows of (item_key, term_code, weight) for `run.described`. Each bag is a sum over the root of its size.

    `vocabulary` has the `word` column of model.term_vectors.
    """
    codes = vocabulary.alias("word").to_frame().with_row_index("term_code")
    parts = session.query("run.item_terms"), found_words.join(codes, "word", maintain_order="left")
    weight = (pl.len().over("item_key") ** -0.5).cast(pl.Float32)
    return pl.concat(
        part.select("item_key", pl.col("term_code").cast(pl.Int32), weight=weight) for part in parts
    )


def vectors_by_terms(session: Session, keys: Array) -> Vectors:
    """The vectors, each ending in a bias, of those of these items that have a term or a word of the model."""
    known = session.read(TERM_VECTORS)
    rows = bags(session, item_words(session, keys), known["word"])
    terms = Vectors(np.arange(len(known)), matrix(known["vector"]))
    return weighted_sums(rows.select("weight", request="item_key", item_key="term_code"), terms)
