"""The DeepFM baseline (Guo et al., 2017), on the categorical fields alone."""

from typing import Any

import numpy as np

from recsys.common.progress import track
from recsys.settings import Ranker
from recsys.training.averaging import Averages
from recsys.training.backend import embedding, keras, seed_everything, tf
from recsys.training.ranker.networks import ranker_memory, train_network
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
        pairs = 0.5 * (tf.add_n(vectors) ** 2 - tf.add_n([vector**2 for vector in vectors]))
        return (linear + self.deep(tf.concat(vectors, axis=1)))[:, 0] + tf.reduce_sum(pairs, axis=1)


def fit(task: RankingTask) -> dict[str, Any]:
    settings = task.context.settings.ranker
    random = seed_everything(task.context.settings.seed)
    codes, labels = task.encoder.codes(task.samples), task.samples["gain"].to_numpy()
    network = DeepFm(settings, task.encoder.field_sizes())
    network(codes[:1])
    weights = list(network.trainable_variables)
    averages = Averages(weights)
    optimizer = keras.optimizers.legacy.Adam(settings.learning_rate)

    @tf.function(jit_compile=True)
    def step(rows: tf.Tensor, liked: tf.Tensor, memory: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(liked, network(rows)))
        optimizer.apply_gradients(
            zip(map(tf.convert_to_tensor, tape.gradient(loss, weights)), weights, strict=True)
        )
        averages.update(memory)
        return loss

    def train_epoch() -> float:
        size = int(np.clip(len(labels) // MIN_STEPS_PER_EPOCH, 1, MAX_ROWS_PER_STEP))
        batches = list(np.resize(random.permutation(len(labels)), (-(-len(labels) // size), size)))
        memory = ranker_memory(settings, len(batches))
        return float(
            np.mean([float(step(codes[rows], labels[rows], memory)) for rows in track(batches, "Ranker")])
        )

    record = train_network(task, lambda rows: tf.sigmoid(network(rows)), ["codes"], averages, train_epoch)
    return record | {"samples": dict(sorted(task.samples["label"].value_counts().iter_rows()))}
