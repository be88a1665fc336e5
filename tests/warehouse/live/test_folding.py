"""Whatever arrives, in whatever order, the features are those of a rebuild from everything."""

from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from benchmarks.soak import features_of
from recsys import Recsys, RecsysError
from recsys.warehouse import Session, Warehouse, store
from recsys.warehouse.live import inbox
from recsys.warehouse.live.entries import post_load
from recsys.warehouse.storing import Load
from support.tables import rows

START = 1_600_000_000
TYPES = ["view", "impression", "return", "cart", "purchase"]


def some_events(random, step):
    """Later steps bring new users, items and types. Many events are late, tied or repeated."""
    size = int(random.choice([1, 5, 300])) if step else 300
    lateness = random.choice([0, 3, 50 * step + 60])
    return pl.DataFrame(
        {
            # One user sends most of them, and so runs out of votes.
            "user_id": np.where(random.random(size) < 0.5, 1, random.integers(1, 5 + 2 * step, size)),
            "item_id": random.integers(60 - 5 * step, 110, size),
            "occurred_at": START + 50 * step - random.integers(0, lateness + 1, size) + 100 * (not step),
            "event_type": random.choice(TYPES[: 3 + step // 2], size),
            "value": random.permutation(size) + 1000.0 * step,
            "order_id": [f"o{step}-{number}" for number in range(size)],
        }
    )


def some_items(random, step):
    ids = random.choice(np.arange(30, 120), 8, replace=False)
    columns = {
        "title": [f"Thing {number}" for number in random.integers(9, size=8)],
        "genres": ["|".join(random.permutation(list("ABC"))[: 1 + own % 2]) for own in range(8)],
        "price": random.integers(1, 90, 8) + (0.5 if step > 3 else 0),
    }
    return pl.DataFrame(
        {"item_id": ids} | {n: v for n, v in columns.items() if not step or random.random() < 0.6}
    )


@pytest.mark.parametrize(("seed", "split"), [(0, "time"), (1, "time"), (2, "leave-last-out")])
def test_folds_equal_a_rebuild(tmp_path, monkeypatch, seed, split):
    monkeypatch.setattr(store, "MOST_UNSORTED", 400)
    random, project = np.random.default_rng(seed), Recsys(tmp_path / "parts")
    events, items = some_events(random, 0), some_items(random, 0)
    options = {"split": split, "roles": {"price": "number", "genres": "multi"}}
    project.build_features(events, items=items, **options)
    for step in range(1, 8):
        more, changed = some_events(random, step), some_items(random, step)
        if step % 2:
            project.add_events(more)
            project.update_items(changed)
        else:
            # An export overlaps what is stored.
            project.build_features(pl.concat([events.tail(3), more]), items=changed, append=True)
        events = pl.concat([events, more])
        items = items.cast({"price": pl.Float64}).update(changed, on="item_id", how="full")
        if step in (2, 5, 7):
            Recsys(tmp_path / f"whole{step}").build_features(events, items=items, **options)
            assert features_of(tmp_path / "parts") == features_of(tmp_path / f"whole{step}")
    assert rows(tmp_path / "parts", "from features.timeline where not is_vote and not is_impression")


def test_a_change_of_rules_or_a_deletion_by_hand_reaches_the_stored_events(tmp_path):
    events, project = some_events(np.random.default_rng(0), 0), Recsys(tmp_path / "parts")
    project.build_features(events)
    project.build_features(append=True, event_worth={"impression": 0.2})
    project.sql("delete from raw.events where user_id = '2'", write=True)
    project.build_features(events.filter(user_id=3), append=True)
    Recsys(tmp_path / "whole").build_features(events.remove(user_id=2), event_worth={"impression": 0.2})
    assert features_of(tmp_path / "parts") == features_of(tmp_path / "whole")


def test_an_entry_that_does_not_fit_holds_up_nothing(released):
    project = Recsys(released)
    project.runs()
    with Session() as session:
        post_load(Warehouse(released).inbox, session, Load(log={"split": None}))
    project.add_events([{"user_id": 1, "item_id": 1}])
    assert rows(released, "select count(*) from features.events") == [(1501,)]
    assert "set aside" in project.status().waiting["waiting_for"].item()


def test_a_kill_after_the_fold_repeats_nothing(released, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(inbox.Inbox, "note_folded", killed)
        with pytest.raises(KeyboardInterrupt):
            Recsys(released).add_events([{"user_id": 1, "item_id": 1}])
    Recsys(released).add_events([{"user_id": 1, "item_id": 2}])
    assert rows(released, "select count(*) from raw.events") == [(1502,)]


def test_an_interrupted_migration_leaves_the_earlier_format_whole(released, monkeypatch):
    before = rows(released, "from features.events order by all")
    with monkeypatch.context() as patch:
        patch.setattr(store, "rebuild", lambda _: (_ for _ in ()).throw(RecsysError("Stopped")))
        with pytest.raises(RecsysError, match="Stopped"):
            Recsys(released).runs()
    assert rows(released, "select format_version from meta.format") == [(1,)]
    assert rows(released, "from features.events order by all") == before
    assert len(Recsys(released).runs()) == 2
    assert [row[: len(before[0])] for row in rows(released, "from features.events order by all")] == before


def test_small_writes_do_not_grow_the_files(released, monkeypatch):
    monkeypatch.setattr(inbox, "KEPT_SECONDS", 0)
    project, sizes = Recsys(released), []
    for number in range(24):
        project.add_events([{"user_id": number + 1, "item_id": 1}])
        sizes.append(sum(file.stat().st_size for file in [*released.glob("*.*"), *released.glob("inbox/*")]))
    assert max(sizes[12:]) <= 1.1 * max(sizes[:12])


def test_folds_equal_a_rebuild_where_votes_come_back_after_a_long_stretch(tmp_path):
    random, size = np.random.default_rng(0), 36_000
    users, items = random.geometric(0.1, size), random.integers(40, size=size)
    events = pl.DataFrame({"user_id": users, "item_id": items, "time": START + np.arange(size)})
    Recsys(tmp_path / "whole").build_features(events)
    for start, end in pairwise([0, 16_500, 18_000, 34_000, size]):
        Recsys(tmp_path / "parts").build_features(events[start:end], append=start > 0)
    assert features_of(tmp_path / "parts") == features_of(tmp_path / "whole")
