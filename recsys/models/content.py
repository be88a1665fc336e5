"""Item content vectors: a weighted mean of word vectors, or a supplied vector, centred and of unit length."""

import numpy as np
import polars as pl

from recsys.common.arrays import (
    Floats,
    matrix,
    place_vectors,
    rows_of,
    unit_rows,
    vector_column,
    vector_width,
)
from recsys.models.context import Context
from recsys.models.text import known_words
from recsys.models.vocabulary import ITEM_KEYS
from recsys.search import Vectors
from recsys.warehouse import RecsysError

TABLES = ("model.words", "model.content_basis", "model.content_vectors")


def raw_vectors(contents: pl.DataFrame, vocabulary: pl.DataFrame) -> Floats:
    """A row for each item of `contents`: zero if it has nothing. No vocabulary means supplied vectors."""
    if vocabulary.is_empty():
        widths = contents["supplied"].list.len()
        if widths.drop_nulls().n_unique() > 1:
            raise RecsysError("The items' vectors differ in length. Give every item one of the same length.")
        vectors = np.zeros((len(contents), widths.fill_null(0).to_numpy().max(initial=0)), np.float32)
        if widths.count():
            vectors[widths.is_not_null().to_numpy()] = matrix(contents["supplied"].drop_nulls())
        return np.nan_to_num(vectors, posinf=0, neginf=0)
    rows = {word: row for row, word in enumerate(vocabulary["word"])}
    table, weights = matrix(vocabulary["vector"]), vocabulary["weight"].to_numpy()
    vectors = np.zeros((len(contents), table.shape[1]), np.float32)
    for item, found in enumerate(known_words(contents["text"], rows)):
        if known := [rows[word] for word in found]:
            vectors[item] = np.average(table[known], axis=0, weights=weights[known])
    return vectors


def embedded(context: Context, contents: pl.DataFrame, raw: Floats, basis: Floats) -> pl.DataFrame:
    """Rows of (item_id, digest, vector). `basis` is the mean raw vector, then the principal directions."""
    present = raw.any(axis=1)
    if not present.any() or not len(basis):
        return contents.select("item_id", "digest", vector=pl.lit(None, pl.List(pl.Float32)))
    if raw.shape[1] != basis.shape[1]:
        raise RecsysError(
            f"New items have vectors of length {raw.shape[1]}, and the model was trained on "
            f"{basis.shape[1]}. Correct them, or train again."
        )
    vectors = unit_rows((raw - basis[0]) @ basis[1:].T)
    genres = context.session.read("model.content_genres")["genre"]
    if len(genres):
        flags = np.column_stack([contents["genres"].list.contains(genre) for genre in genres])
        vectors = unit_rows(np.hstack([vectors, context.settings.content.genre_weight * unit_rows(flags)]))
    usable = np.asarray(present & vectors.any(axis=1))
    column = pl.when(pl.Series(usable)).then(vector_column("vector", vectors))
    return contents.select("item_id", "digest", vector=column)


def content_vectors(context: Context) -> Vectors:
    """The vector of every item with content, those added since training included."""
    session = context.session

    def gather() -> Vectors:
        trained = session.scan("model.content_vectors")
        session.put(
            "run.trained_contents", trained.select("item_id", "digest").with_row_index("row").collect()
        )
        known, fresh = session.read("run.content_rows"), session.query("run.new_contents")
        raw = raw_vectors(fresh, session.read("model.words")) if len(fresh) else np.zeros((0, 0), np.float32)
        made = embedded(context, fresh, raw, matrix(session.read("model.content_basis")["vector"])).lazy()
        keys = np.concatenate([known["item_key"], fresh["item_key"]])
        values = np.zeros((len(keys), vector_width(trained) or vector_width(made)), np.float32)
        place_vectors(trained, known["row"].to_numpy(), values[: len(known)])
        place_vectors(made, np.arange(len(fresh)), values[len(known) :])
        usable = np.flatnonzero(values.any(axis=1))
        return Vectors(keys[usable], rows_of(values, usable), "model.content_vectors")

    return session.memo("content vectors", [*TABLES, *ITEM_KEYS], gather)
