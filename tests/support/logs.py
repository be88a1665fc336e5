"""Small logs, and the one way that tests load them."""

import csv
from pathlib import Path

import numpy as np

from recsys import Recsys

# The windows are short, so that they move within a small log.
QUICK = {"retriever.epochs": 1, "ranker.epochs": 1, "lists.most": 200, "recall.windows": [32, 128, 512]}


def load(source: Path, warehouse: Path, **options) -> Path:
    Recsys(warehouse).build_features(source, **options)
    return warehouse


def build(folder: Path, events, items=None, users=None, **options) -> Path:
    """The warehouse in `folder` of events (user, item, rating, second) and items (id, title, genres)."""
    if items is None:
        items = [(item, f"Item {item} (1990)", "A") for item in sorted({event[1] for event in events})]
    if users is None:
        users = sorted({event[0] for event in events})
    tables = {"ratings": events, "movies": items, "users": [(user, "F", 25, 1, "00501") for user in users]}
    source = folder / "source"
    source.mkdir(exist_ok=True)
    for name, table in tables.items():
        lines = ("::".join(map(str, row)) + "\n" for row in table)
        (source / f"{name}.dat").write_text("".join(lines), encoding="latin-1")
    return load(source, folder / "warehouse", **options)


def write_events(file: Path, events) -> Path:
    """A CSV file of events (user, item, rating, time)."""
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("user_id", "item_id", "rating", "timestamp"), *events])
    return file


def random_log(seed: int):
    """Events in no order and with many equal times, and their items."""
    random = np.random.default_rng(seed)
    items = [
        (item, f"Item {item} (1990)", "|".join(random.permutation(list("ABCD"))[: random.integers(1, 4)]))
        for item in range(1, 41)
    ]
    events = [
        (user, int(item) + 1, int(random.choice([1, 2, 3, 4, 4, 5, 5])), int(random.integers(8)))
        for user in range(1, 31)
        for item in random.permutation(40)[:user]
    ]
    return [events[index] for index in random.permutation(len(events))], items
