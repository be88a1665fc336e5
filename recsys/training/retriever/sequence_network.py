"""The sequence retriever: attention over a user's latest events, then a gated hidden layer."""

import numpy as np

from recsys.models.retrievers.sequence import BUCKETS
from recsys.models.vocabulary import FIRST_CODE, PADDING
from recsys.settings import Retriever
from recsys.training.backend import embedding, keras, tf

HEADS = 4
REACTIONS = 5
INITIAL_DEVIATION = 0.05


class SequenceNetwork(tf.Module):
    """Turns the `context` events before each of several consecutive positions into a request vector.

    An event is x = item * (1 + reaction) + gap. Each head pools the events with weights
    softmax(q . x + b[how many events ago] - forgetting over the gaps since), where q comes from the latest
    event. The item embeddings are shared with the output.
    """

    def __init__(self, settings: Retriever, items: int) -> None:
        super().__init__()
        self.width, self.context, self.dropout = settings.dimensions, settings.context, settings.dropout
        initial = keras.initializers.RandomNormal(stddev=INITIAL_DEVIATION)
        self.items = tf.Variable(initial((FIRST_CODE + items, self.width)))
        self.biases = tf.Variable(tf.zeros(FIRST_CODE + items))
        self.reactions = embedding(REACTIONS, self.width, 0.0)
        self.gaps = embedding(BUCKETS, self.width, 0.01)
        self.forgetting = embedding(BUCKETS, HEADS, 0.0)
        # The heads start as pools that fade at different speeds.
        fading = np.log([0.5, 0.8, 0.93, 0.99])[:, None] * np.arange(self.context)[::-1]
        self.fading = fading.astype(np.float32)
        self.ages = tf.Variable(tf.zeros_like(self.fading))
        self.queries = keras.layers.Dense(HEADS * self.width, kernel_initializer="zeros")
        self.hidden = [keras.layers.Dense(units) for units in settings.hidden]
        self.gate = keras.layers.Dense(settings.hidden[0])
        self.waits = embedding(BUCKETS, settings.hidden[0], 0.0)
        self.lengths = embedding(BUCKETS, settings.hidden[0], 0.0)
        self.output = keras.layers.Dense(self.width)
        self.shortcut = keras.layers.Dense(self.width, use_bias=False)

    def embed(self, items: tf.Tensor) -> tf.Tensor:
        """The vectors of item codes: zero for padding and unknown ones. An export leaves this table out."""
        return tf.gather(self.items, items) * tf.cast(items >= FIRST_CODE, tf.float32)[:, :, None]

    def __call__(
        self,
        vectors: tf.Tensor,
        reactions: tf.Tensor,
        gaps: tf.Tensor,
        waits: tf.Tensor,
        lengths: tf.Tensor,
        keep: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """Events [n, context + p - 1] and positions [n, p] give vectors [n, p, width].

        The events' item `vectors`, and `keep`, a dropout mask for them, are [n, context + p - 1, width].
        """
        positions, span = waits.shape[1], reactions.shape[1]
        present = tf.cast(tf.not_equal(reactions, PADDING), tf.float32)
        events = vectors * (1 + self.reactions(reactions)) + self.gaps(gaps)
        events *= present[:, :, None] if keep is None else present[:, :, None] * keep
        latest = events[:, self.context - 1 :]

        # band[p, j, a] is 1 where position p sees event j at place a of its context.
        offsets = np.arange(span)[None, :] - np.arange(positions)[:, None]
        band = (offsets[:, :, None] == np.arange(self.context)).astype(np.float32)
        by_age = tf.einsum("pja,ha->phj", band, self.ages + self.fading) + 1e4 * (band.sum(2)[:, None] - 1)
        by_gap = tf.transpose(tf.cumsum(self.forgetting(gaps), axis=1), [0, 2, 1]) + 1e4 * (
            present[:, None] - 1
        )
        queries = tf.reshape(self.queries(latest), [-1, positions * HEADS, self.width])
        logits = tf.reshape(tf.matmul(queries, events, transpose_b=True), [-1, positions, HEADS, span])
        weights = tf.nn.softmax(logits + by_age + by_gap[:, None]) * band.sum(2)[:, None]
        pools = tf.matmul(tf.reshape(weights, [-1, positions * HEADS, span]), events)

        inputs = tf.concat([latest, tf.reshape(pools, [-1, positions, HEADS * self.width])], axis=2)
        hidden = tf.nn.relu(self.hidden[0](inputs) + self.waits(waits) + self.lengths(lengths))
        hidden *= 1 + self.gate(latest)
        for layer in self.hidden[1:]:
            hidden = tf.nn.relu(layer(hidden))
        return self.output(hidden) + self.shortcut(inputs)
