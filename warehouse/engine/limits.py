"""The threads and memory that this process may use. The environment holds them."""

import os
import re
from functools import cache

from recsys.warehouse.errors import RecsysError

THREADS = "RECSYS_THREADS"
MEMORY = "RECSYS_MEMORY_LIMIT"
LEAST_MEMORY = 10**9
# Libraries that size their thread pools as they load.
_POOL_VARIABLES = (
    "MKL_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "POLARS_MAX_THREADS",
    "TF_NUM_INTEROP_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*([MGT])(I?)B?\s*")


def set_limits(threads: int | None = None, memory: str | None = None) -> None:
    """Limit the whole process, as in `set_limits(4, "8GB")`. Call it before importing Polars or `Recsys`."""
    os.environ.update(variables(os.environ.get(THREADS) if threads is None else threads, memory))
    if not os.environ.get(THREADS) and _quota() < _cores():
        for name in _POOL_VARIABLES:
            os.environ.setdefault(name, str(_quota()))


def variables(threads: int | str | None, memory: str | None) -> dict[str, str]:
    """The environment variables that set these limits."""
    found = {}
    if threads not in (None, ""):
        found = dict.fromkeys((THREADS, *_POOL_VARIABLES), str(_count(str(threads))))
    return found | ({MEMORY: f"{_bytes(memory) / 10**6}MB"} if memory else {})


def threads() -> int:
    if os.environ.get(THREADS):
        return _count(os.environ[THREADS])
    return min(_cores(), _quota())


def memory() -> int | None:
    """The limit in bytes, if there is one."""
    return _bytes(os.environ[MEMORY]) if os.environ.get(MEMORY) else None


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _quota() -> int:
    """The CPUs that a container or a Slurm job grants. DuckDB's default follows both."""
    import duckdb  # Here, so that `recsys --help` does not load it.

    with duckdb.connect() as db:
        return int(db.execute("select current_setting('threads')").fetchall()[0][0])


def _count(text: str) -> int:
    if not text.strip().isdecimal() or not 1 <= int(text) <= 1024:
        raise RecsysError(f"The number of threads must be from 1 to 1024, not {text!r}.")
    return int(text)


def _bytes(text: str) -> int:
    match = _SIZE.fullmatch(text.upper())
    size = float(match[1]) * (1024 if match[3] else 1000) ** (2 + "MGT".index(match[2])) if match else 0
    if size < LEAST_MEMORY:
        raise RecsysError(f"The memory limit must be a size of 1GB or more, such as 4GB, not {text!r}.")
    return int(size)
