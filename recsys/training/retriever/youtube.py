"""The YouTube DNN retriever (Covington, Adams and Sargin, 2016)."""

import numpy as np
import polars as pl

from recsys.common import log, track
from recsys.models import Fitted
from recsys.models.context import RETRIEVER_FILE, Context
from recsys.models.retrievers.youtube import encode
from recsys.models.vocabulary import FIRST_CODE, PADDING, field_sizes, fit_vocabulary, item_codes
from recsys.settings import Retriever
from recsys.training.backend import embedding, export, keras, seed_everything, tf
from recsys.warehouse import RecsysError

STEPS_PER_CALL = 200
# Vectors are normalised, so short ones turn faster. Keras's default start leaves three epochs too few.
INITIAL_DEVIATION = 0.01


class YouTubeDnn(tf.Module):
    """u = normalise(MLP([user fields, mean of history items, mean of their fields])); v = normalise(item)."""

    def __init__(self, settings: Retriever, items: int, user_sizes: list[int], item_sizes: list[int]) -> None:
        super().__init__()
        width = settings.dimensions
        self.items = embedding(FIRST_CODE + items, width, INITIAL_DEVIATION)
        self.user_fields = [embedding(size, width, INITIAL_DEVIATION) for size in user_sizes]
        self.item_fields = [embedding(size, width, INITIAL_DEVIATION) for size in item_sizes]
        hidden = [keras.layers.Dense(units, "relu") for units in settings.hidden]
        self.tower = keras.Sequential([*hidden, keras.layers.Dense(width)])

    def __call__(self, user: tf.Tensor, history: tf.Tensor, history_fields: tf.Tensor) -> tf.Tensor:
        """user [n, fields], history [n, h] and history_fields [n, h, fields] give vectors [n, width]."""
        mask = tf.cast(tf.not_equal(history, PADDING), tf.float32)[:, :, None]
        weights = mask / tf.maximum(tf.reduce_sum(mask, axis=1, keepdims=True), 1)
        past = [self.items(history), *(f(history_fields[:, :, i]) for i, f in enumerate(self.item_fields))]
        inputs = [embed(user[:, i]) for i, embed in enumerate(self.user_fields)]
        inputs += [tf.reduce_sum(weights * embeddings, axis=1) for embeddings in past]
        return tf.math.l2_normalize(self.tower(tf.concat(inputs, axis=1)), axis=1)

    def item_vectors(self) -> tf.Tensor:
        """The known items' vectors. Padding and unknown are left out, so they are never sampled."""
        return tf.math.l2_normalize(self.items.embeddings[FIRST_CODE:], axis=1)


def fit(context: Context, earlier: Fitted | None) -> Fitted:
    session, settings = context.session, context.settings.retriever
    random = seed_everything(context.settings.seed)
    samples = session.query("fit.youtube_samples")
    if samples.is_empty():
        raise RecsysError("The retriever has nothing to learn from: it needs users with several liked items.")
    item_keys = np.flatnonzero(item_codes(session) >= FIRST_CODE)
    known = pl.concat(
        [
            fit_vocabulary(session, "user", samples["user_key"].to_numpy(), settings.user_fields),
            fit_vocabulary(session, "item", item_keys, settings.item_fields),
        ]
    )
    session.put("model.vocabulary", known)
    inputs = encode(context, samples)
    targets = item_codes(session)[samples["item_key"].to_numpy()].astype(np.int64) - FIRST_CODE

    items = len(item_keys)
    user_sizes = field_sizes(known, "user", settings.user_fields)
    network = YouTubeDnn(settings, items, user_sizes, field_sizes(known, "item", settings.item_fields))
    network(*(values[:1] for values in inputs.values()))
    optimizer = keras.optimizers.legacy.Adam(settings.learning_rate)

    def step(features: list[tf.Tensor], labels: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            losses = tf.nn.sampled_softmax_loss(
                weights=network.item_vectors(),
                biases=tf.zeros(items),
                labels=labels[:, None],
                inputs=network(*features) / settings.temperature,
                num_sampled=min(settings.negatives, items),
                num_classes=items,
            )
            loss = tf.reduce_mean(losses)
        gradients = map(tf.convert_to_tensor, tape.gradient(loss, network.trainable_variables))
        optimizer.apply_gradients(zip(gradients, network.trainable_variables, strict=True))
        return tf.reduce_sum(losses)

    # A step takes less time than a call from Python, so one call runs many.
    @tf.function(reduce_retracing=True)
    def steps(features: list[tf.Tensor], labels: tf.Tensor) -> tf.Tensor:
        total = 0.0
        for start in tf.range(0, tf.shape(labels)[0], settings.batch_size):
            tf.autograph.experimental.set_loop_options(parallel_iterations=1)
            end = start + settings.batch_size
            total += step([values[start:end] for values in features], labels[start:end])
        return total

    epochs = []
    is_late = context.budget.stage(0.6 if earlier else 0.4)
    for epoch in range(1, settings.epochs + 1):
        order = random.permutation(len(samples))
        stride = STEPS_PER_CALL * settings.batch_size
        total, seen = 0.0, 0
        for rows in track(np.split(order, range(stride, len(order), stride)), f"Retriever, epoch {epoch}"):
            total += float(steps([values[rows] for values in inputs.values()], targets[rows]))
            seen += len(rows)
            if is_late():
                break
        epochs.append({"epoch": epoch, "loss": total / seen})
        log.info("Retriever epoch %d: loss %.4f", epoch, total / seen)
        if is_late():
            break

    error = export(network, inputs, context.recall_folder / RETRIEVER_FILE)
    record = {"samples": len(samples), "epochs": epochs, "export_error": error}
    return Fitted(network.item_vectors().numpy(), np.zeros(items, np.float32), record)
