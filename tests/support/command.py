"""Runs the command line as a user does, in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

TRAIN = ("train", "--preset", "classic", "--set", "retriever.epochs=1", "--set", "ranker.epochs=2")
# A small catalogue can leave no candidate that meets the diversity rules.
TRAIN += ("--set", "diversity.places=10")


MAIN = "from recsys.cli.app import main; main()"


def run(
    warehouse: Path, *arguments, status=0, python_options=(), prelude=""
) -> subprocess.CompletedProcess[str]:
    """`prelude` is Python that the process runs first."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    program = [sys.executable, "-P", *python_options, "-c", f"{prelude}\n{MAIN}"]
    result = subprocess.run(
        [*program, *map(str, arguments), "--warehouse", warehouse],
        capture_output=True,
        text=True,
        env=environment,
        check=False,
    )
    assert result.returncode == status, result.stderr
    return result


def refusal(warehouse: Path, *arguments, prelude="") -> str:
    """The one message of a command that must fail cleanly."""
    result = run(warehouse, *arguments, status=1, prelude=prelude)
    assert not result.stdout
    assert "Traceback" not in result.stderr
    (message,) = (line for line in result.stderr.splitlines() if line.startswith("Error: "))
    return message
