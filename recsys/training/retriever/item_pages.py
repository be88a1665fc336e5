"""Lets a network train on a catalogue far larger than its embedding table."""

from collections.abc import Sequence

import numpy as np

from recsys.common import Array, Floats
from recsys.models import FIRST_CODE
from recsys.training.averaging import Averages
from recsys.training.backend import keras, tf

CODED_INPUTS = ("items", "following", "negatives")
ROWS_PER_BLOCK = 65_536


class ItemPages:
    """Stores each item's weights, Adam moments and average, and lends the network those of one step.

    AdamW moves every row at every step, even without a gradient. Here a row makes up for the steps that it
    missed when it is next used, so that the cost of a step does not grow with the catalogue.
    """

    def __init__(
        self,
        weights: Sequence[tf.Variable],
        optimizer: keras.optimizers.AdamW,
        averages: Averages,
        items: int,
    ) -> None:
        """`weights` are the network's item vectors [page, width] and biases [page]."""
        self._optimizer = optimizer
        slots = [optimizer._index_dict[optimizer._var_key(weight)] for weight in weights]
        self._variables = [
            list(weights),
            [optimizer._momentums[slot] for slot in slots],
            [optimizer._velocities[slot] for slot in slots],
            [averages.of(weight) for weight in weights],
        ]
        self._page, width = weights[0].shape
        self._rows = np.zeros((FIRST_CODE + items, len(self._variables), width + 1), np.float32)
        # The clock holds the number of steps and the sum of log(memory) over them. Its difference from a
        # row's `_used_at` gives the steps that the row missed, and how far its average has faded in them.
        self._clock = np.zeros(2)
        self._used_at = np.zeros((len(self._rows), 2))
        self._codes = np.arange(0)
        self._load = tf.function(self._assign_caught_up, jit_compile=True)
        self._dump = tf.function(self._stacked, jit_compile=True)

    def turn_to(self, batch: dict[str, Array], codes: Array) -> dict[str, Array]:
        """Give the network these ascending codes' rows, and return the batch in the network's numbering."""
        self._codes = codes
        page = np.pad(self._codes, (0, self._page - len(self._codes)))
        self._load(self._rows.take(page, axis=0), self._missed(page))
        return batch | {name: self._codes.searchsorted(batch[name]).astype(np.int32) for name in CODED_INPUTS}

    def keep_step(self, memory: float) -> None:
        """Take the rows back after a step whose running average had this memory."""
        self._clock += 1, np.log(max(memory, 1e-9))
        self._rows[self._codes] = np.asarray(self._dump())[: len(self._codes)]
        self._used_at[self._codes] = self._clock

    def averages(self) -> list[Floats]:
        """The averaged vectors and biases of all items."""
        blocks = (slice(start, start + ROWS_PER_BLOCK) for start in range(0, len(self._rows), ROWS_PER_BLOCK))
        rows = np.vstack([self._caught_up(self._rows[block], self._missed(block))[-1] for block in blocks])
        return [rows[:, :-1], rows[:, -1]]

    def assign(self, vectors: Floats, biases: Floats) -> None:
        """Set the weights and their averages, with no momentum."""
        self._rows[:, 1] = 0
        for part in (0, -1):
            self._rows[:, part, :-1], self._rows[:, part, -1] = vectors, biases
        self._used_at[:] = self._clock

    def _missed(self, codes: Array | slice) -> Floats:
        return (self._clock - self._used_at[codes]).astype(np.float32)

    def _caught_up(self, rows: tf.Tensor, missed: tf.Tensor) -> list[tf.Tensor]:
        """The weight, momentum, velocity and average of rows [n, 4, width + 1] after their missed steps.

        Without a gradient, each of Adam's updates is beta_1 / sqrt(beta_2) times the one before, so they add
        up as a geometric series.
        """
        adam, steps = self._optimizer, missed[:, :1]
        weight, momentum, velocity, average = tf.unstack(rows, axis=1)
        fading = adam.beta_1 / adam.beta_2**0.5
        coasting = fading * (1 - tf.pow(fading, steps)) / (1 - fading)
        weight -= adam.learning_rate * coasting * momentum / (tf.sqrt(velocity) + adam.epsilon)
        weight *= tf.pow(1 - adam.learning_rate * adam.weight_decay, steps)
        average = weight + (average - weight) * tf.exp(missed[:, 1:])
        return [weight, momentum * tf.pow(adam.beta_1, steps), velocity * tf.pow(adam.beta_2, steps), average]

    def _assign_caught_up(self, rows: tf.Tensor, missed: tf.Tensor) -> None:
        for (vectors, biases), part in zip(self._variables, self._caught_up(rows, missed), strict=True):
            vectors.assign(part[:, :-1])
            biases.assign(part[:, -1])

    def _stacked(self) -> tf.Tensor:
        return tf.stack([tf.concat([vectors, biases[:, None]], 1) for vectors, biases in self._variables], 1)
