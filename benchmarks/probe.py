"""Times the Python API of whichever release this interpreter has: probe.py WAREHOUSE

It prints JSON, and records a run in WAREHOUSE.
"""

import json
import sys
import time
from statistics import median

from recsys import Recsys


def seconds(project: Recsys, *user: str, **options: bool) -> float:
    start = time.perf_counter()
    project.recommend(*user, **options)
    return time.perf_counter() - start


if __name__ == "__main__":
    figures = {
        "all lists, recorded, s": seconds(Recsys(sys.argv[1]), all_users=True),
        "all lists, not recorded, s": seconds(Recsys(sys.argv[1]), all_users=True, record=False),
    }
    with Recsys(sys.argv[1]) as opened:
        users = opened.sql("select user_id from features.users order by md5(user_id) limit 43")["user_id"]
        figures["one list, ms"] = 1000 * median([seconds(opened, user) for user in users][3:])
    print(json.dumps(figures))
