"""Turns users and items into the integer codes of a model, and finds the vectors of those codes."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import polars as pl

from recsys.common.arrays import Array, Ints, place_vectors, vector_width
from recsys.search import Vectors
from recsys.warehouse import Session

Entity = Literal["user", "item"]

PADDING = 0
# Code 1 stands for an unknown value.
FIRST_CODE = 2
# What vectors by item key are made from. They outlast a change of stock or price, unlike run.catalogue.
ITEM_KEYS = ("model.items", "features.item_contents")


def fit_vocabulary(session: Session, entity: Entity, keys: Array, fields: Sequence[str]) -> pl.DataFrame:
    """The values that these keys have in each field, as rows of (entity, field, field_value, code)."""
    _put_keys(session, keys)
    return session.query("fit.vocabulary", entity=entity, fields=list(fields))


def field_sizes(vocabulary: pl.DataFrame, entity: Entity, fields: Sequence[str]) -> list[int]:
    """The rows that each field's embedding table needs."""
    return [FIRST_CODE + vocabulary.filter(entity=entity, field=field).height for field in fields]


def encode(session: Session, vocabulary: str, entity: Entity, keys: Array, fields: Sequence[str]) -> Ints:
    """The codes of `keys` in the table named `vocabulary`, with one more axis for the fields."""
    if not fields or not keys.size:
        return np.zeros((*keys.shape, len(fields)), np.int32)
    distinct = _put_keys(session, keys)
    session.need(vocabulary)
    codes = session.query("run.field_codes", entity=entity, fields=list(fields), vocabulary=vocabulary)
    by_key = np.zeros((distinct[-1] + 1, len(fields)), np.int32)
    by_key[distinct] = codes["code"].to_numpy().reshape(-1, len(fields))
    return by_key[keys]


def item_codes(session: Session) -> Ints:
    """The retriever's code for each item key. Key 0 is padding."""

    def read() -> Ints:
        return np.insert(session.arrays("select item_code from run.catalogue")["item_code"], 0, PADDING)

    return session.memo("item codes", ITEM_KEYS, read)


def item_vectors(session: Session, table: str) -> Vectors:
    """The vectors of a model table that has a row for each item code."""

    def read() -> Vectors:
        codes, stored = item_codes(session), session.scan(table)
        keys = np.flatnonzero(codes >= FIRST_CODE)
        values = np.zeros((len(keys), vector_width(stored)), np.float32)
        place_vectors(stored, codes[keys] - FIRST_CODE, values)
        return Vectors(keys, values, table)

    return session.memo(f"vectors of {table}", [table, *ITEM_KEYS], read)


def _put_keys(session: Session, keys: Array) -> Array:
    distinct = np.flatnonzero(np.bincount(keys.ravel()))
    session.put("run.keys", pl.DataFrame({"entity_key": distinct}))
    return distinct
