import shutil
from pathlib import Path

import pytest

from recsys import Recsys
from recsys.warehouse.datasets import synthetic, synthetic_shop
from support.command import TRAIN, run
from support.logs import QUICK, build, load


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A warehouse to check by hand, in which ids equal keys. Every user ends with items 7 and 8."""
    items = [
        (1, "One (1990)", "A"),
        (2, "Two (1991)", "A|B"),
        (3, "Three (1980)", "B"),
        (4, "Four", "A"),
        (5, "Five (2000)", "C"),
        (6, "Six (1995)", "B"),
        (7, "Seven (2001)", "C"),
        (8, "Huit été (2002)", "C"),
    ]
    ratings = {
        1: {1: 5, 2: 4},
        2: {1: 5, 3: 4, 4: 4, 2: 2},
        3: {1: 4, 2: 5, 3: 5, 5: 4},
        4: {6: 5},
        5: {1: 3},
    }
    events = [
        (user, item, rating, second)
        for user, own in ratings.items()
        for second, (item, rating) in enumerate((own | {7: 5, 8: 5}).items())
    ]
    return build(tmp_path_factory.mktemp("tiny"), events, items)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("synthetic")
    synthetic.generate(folder, users=80, items=200, events=2400, layout="movielens")
    return folder


@pytest.fixture(scope="session")
def training(source, tmp_path_factory):
    """A warehouse with the model `first`, and the process that trained it."""
    warehouse = load(source, tmp_path_factory.mktemp("trained"))
    return warehouse, run(warehouse, *TRAIN, "--name", "first")


@pytest.fixture(scope="session")
def trained(training):
    """The trained warehouse, to read only."""
    return training[0]


@pytest.fixture
def copied(trained, tmp_path):
    """A copy of the trained warehouse, to change."""
    return shutil.copytree(trained, tmp_path / "copy")


@pytest.fixture(scope="session")
def live_source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("csv")
    synthetic.generate(folder, users=80, items=200, events=2400)
    return folder


@pytest.fixture(scope="session")
def live(live_source, tmp_path_factory):
    """A warehouse split by time, with the `default` holdout model `live`. To read only."""
    folder = tmp_path_factory.mktemp("live")
    load(live_source / "events.csv", folder, items=live_source / "items.csv", split="time")
    Recsys(folder).train(settings=QUICK | {"holdout": True}, name="live")
    return folder


@pytest.fixture
def live_copy(live, tmp_path):
    """A copy of the live warehouse, to change."""
    return shutil.copytree(live, tmp_path / "live")


@pytest.fixture(scope="session")
def shop_log(tmp_path_factory):
    """A folder with the `events.csv` and `items.csv` of a small shop. To read only."""
    folder = tmp_path_factory.mktemp("shop")
    synthetic_shop.generate(folder, users=150, items=120, events=12_000)
    return folder


@pytest.fixture(scope="session")
def evaluated(trained, tmp_path_factory):
    """The classic warehouse with run 1, an evaluation that kept its features. To read only."""
    folder = shutil.copytree(trained, tmp_path_factory.mktemp("evaluated") / "copy")
    Recsys(folder).evaluate(keep_features=True)
    return folder


@pytest.fixture
def released(tmp_path):
    """A warehouse as release 0.1.0 wrote it (see releases/write.py), to change. It needs no training."""
    shutil.unpack_archive(Path(__file__).parent / "releases" / "0.1.0.zip", tmp_path / "released")
    return tmp_path / "released"
