"""The DeepFM baseline (Guo et al., 2017), on the categorical fields alone."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from recsys.common import Array, track
from recsys.settings import Ranker
from recsys.training.backend import embedding, keras, seed_everything, tf
from recsys.training.ranker.networks import train_network
from recsys.training.ranker.task import RankingTask

MAX_ROWS_PER_STEP = 1024
MIN_STEPS_PER_EPOCH = 200


class DeepFm(tf.Module):
    """logit = sum of the fields' weights + sum over pairs of fields of v_i . v_j + MLP([v_1, ..., v_n])."""

    def __init__(self, settings: Ranker, field_sizes: list[int]) -> None:
        super().__init__()
        self.first_order = [embedding(size, 1, 0.0) for size in field_sizes]
        self.fields = [embedding(size, settings.dimensions, 0.01) for size in field_sizes]
        hidden = [keras.layers.Dense(units, "relu") for units in settings.hidden]
        self.deep = keras.Sequential([*hidden, keras.layers.Dense(1)])

    def __call__(self, codes: tf.Tensor) -> tf.Tensor:
        """codes [n, fields] give logits [n]."""
        linear = tf.add_n([weigh(codes[:, i]) for i, weigh in enumerate(self.first_order)])
        vectors = [embed(codes[:, i]) for i, embed in enumerate(self.fields)]
        # The sum of v_i * v_j over all pairs is half of (sum of v)^2 - (sum of v^2), which is cheaper.
        pairs = 0.5 * (tf.add_n(vectors) ** 2 - tf.add_n([vector**2 for vector in vectors]))
        return (linear + self.deep(tf.concat(vectors, axis=1)))[:, 0] + tf.reduce_sum(pairs, axis=1)


def fit(task: RankingTask) -> dict[str, Any]:
    settings = task.context.settings.ranker
    random = seed_everything(task.context.settings.seed)
    codes, labels = task.encoder.codes(task.samples), task.samples["gain"].to_numpy()
    network = DeepFm(settings, task.encoder.field_sizes())
    network(codes[:1])
    weights = list(network.trainable_variables)
    size = int(np.clip(len(labels) // MIN_STEPS_PER_EPOCH, 1, MAX_ROWS_PER_STEP))
    steps = -(-len(labels) // size)

    def batches() -> Iterator[tuple[Array, Array]]:
        for rows in track(list(np.resize(random.permutation(len(labels)), (steps, size))), "Ranker"):
            yield codes[rows], labels[rows]

    def gradients(rows: tf.Tensor, liked: tf.Tensor) -> tuple[tf.Tensor, list[tf.Tensor]]:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(liked, network(rows)))
        return loss, [tf.convert_to_tensor(gradient) for gradient in tape.gradient(loss, weights)]

    record = train_network(
        task, lambda x: tf.sigmoid(network(x)), ["codes"], weights, gradients, batches, steps
    )
    return record | {"samples": dict(sorted(task.samples["label"].value_counts().iter_rows()))}
