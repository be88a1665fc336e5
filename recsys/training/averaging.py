"""A running average of a network's weights: average = memory * average + (1 - memory) * weight.

It smooths the noise of the last steps as a falling learning rate would, but training can stop at any epoch.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from recsys.common import Array
from recsys.training.backend import tf

# The average mostly consists of the steps of this last share of an epoch.
MEMORY_IN_EPOCHS = 0.4


def memory_for(steps_per_epoch: int) -> float:
    return max(1 - 1 / (MEMORY_IN_EPOCHS * steps_per_epoch), 0.0)


class Averages:
    def __init__(self, weights: list[tf.Variable]) -> None:
        self._pairs = [(weight, tf.Variable(weight)) for weight in weights]

    def of(self, weight: tf.Variable) -> tf.Variable:
        return next(average for own, average in self._pairs if own is weight)

    def update(self, memory: tf.Tensor) -> None:
        for weight, average in self._pairs:
            average.assign(memory * average + (1 - memory) * weight)

    def values(self) -> list[Array]:
        return [average.numpy() for _, average in self._pairs]

    def assign(self, values: list[Array]) -> None:
        """Set the weights and their averages."""
        for pair, value in zip(self._pairs, values, strict=True):
            for variable in pair:
                variable.assign(value)

    @contextmanager
    def applied(self) -> Iterator[None]:
        """Let the network use the averages for a while."""
        originals = [weight.numpy() for weight, _ in self._pairs]
        for weight, average in self._pairs:
            weight.assign(average)
        yield
        for (weight, _), original in zip(self._pairs, originals, strict=True):
            weight.assign(original)
