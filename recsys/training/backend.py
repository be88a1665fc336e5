"""TensorFlow, reproducible and quiet, and the export of its networks to ONNX.

The networks import Keras 2 as `tf_keras`, so that a program that calls us can keep Keras 3 as `tf.keras`.
"""

import logging
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from unittest.mock import patch

import numpy as np

from recsys.common import Array
from recsys.models.network import Network

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import tensorflow as tf
import tf2onnx
import tf_keras as keras

# TensorFlow Recommenders expects `tf.keras` to be Keras 2, so it is while that loads or makes a layer.
with patch.object(tf, "keras", keras):
    import tensorflow_recommenders as tfrs

__all__ = ["Cross", "embedding", "export", "keras", "seed_everything", "tf"]

tf.get_logger().setLevel(logging.ERROR)
logging.getLogger("tf2onnx").setLevel(logging.ERROR)

CHECKED_ROWS = 512


class Cross(tfrs.layers.dcn.Cross):
    __init__ = patch.object(tf, "keras", keras)(tfrs.layers.dcn.Cross.__init__)
    build = patch.object(tf, "keras", keras)(tfrs.layers.dcn.Cross.build)


def seed_everything(seed: int) -> np.random.Generator:
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()
    return np.random.default_rng(seed)


def embedding(rows: int, width: int, deviation: float) -> keras.layers.Embedding:
    initializer = keras.initializers.RandomNormal(stddev=deviation)
    return keras.layers.Embedding(rows, width, embeddings_initializer=initializer)


def export(network: Callable[..., tf.Tensor], examples: Mapping[str, Array], file: Path) -> float:
    """Write a network as ONNX, reload it, and return its largest error on `examples`."""
    examples = {name: values[:CHECKED_ROWS] for name, values in examples.items()}
    signature = [
        tf.TensorSpec((None, *values.shape[1:]), values.dtype, name) for name, values in examples.items()
    ]
    function = tf.function(lambda *values: network(*values), input_signature=signature, autograph=False)
    model, _ = tf2onnx.convert.from_function(function, signature, opset=18)
    file.write_bytes(model.SerializeToString())
    original, exported = function(*examples.values()).numpy(), Network(file, threads=1)(examples)
    np.testing.assert_allclose(exported, original, rtol=1e-3, atol=1e-3, equal_nan=False, err_msg=file.name)
    return float(np.abs(exported - original).max())
