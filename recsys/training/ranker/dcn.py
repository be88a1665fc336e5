"""The DCNv2 ranker (Wang et al., 2021), trained with a listwise softmax loss."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from recsys.common import Array, track
from recsys.settings import Ranker
from recsys.training.backend import Cross, keras, seed_everything, tf
from recsys.training.ranker.networks import train_network
from recsys.training.ranker.task import RankingTask

# A small shop repeats its lists. In fewer steps, the ranker does not even learn to follow a baseline.
MIN_LISTS_PER_EPOCH = 1000
# The second output needs this many events of each kind, liked and not.
MIN_REACTIONS = 100


class Dcn(tf.Module):
    """Scores a candidate from x0, which holds the embeddings of its fields and its numeric features.

    Each cross layer, x' = x0 * (W x + b) + x, multiplies the features with one another once more. A plain
    network reads x0 beside them, and logit = w . [cross(x0), deep(x0)]. With a `like_weight`, a logistic
    regression on x0 gives the chance p of a like once the item is met, and score = logit + like_weight log p.
    """

    def __init__(self, settings: Ranker, field_sizes: list[int], like_weight: float = 0.0) -> None:
        super().__init__()
        self.like_weight, self.liking = like_weight, keras.layers.Dense(1, kernel_initializer="zeros")
        self.dropout, self.compresses = settings.dropout, settings.compress
        self.fields = [keras.layers.Embedding(size, settings.dimensions) for size in field_sizes]
        self.crosses = [Cross() for _ in range(settings.cross_layers)]
        self.hidden = [keras.layers.Dense(units, "relu") for units in settings.hidden]
        self.logit = keras.layers.Dense(1, kernel_initializer="zeros")

    def __call__(self, numeric: tf.Tensor, codes: tf.Tensor) -> tf.Tensor:
        """numeric [n, features] and codes [n, fields] give scores [n] or, with a `like_weight`, [n, 2]."""
        logits, like_logits = self.logits(numeric, codes)
        if not self.like_weight:
            return logits
        chances = tf.sigmoid(like_logits)
        return tf.stack([logits + self.like_weight * tf.math.log(chances + 1e-3), chances], axis=1)

    def logits(
        self, numeric: tf.Tensor, codes: tf.Tensor, noise_seed: tf.Tensor | None = None
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The logits of being next, and of being liked once met. `noise_seed` turns dropout on."""
        if self.compresses:
            # This is asinh. ONNX Runtime's own is not vectorised, and would take most of the scoring.
            numeric = tf.sign(numeric) * tf.math.log(tf.abs(numeric) + tf.sqrt(numeric * numeric + 1))
        inputs = tf.concat([*(embed(codes[:, i]) for i, embed in enumerate(self.fields)), numeric], axis=1)
        crossed = deep = inputs
        for cross in self.crosses:
            crossed = cross(inputs, crossed)
        for depth, layer in enumerate(self.hidden):
            deep = layer(deep)
            if noise_seed is not None and self.dropout:
                # Ordinary dropout would not be reproducible, since compiled code (XLA) ignores its seed.
                deep = tf.nn.experimental.stateless_dropout(deep, self.dropout, tf.stack([noise_seed, depth]))
        return self.logit(tf.concat([crossed, deep], axis=1))[:, 0], self.liking(tf.stop_gradient(inputs))[
            :, 0
        ]

    def squared_weights(self) -> tf.Tensor:
        weights = [weight for layer in (*self.fields, *self.crosses) for weight in layer.trainable_weights]
        weights += [layer.kernel for layer in (*self.hidden, self.logit)]
        return tf.add_n([tf.reduce_sum(tf.square(weight)) for weight in weights])


def listwise_loss(logits: tf.Tensor, gains: tf.Tensor, mask: tf.Tensor) -> tf.Tensor:
    """The cross-entropy between each list's softmax and its gains. The arguments are [lists, candidates].

    With p = gains / max(sum(gains), 1) within a list, it is -sum(p log softmax(logits)) / sum(p). A list with
    many likes thus counts no more than a list with one. `mask` is false where a list is padded.
    """
    gains = tf.where(mask, gains, 0.0)
    targets = gains / tf.maximum(tf.reduce_sum(gains, axis=1, keepdims=True), 1)
    log_probabilities = tf.nn.log_softmax(tf.where(mask, logits, -1e9))
    return -tf.reduce_sum(targets * log_probabilities) / tf.reduce_sum(targets)


def fit(task: RankingTask) -> dict[str, Any]:
    settings = task.context.settings.ranker
    random = seed_everything(task.context.settings.seed)
    features, scaled, all_codes = (
        task.lists.features,
        task.encoder.scaled,
        task.encoder.codes(task.lists.pairs),
    )
    gains = task.lists.pairs["gain"].to_numpy()
    lists = _list_rows(task.lists.pairs["request"].rle().struct.field("len").to_numpy())
    reactions = task.lists.pairs["was_liked"].cast(pl.Float32).fill_null(-1).to_numpy()
    has_reactions = min((reactions == 0).sum(), (reactions == 1).sum()) >= MIN_REACTIONS
    network = Dcn(settings, task.encoder.field_sizes(), settings.like_weight * has_reactions)
    network(scaled(features[:1]), all_codes[:1])
    weights = list(network.trainable_variables)
    if task.context.settings.shop:
        lists = np.tile(lists, (-(-MIN_LISTS_PER_EPOCH // len(lists)), 1))
    # Empty lists fill the last batch, so that every step has the shape that was compiled.
    filler = np.full((-len(lists) % settings.batch_size, lists.shape[1]), -1)
    steps = (len(lists) + len(filler)) // settings.batch_size

    def batches() -> Iterator[tuple[Array, ...]]:
        for rows in track(np.split(np.concatenate([random.permutation(lists), filler]), steps), "Ranker"):
            seed = tf.constant(random.integers(2**31), tf.int32)
            flat = rows.ravel()
            liked = np.where(flat >= 0, reactions[flat], -1)
            yield scaled(features[flat]), all_codes[flat], seed, gains[rows], rows >= 0, liked

    def gradients(*batch: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        numeric, codes, seed, gain, mask, liked = batch
        with tf.GradientTape() as tape:
            logits, like_logits = network.logits(numeric, codes, seed)
            loss = listwise_loss(tf.reshape(logits, mask.shape), gain, mask)
            errors = tf.where(liked >= 0, tf.nn.sigmoid_cross_entropy_with_logits(liked, like_logits), 0.0)
            penalised = loss + tf.reduce_sum(errors) / len(gain) + settings.l2 * network.squared_weights()
        return loss, tape.gradient(penalised, weights)

    return train_network(task, network, ["numeric", "codes"], weights, gradients, batches, steps)


def _list_rows(lengths: Array) -> Array:
    """The row numbers of consecutive lists of these lengths, as [lists, longest], padded with -1."""
    mask = np.arange(lengths.max()) < lengths[:, None]
    rows = np.full(mask.shape, -1)
    rows[mask] = np.arange(lengths.sum())
    return rows
