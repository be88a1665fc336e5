"""What training asks of its machine, and of the program that calls it."""

import os
import subprocess
import sys

import pytest

from recsys.settings import load_settings
from recsys.training.memory import needed_bytes
from recsys.warehouse.engine.connection import LEAST_BYTES
from support.logs import QUICK

OWN_KERAS = """
import tensorflow as tf
model = tf.keras.Sequential([tf.keras.layers.Dropout(0.1), tf.keras.layers.Dense(1)])
model.compile(tf.optimizers.Adam(), "mse")
model.fit(tf.ones((4, 2)), tf.ones((4, 1)), verbose=0)
assert type(model).__module__.startswith("keras."), type(model)
"""
TRAINING = f"""
import sys
from recsys import Recsys
project = Recsys(sys.argv[1])
project.train(settings={QUICK}, name="beside")
assert len(project.recommend("1", model="beside")) == 20
"""


@pytest.mark.parametrize(
    ("events", "items", "peak"),
    [(9000, 400, 1.5e9), (100_000, 400, 1.94e9), (10**6, 3883, 2.3e9), (15 * 10**6, 1_200_000, 7.4e9)],
)
def test_the_least_memory_limit_is_a_little_above_the_measured_peak(events, items, peak):
    least = needed_bytes(events, items, load_settings("default", None, {})) + LEAST_BYTES
    assert peak <= least <= 1.3 * peak


def test_the_estimate_stops_growing_at_one_shard():
    settings = load_settings("default", None, {})
    assert needed_bytes(10**7, 38_830, settings) == needed_bytes(10**9, 38_830, settings)


@pytest.mark.parametrize("earlier", [OWN_KERAS, ""], ids=["before and after", "after"])
def test_a_program_can_use_keras_3_around_training(released, earlier):
    environment = {name: value for name, value in os.environ.items() if name != "TF_USE_LEGACY_KERAS"}
    command = [sys.executable, "-P", "-c", earlier + TRAINING + OWN_KERAS, released]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
