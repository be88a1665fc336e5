"""Runs an exported network with ONNX Runtime, so that scoring needs no TensorFlow."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from recsys.common import Array, Floats

ROWS_PER_CALL = 4096

# ORT_DISABLE_TELEMETRY comes too late for a program that loaded ONNX Runtime before it imported recsys.
onnxruntime.disable_telemetry_events()


class Network:
    def __init__(self, file: Path, threads: int) -> None:
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.intra_op_num_threads = threads
        # Idle threads would otherwise spin on the cores that DuckDB needs next.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._runtime = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
        self._input_names = [node.name for node in self._runtime.get_inputs()]

    def __call__(self, inputs: Mapping[str, Array]) -> Floats:
        """The output for each row of the inputs, which share their first axis."""
        rows = len(next(iter(inputs.values())))
        if not rows:
            return np.zeros(0, np.float32)
        feeds = (
            {name: inputs[name][start : start + ROWS_PER_CALL] for name in self._input_names}
            for start in range(0, rows, ROWS_PER_CALL)
        )
        return np.concatenate([self._runtime.run(None, feed)[0] for feed in feeds])
