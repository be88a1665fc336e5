"""No library reports to its maker. The real ONNX Runtime never loads in these tests."""

import os
import pickle
import subprocess
import sys

import pytest

from recsys.batch import cluster
from support.command import MAIN

STOP_AT_IMPORT = """
import os, sys

class Stop:
    def find_spec(self, name, *_):
        if name == "onnxruntime":
            print(os.getenv("ORT_DISABLE_TELEMETRY"), os.getenv("RAY_USAGE_STATS_ENABLED"), flush=True)
            os._exit(0)

sys.meta_path.insert(0, Stop())
"""


def output_of(program, *arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "RAY_"))}
    command = [sys.executable, "-P", "-c", program, *arguments]
    return subprocess.check_output(command, env=environment | variables, text=True).strip()


@pytest.mark.parametrize(
    "program",
    [
        "import recsys.models.network",
        "import recsys.training.backend",
        "from recsys import Recsys; Recsys(sys.argv[-1]).recommend(1)",
        MAIN,
        # A Ray worker meets us by unpickling its task.
        f"import pickle; pickle.loads({pickle.dumps(cluster._run_shard)}); import onnxruntime",
    ],
    ids=["module", "training", "api", "command", "worker"],
)
def test_telemetry_is_off_before_onnx_runtime_loads(program, released):
    assert output_of(STOP_AT_IMPORT + program, "recommend", "--user", "1", "--warehouse", released) == "1 0"


def test_an_empty_variable_does_not_leave_telemetry_on():
    assert output_of(STOP_AT_IMPORT + "import recsys.models.network", ORT_DISABLE_TELEMETRY="") == "1 0"


def test_a_runtime_that_was_loaded_first_is_told_to_stop():
    program = """
import sys, types
sys.modules["onnxruntime"] = types.SimpleNamespace(disable_telemetry_events=lambda: print("off"))
import recsys.models.network
"""
    assert output_of(program) == "off"
