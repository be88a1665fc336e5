"""The wiring of `sql/` is declared: every name has a file, and every parameter a group."""

from dataclasses import fields, is_dataclass
from functools import partial
from threading import Barrier

import polars as pl
import pytest

from recsys.pipeline import parameters
from recsys.settings import Settings
from recsys.warehouse import Warehouse
from recsys.warehouse.engine.scripts import schema_of, scripts
from recsys.warehouse.engine.session import Session

SETTINGS = set(vars(Settings().sql_parameters()))
GROUPS = {
    name: {field.name for field in fields(group)}
    for name, group in vars(parameters).items()
    if is_dataclass(group)
}
OF_BATCH = GROUPS["Cursors"] | GROUPS["Moment"]


def test_every_name_that_a_file_reads_has_a_file():
    assert {name for script in scripts().values() for name in script.references} <= set(scripts())


@pytest.mark.parametrize("use", [Session.read, lambda session, name: session.put(name, pl.DataFrame())])
def test_an_unknown_name_is_an_error(use):
    with Session() as session, pytest.raises(LookupError, match=r"sql/batch/misspelt\.sql"):
        use(session, "batch.misspelt")


@pytest.mark.parametrize(
    ("folder", "shorter_lived"),
    [("model", ["run", "moment", "batch"]), ("run", ["moment", "batch"]), ("moment", ["batch"])],
)
def test_a_table_is_made_only_from_what_lasts_as_long(folder, shorter_lived):
    for script in (script for name, script in scripts().items() if schema_of(name) == folder):
        assert not [name for name in script.references if schema_of(name) in shorter_lived], script.name
        assert folder == "moment" or not OF_BATCH & set(script.parameters), script.name


def test_no_two_groups_share_a_parameter():
    names = [name for group in (SETTINGS, *GROUPS.values()) for name in group]
    assert len(names) == len(set(names))


def test_a_supplied_table_has_its_declared_columns_and_outdates_what_reads_it():
    with Session() as session:
        session.unite("batch.proposals", {3: "batch.own_matches"})
        assert session.read("batch.proposals").is_empty()
        for item_key in (7, 8):
            matches = {"other": "x", "channel_index": [3, 4], "score": 1, "item_key": item_key, "request": 0}
            session.put("batch.matches", pl.DataFrame(matches))
            assert session.read("batch.proposals").rows() == [(0, item_key, 1.0, 3)]


@pytest.fixture
def helped(tiny):
    with Session() as session, Warehouse(tiny).reading(session):
        session.threads = 4
        session.plan_lightly(True)
        yield session


def test_jobs_that_run_together_build_a_shared_table_once(helped, monkeypatch):
    built, build, all_began = [], helped._build, Barrier(4, timeout=30)
    monkeypatch.setattr(helped, "_build", lambda table: built.append(table) or build(table))

    def job(number):
        all_began.wait()
        return helped.select("select max(item_order) + ? from run.id_order", number).item()

    items = helped.row("features.summary")["items"]
    first, others = helped.together(partial(job, 0), [partial(job, number) for number in (1, 2, 3)])
    assert [first, *others] == [items + number for number in range(4)]
    assert built == ["run.id_order"]


def test_the_error_of_a_helping_thread_reaches_the_caller(helped):
    both_began = Barrier(2, timeout=30)

    def fail():
        both_began.wait()
        helped.need("batch.misspelt")

    with pytest.raises(LookupError, match="misspelt"):
        helped.together(both_began.wait, [fail])
    assert helped.select("select 1").item() == 1
