"""A real Ray cluster of two nodes, which talks on loopback alone."""

import os
import secrets
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

PRIVATE = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Despite its name, this makes Ray use the loopback address on every system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}
NODES = """
import sys
from ray.cluster_utils import Cluster

cluster = Cluster()
for _ in range(2):
    cluster.add_node(num_cpus=1, object_store_memory=10**8, include_dashboard=False)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@contextmanager
def two_nodes():
    """Gives the environment that reaches the cluster, and the process that its nodes run under."""
    # Ray's socket paths must be short, which pytest's folders are not.
    with TemporaryDirectory(prefix="", ignore_cleanup_errors=True) as home:
        # Without this file the head asks cloud metadata addresses where it runs, even with reporting off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        environment = PRIVATE | {"HOME": home, "RAY_TMPDIR": home, "RAY_AUTH_TOKEN": secrets.token_hex()}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with psutil.Popen(
            [sys.executable, "-c", NODES], env=os.environ | environment, cwd=home, **pipes
        ) as nodes:
            address = nodes.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield environment | {"RAY_ADDRESS": address}, nodes


def busy_workers(nodes):
    """The worker processes that are running a shard."""
    busy = []
    for process in nodes.children(recursive=True):
        with suppress(psutil.Error):
            if "_run_shard" in "".join(process.cmdline()):
                busy.append(process)
    return busy
