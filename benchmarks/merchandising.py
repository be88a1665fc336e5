"""Judges the kinds of list on a shop's orders, and times rules: merchandising.py PART WAREHOUSE [ORDERS]

The parts `together` and `audience` need a warehouse whose log and model end where the CSV file ORDERS begins.
It has user_id, item_id, order_id and timestamp. `rules` times a request with rules beside a plain one.
"""

import sys
import time
from pathlib import Path
from statistics import median

import numpy as np
import polars as pl
import scipy.sparse as sparse
from measure import print_table

from recsys import Recsys, Request

ORDERS, AUDIENCES = 2000, 30


def _later(file: Path) -> pl.DataFrame:
    return (
        pl.read_csv(file, infer_schema=False)
        .select("user_id", "item_id", "order_id")
        .unique(maintain_order=True)
    )


def together(project: Recsys, file: Path) -> None:
    """One item of each order is hidden, and the others are the cart."""
    past = project.sql(
        "select distinct dense_rank() over (order by order_id) as basket, item_key from features.histories"
    )
    keys = dict(project.sql("select item_id, item_key from features.items").iter_rows())
    baskets = sparse.csr_matrix(
        (np.ones(len(past)), (past["basket"], past["item_key"])), (len(past) + 1, len(keys) + 1)
    )
    random = np.random.default_rng(0)
    orders = _later(file).group_by("order_id", maintain_order=True).agg("item_id")["item_id"].to_list()
    mixed = [random.permutation(order).tolist() for order in orders if len(order) > 1]
    cases = [(hidden, cart[:1000]) for hidden, *cart in mixed if keys.keys() & set(cart)]
    cases = [cases[index] for index in random.permutation(len(cases))[:ORDERS]]
    requests = [Request(kind="similar", by="order", items=cart, k=10) for _, cart in cases]
    lists = pl.concat(
        project.recommend(requests=requests[start : start + 100]).with_columns(
            pl.col("request_id").cast(int) + start - 1
        )
        for start in range(0, len(requests), 100)
    )
    found = set(lists["request_id", "item_id"].rows())
    hits = {"bought together": [(number, hidden) in found for number, (hidden, _) in enumerate(cases)]}
    sales, by_item = np.asarray(baskets.sum(axis=0)).ravel(), baskets.T.tocsr()
    for hidden, cart in cases:
        own = [keys[item] for item in cart if item in keys]
        pairs = (by_item[own] @ baskets).sum(axis=0).A1
        for name, scores in ("best sellers", sales.copy()), ("pair counts", pairs):
            scores[own] = -1
            hits.setdefault(name, []).append(keys.get(hidden) in np.argsort(-scores, kind="stable")[:10])
    # Our list leaves out the cart's variants, so it cannot find a hidden item that has one's title.
    titles = dict(project.sql("select item_id, lower(coalesce(title, item_id)) from features.items").rows())
    is_other = np.array([titles.get(hidden, hidden) not in map(titles.get, cart) for hidden, cart in cases])
    print_table(
        [
            {"hidden": label, "orders": rows.sum()}
            | {name: np.mean(own, where=rows) for name, own in hits.items()}
            for label, rows in (("any item", np.ones_like(is_other)), ("no variant", is_other))
        ]
    )


def audience(project: Recsys, file: Path) -> None:
    """For items that 20 or more known users go on to buy for the first time: their share in a tenth."""
    had = project.sql("select distinct user_id, item_id from features.events")
    active = project.sql("select user_id from features.users order by event_count desc, user_id")
    buyers = (
        _later(file).join(had, "user_id", "semi").join(had, "item_id", "semi").join(had, had.columns, "anti")
    )
    by_item = (
        buyers.group_by("item_id").agg(pl.col("user_id").unique()).filter(pl.col("user_id").list.len() >= 20)
    )
    shares = []
    for item, users in by_item.sort("item_id").sample(AUDIENCES, seed=0).rows():
        others = active.join(had.filter(item_id=item), "user_id", "anti", maintain_order="left")
        tenths = project.audience(item, len(others) // 10), others[: len(others) // 10]
        shares.append([tenth["user_id"].is_in(users).sum() / len(users) for tenth in tenths])
    ours, theirs = np.array(shares).T
    margin = 2 * np.std(ours - theirs, ddof=1) / len(ours) ** 0.5
    print_table(
        [{"items": len(ours), "audience": ours.mean(), "most active": theirs.mean(), "margin": margin}]
    )


def rules(project: Recsys) -> None:
    """The kinds of request take turns. The conditions are on ids, which every catalogue has."""
    users = project.sql("select user_id from features.users order by hash(user_id) limit 200")[
        "user_id"
    ].to_list()
    item = project.sql("select min(item_id) from features.items").item()
    hard = {"where": {"not": {"item_id": {"contains": "7"}}}, "deny": [item]}
    soft = {
        "boost": [{"where": {"item_id": {"contains": "3"}}, "by": 1.5}],
        "quota": [{"where": {"item_id": {"contains": "55"}}, "share": 0.2}],
        "pin": {2: project.sql("select max(item_id) from features.items").item()},
    }
    kinds = {"plain": {}, "where and deny": hard, "and a boost, a quota and a pin": hard | soft}
    seconds: dict[str, list[float]] = {name: [] for name in kinds}
    for user in users[:35]:
        for name, options in kinds.items():
            start = time.perf_counter()
            project.recommend(user, **options)
            seconds[name].append(time.perf_counter() - start)
    print_table([{name: 1000 * median(own[5:]) for name, own in seconds.items()}])


if __name__ == "__main__":
    part = {"together": together, "audience": audience, "rules": rules}[sys.argv[1]]
    with Recsys(sys.argv[2]) as opened:
        part(opened, *map(Path, sys.argv[3:]))
