"""Runs blocks of array work on all permitted cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar

import numpy as np  # noqa: F401 (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

from recsys.warehouse import limits

T = TypeVar("T")
R = TypeVar("R")


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager[object]:
    """After each product, BLAS's own threads would spin on the cores that DuckDB needs next."""
    limit: AbstractContextManager[object] = _controller().limit(limits=1, user_api="blas")
    return limit


def in_parallel(function: Callable[[T], R], blocks: Sequence[T]) -> list[R]:
    with one_blas_thread():
        if len(blocks) < 2:
            return [function(block) for block in blocks]
        with ThreadPoolExecutor(limits.threads()) as pool:
            return list(pool.map(function, blocks))
