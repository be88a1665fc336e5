"""The sequence retriever: attention over a user's latest events, then a gated hidden layer."""

import numpy as np

from recsys.models.retrievers.sequence import BUCKETS
from recsys.models.vocabulary import FIRST_CODE, PADDING
from recsys.settings import Retriever
from recsys.training.backend import embedding, keras, tf

HEADS = 4
REACTIONS = 8
INITIAL_DEVIATION = 0.05


class SequenceNetwork(tf.Module):
    """Turns the `context` events before each of several consecutive positions into a request vector.

    An event becomes x = item * (1 + reaction) + gap, from its item's vector and embeddings of the reaction
    and of the time since the event before. Each attention head then pools the events that a position sees:

        pool = sum over j of softmax(q . x_j + age_j + forgetting_j) x_j

    The query q comes from the latest event, age_j is a learned bias for how many events ago j was, and
    forgetting_j adds up a learned amount for each gap. With z = [latest x, pools], the request vector is
    MLP(z) + W z. An item's score is the product of that with the item's vector, plus the item's bias.
    """

    def __init__(self, settings: Retriever, items: int) -> None:
        super().__init__()
        self.width, self.context = settings.dimensions, settings.context
        initial = keras.initializers.RandomNormal(stddev=INITIAL_DEVIATION)
        self.items = tf.Variable(initial((FIRST_CODE + items, self.width)))
        self.biases = tf.Variable(tf.zeros(FIRST_CODE + items))
        self.reactions = embedding(REACTIONS, self.width, 0.0)
        self.gaps = embedding(BUCKETS, self.width, 0.01)
        self.forgetting = embedding(BUCKETS, HEADS, 0.0)
        # Before training, each head is an average whose weights fall with age at a speed of its own.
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

    def item_table(self, terms: tf.Tensor, keeps_id: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The items' vectors and biases: their own, where `keeps_id` is 1, plus `terms` [items, width + 1].

        This is apart from `__call__`, so that the exported network holds no second copy of the item vectors.
        """
        return self.items * keeps_id[:, None] + terms[:, :-1], self.biases * keeps_id + terms[:, -1]

    def __call__(
        self,
        vectors: tf.Tensor,
        reactions: tf.Tensor,
        gaps: tf.Tensor,
        waits: tf.Tensor,
        lengths: tf.Tensor,
        keep: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """Gives a request vector for each of p consecutive positions, as [n, p, width].

        The positions share span = context + p - 1 events, whose `reactions` and `gaps` are [n, span]. Their
        item `vectors` and the dropout mask `keep` are [n, span, width]. `waits` (the time since the latest
        event) and `lengths` (of the history) are [n, p].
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
        # Adding -1e4 to a logit hides an event: above, one outside the context, and here, padding.
        by_gap = tf.transpose(tf.cumsum(self.forgetting(gaps), axis=1), [0, 2, 1])
        by_gap += 1e4 * (present[:, None] - 1)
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
