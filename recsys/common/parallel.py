"""Runs blocks of array work on all permitted cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from threadpoolctl import get_cached_controller

from recsys.warehouse.engine import limits


def one_blas_thread() -> AbstractContextManager[object]:
    """Keep NumPy's matrix products on one thread, since idle BLAS threads spin on cores that DuckDB needs.

    OpenBLAS has one limit for the whole process, so a second thread that enters this block changes nothing.
    """
    limit: AbstractContextManager[object] = get_cached_controller().limit(limits=1, user_api="blas")
    return limit


def in_parallel[T, R](function: Callable[[T], R], blocks: Sequence[T]) -> list[R]:
    if len(blocks) < 2:
        return [function(block) for block in blocks]
    with one_blas_thread(), ThreadPoolExecutor(limits.threads()) as pool:
        return list(pool.map(function, blocks))
