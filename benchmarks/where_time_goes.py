"""The pipeline's time by part, for 1 request, 32 and all users: where_time_goes.py WAREHOUSE

It records a run in WAREHOUSE.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from interfaces import sample
from measure import print_table

from recsys import Recsys
from recsys.batch import runs
from recsys.models.network import Network
from recsys.pipeline.channels.space import Space
from recsys.warehouse.engine.session import Session
from recsys.warehouse.runs import RunRecorder
from recsys.warehouse.store import Warehouse

PARTS = {
    "batch.recall": "SQL: channels, filters and cut",
    "batch.candidates": "SQL: merge",
    "batch.reranked": "SQL: rerank",
    "signals.": "SQL: ranking features",
    "batch.final": "SQL: output",
    "record.": "SQL: output",
    "": "SQL: histories and other tables",
}

seconds: Counter[str] = Counter()
calls: Counter[str] = Counter()
nested = [0.0]


def watch(owner: type, method: str, part: str | None = None) -> None:
    """Count a method's own time. Without a `part`, the script or table that it is given decides."""
    original = getattr(owner, method)

    def timed(self: object, *arguments: object, **keywords: object) -> object:
        name = part or next(label for start, label in PARTS.items() if str(arguments[0]).startswith(start))
        nested.append(0.0)
        start = time.perf_counter()
        try:
            return original(self, *arguments, **keywords)
        finally:
            took = time.perf_counter() - start
            seconds[name] += took - nested.pop()
            nested[-1] += took

    setattr(owner, method, timed)


def count_statements() -> None:
    values = Session._values

    def counted(*arguments: Any) -> dict[str, object]:
        calls["statements"] += 1
        return values(*arguments)

    Session._values = counted


def profile(call: Callable[[], object], times: int) -> dict[str, int]:
    seconds.clear()
    calls.clear()
    start = time.perf_counter()
    for _ in range(times):
        call()
    total = time.perf_counter() - start
    parts = dict(seconds) | {"Python, opening and closing": total - seconds.total(), "all": total}
    statements = calls["statements"] // times
    return {name: round(1000 * value / times) for name, value in parts.items()} | {"statements": statements}


def main(warehouse: Path) -> None:
    # The parts of several threads would overlap.
    runs.spare_lanes = lambda *_: 0
    for method in ("need", "query", "arrays", "select", "put"):
        watch(Session, method)
    count_statements()
    watch(Space, "recall", "Vector search")
    watch(Space, "score", "Vector search")
    watch(Network, "__call__", "Both networks")
    watch(RunRecorder, "add", "Recording")
    watch(Warehouse, "deliver", "Recording")
    project, users = Recsys(warehouse), sample(warehouse, "user", 32)
    profile(lambda: project.recommend(users[0]), 3)
    columns = {
        "1 request": profile(lambda: project.recommend(users[1]), 30),
        "32 requests": profile(lambda: project.recommend(requests=users), 30),
        "all, recorded": profile(lambda: project.recommend(all_users=True), 1),
    }
    names = columns["all, recorded"]
    print_table(
        [{"ms": name} | {label: parts.get(name, "") for label, parts in columns.items()} for name in names]
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
