"""Runs commands as whole processes, and measures their wall time and peak memory."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from tempfile import TemporaryFile

RECSYS = Path(sys.executable).with_name("recsys")
# A process starts with its parent's peak memory, so a small one stands between.
LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - start, usage.ru_maxrss, file=sys.stderr)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    stdout: str


def measure(*command: object) -> Measured:
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        launch = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
        process = subprocess.run(launch, stdout=stdout, stderr=stderr, check=False)
        stdout.seek(0)
        stderr.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{stderr.read()}")
        seconds, kilobytes = map(float, stderr.read().split()[-2:])
        return Measured(seconds, kilobytes / 1024, stdout.read())


def recsys(warehouse: Path, *arguments: object) -> Measured:
    return measure(RECSYS, *arguments, "--warehouse", warehouse)


def data_folder(name: str) -> Path:
    if "RECSYS_DATA_DIR" not in os.environ:
        sys.exit(f"Set RECSYS_DATA_DIR to a folder that holds {name}/.")
    return Path(os.environ["RECSYS_DATA_DIR"]) / name


def print_table(rows: list[dict[str, object]]) -> None:
    """Print rows as a Markdown table, ready for the docs."""
    header = list(dict.fromkeys(key for row in rows for key in row))
    for cells in (header, ["---"] * len(header), *([row.get(key, "") for key in header] for row in rows)):
        print("| " + " | ".join(map(_cell, cells)) + " |")
    print(flush=True)


def print_spread(label: str, runs: list[dict[str, float]]) -> None:
    """Print each figure's mean over some runs, and their standard deviation."""
    cells = {}
    for figure in runs[0]:
        values = [run[figure] for run in runs]
        digits = 4 if max(values) <= 1 else 0
        spread = f" ± {stdev(values):.{digits}f}" if len(values) > 1 else ""
        cells[figure] = f"{mean(values):.{digits}f}{spread}"
    print_table([{"": label, **cells}])


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.4g}"
    return str(value)
