"""The training loop that the neural rankers share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from recsys.common import Array
from recsys.models.rankers import judged
from recsys.training.averaging import Averages, memory_for
from recsys.training.backend import export, keras, tf
from recsys.training.ranker.task import RankingTask

SCORED_ROWS = 8192


def train_network(
    task: RankingTask,
    network: Callable[..., tf.Tensor],
    input_names: Sequence[str],
    weights: list[tf.Variable],
    gradients: Callable[..., tuple[tf.Tensor, list[tf.Tensor]]],
    batches: Callable[[], Iterator[Sequence[Array]]],
    steps_per_epoch: int,
) -> dict[str, Any]:
    """Train until validation stops improving, restore the best weights, and export the network.

    `batches` yields the batches of one epoch. `gradients` turns one into its loss and the weights' gradients.
    """
    settings, averages = task.context.settings.ranker, Averages(weights)
    optimizer = keras.optimizers.legacy.Adam(settings.learning_rate)
    memory = tf.constant(memory_for(steps_per_epoch) if settings.average_weights else 0.0)

    @tf.function(jit_compile=True)
    def step(*batch: tf.Tensor) -> tf.Tensor:
        loss, slopes = gradients(*batch)
        optimizer.apply_gradients(zip(slopes, weights, strict=True))
        averages.update(memory)
        return loss

    encoded = task.encoder(task.validation)
    inputs = {name: encoded[name] for name in input_names}
    starts = range(0, len(task.validation.pairs), SCORED_ROWS)
    predict = tf.function(lambda *values: network(*values), reduce_retracing=True, autograph=False)
    best_weights = []
    for _ in task.epochs_until_flat():
        loss = float(np.mean([float(step(*batch)) for batch in batches()]))
        with averages.applied():
            scores = [
                predict(*(values[start : start + SCORED_ROWS] for values in inputs.values())).numpy()
                for start in starts
            ]
        if task.judge(loss, judged(np.concatenate(scores))[0]):
            best_weights = averages.values()
    averages.assign(best_weights)
    parameters = sum(values.size for values in best_weights)
    return {"parameters": parameters, "export_error": export(network, inputs, task.file)}
