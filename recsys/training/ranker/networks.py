"""The training loop that the neural rankers share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from recsys.settings import Ranker
from recsys.training.averaging import Averages, memory_for
from recsys.training.backend import export, tf
from recsys.training.ranker.task import RankingTask

SCORED_ROWS = 8192


def ranker_memory(settings: Ranker, steps_per_epoch: int) -> tf.Tensor:
    return tf.constant(memory_for(steps_per_epoch) if settings.average_weights else 0.0)


def train_network(
    task: RankingTask,
    network: Callable[..., tf.Tensor],
    input_names: Sequence[str],
    averages: Averages,
    train_epoch: Callable[[], float],
) -> dict[str, Any]:
    """Train until validation stops improving, restore the best weights, and export the network."""
    encoded = task.encoder(task.validation)
    inputs = {name: encoded[name] for name in input_names}
    starts = range(0, len(task.validation.pairs), SCORED_ROWS)
    predict = tf.function(lambda *values: network(*values), reduce_retracing=True, autograph=False)
    best_weights = []
    for _ in task.epochs_until_flat():
        loss = train_epoch()
        with averages.applied():
            scores = [
                predict(*(values[start : start + SCORED_ROWS] for values in inputs.values())).numpy()
                for start in starts
            ]
        if task.judge(loss, np.concatenate(scores)):
            best_weights = averages.values()
    averages.assign(best_weights)
    return {
        "parameters": sum(weights.size for weights in best_weights),
        "export_error": export(network, inputs, task.file),
    }
