"""Draws the negatives of a sampled softmax, in a time that does not grow with the catalogue."""

from collections.abc import Iterator

import numpy as np

from recsys.common import Array
from recsys.models import FIRST_CODE

POWER = 0.5
POOL_SIZE = 16_384
DRAWS_PER_POOL = 50


def negatives(counts: Array, size: int, random: np.random.Generator) -> Iterator[tuple[Array, Array]]:
    """Yields without end `size` ascending item codes, and the chance that each had to be among them.

    Frequent items are drawn more often. A large catalogue is first cut to a pool, which serves many draws.
    """
    weights = (counts + 1.0) ** POWER
    weights[:FIRST_CODE] = 0
    weights /= weights.sum()
    pool_size = max(POOL_SIZE, 2 * size)
    while True:
        if len(weights) > pool_size + FIRST_CODE:
            pool, pool_chances = _priority_sample(weights, pool_size, random)
        else:
            pool, pool_chances = np.arange(len(weights)), np.ones(len(weights))
        pool_weights = weights[pool] / pool_chances
        for _ in range(DRAWS_PER_POOL):
            drawn, chances = _priority_sample(pool_weights, size, random)
            yield pool[drawn].astype(np.int32), chances * pool_chances[drawn]


def _priority_sample(weights: Array, size: int, random: np.random.Generator) -> tuple[Array, Array]:
    """Draw distinct positions, with chances that make sums unbiased (Duffield, Lund and Thorup, 2007)."""
    priorities = weights / (1 - random.random(len(weights)))
    order = np.argpartition(-priorities, size)
    drawn = np.sort(order[:size])
    return drawn, weights[drawn] / np.maximum(weights[drawn], priorities[order[size]])
