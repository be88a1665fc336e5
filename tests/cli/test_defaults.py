"""Default settings lose nothing, misread nothing and keep nothing that was erased, as seen from outside."""

import gzip
import os
import shutil
import stat
import tempfile

import pyarrow as pa
import pytest

from recsys import Recsys, RecsysError, Request
from support.command import refusal, run
from support.logs import write_events

ERASED = "zq7-secret"
LATER = 1_700_000_000


@pytest.fixture
def export(tmp_path):
    """A log that is loaded into the warehouse `shop` beside it."""
    events = [(user, item, 5, LATER + item) for user in ("a", "b", "c", ERASED) for item in range(5)]
    Recsys(tmp_path / "shop").build_features(write_events(tmp_path / "events.csv", events))
    return tmp_path / "events.csv"


@pytest.fixture
def shop(export):
    return export.parent / "shop"


def users(warehouse):
    return set(Recsys(warehouse).sql("select user_id from raw.events")["user_id"])


@pytest.mark.skipif(os.name != "posix", reason="open files cannot be removed")
@pytest.mark.parametrize("folders_too", [False, True], ids=["files", "folders"])
def test_a_service_outlives_its_temporary_files(released, tmp_path, monkeypatch, folders_too):
    def answers(service):
        return (
            service.similar("1", "content").result().lists,
            service.similar("1").result().lists,
            service.recommend([Request("2")]).result().lists,
            service.explain(Request("2")).result().history.rows(),
        )

    with Recsys(released).service(workers=1) as service:
        expected = answers(service)
    temporary = tmp_path / "temporary"
    temporary.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    with Recsys(released).service(workers=1) as service:
        files = [path for path in temporary.rglob("*") if path.is_file()]
        assert files
        for file in files:
            file.unlink()
        if folders_too:
            for folder in temporary.iterdir():
                shutil.rmtree(folder)
        assert answers(service) == expected


def test_output_cannot_replace_the_warehouse(shop):
    file = shop / "warehouse.duckdb"
    before = file.read_bytes()
    message = refusal(shop, "sql", "select 1", "--format", "csv", "--output", file)
    assert "warehouse" in message.replace(str(file), "")
    assert file.read_bytes() == before


def test_a_bad_output_path_is_refused_before_the_work(released, tmp_path):
    runs = len(Recsys(released).runs())
    (tmp_path / "a file").touch()
    assert "a file" in refusal(released, "recommend", "--all", "--output", tmp_path / "a file" / "lists.csv")
    assert len(Recsys(released).runs()) == runs


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_a_private_output_file_stays_private(shop, tmp_path):
    file = tmp_path / "private.csv"
    file.touch(0o600)
    run(shop, "sql", "select 1 as one", "--output", file, prelude="import os; os.umask(0o022)")
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == ("one\n1\n", 0o600)


def test_a_second_filter_does_not_silently_replace_the_first(released):
    filters = "--where", "year < 1990", "--where", "year > 1980"
    assert "--where" in run(released, "recommend", "--user", 1, *filters, status=2).stderr


def test_every_named_user_is_removed(shop):
    run(shop, "remove", "--user", "a", "--user", "b")
    assert users(shop) == {"c", ERASED}


def test_no_byte_of_the_warehouse_holds_a_removed_id(shop):
    def holders():
        return [
            file.name for file in shop.rglob("*") if file.is_file() and ERASED.encode() in file.read_bytes()
        ]

    assert holders()
    run(shop, "remove", "--user", ERASED)
    assert holders() == []


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_an_old_export_does_not_restore_a_removed_user(shop, export, mode):
    Recsys(shop).remove_user(ERASED)
    # The next export holds the old rows and a new one.
    export.write_text(export.read_text() + f"d,1,5,{LATER + 9}\n")
    Recsys(shop).build_features(export, **{mode: True})
    assert users(shop) == {"a", "b", "c", "d"}


def with_wrong_checksum(text):
    packed = bytearray(gzip.compress(text))
    packed[-8] ^= 1
    return packed


def cut_in_half(text):
    packed = pa.compress(text, "zstd", asbytes=True)
    return packed[: len(packed) // 2]


@pytest.mark.parametrize(("suffix", "damaged"), [("gz", with_wrong_checksum), ("zst", cut_in_half)])
def test_damage_far_into_a_compressed_log_is_refused(tmp_path, suffix, damaged):
    # The log is long, so that a look at its first lines does not reach the damage.
    lines = "".join(f"u{row % 50},i{row % 97},{LATER + row}\n" for row in range(30_000))
    file = tmp_path / f"events.csv.{suffix}"
    file.write_bytes(damaged(f"user_id,item_id,timestamp\n{lines}".encode()))
    with pytest.raises(RecsysError, match="cut short or damaged"):
        Recsys(tmp_path / "shop").build_features(file)


def test_a_time_of_twelve_digits_is_a_date_and_its_minute(tmp_path):
    project = Recsys(tmp_path / "shop")
    project.build_features(write_events(tmp_path / "events.csv", [("a", "x", 5, "202403251030")]))
    assert str(project.sql("select occurred_at from raw.events").item()) == "2024-03-25 10:30:00"


def test_bst_is_not_taken_for_bangladesh(tmp_path):
    file = write_events(tmp_path / "events.csv", [("a", "x", 5, "2024-06-01 10:00:00 BST")])
    with pytest.raises(RecsysError, match="ambiguous time zone"):
        Recsys(tmp_path / "shop").build_features(file)


def test_a_small_log_may_train_in_3_gb(released):
    # Training checks its memory before it opens the model to reuse, so a missing one stops it there.
    train = "train", "--recall-from", "missing", "--memory-limit"
    assert "--memory-limit" in refusal(released, *train, "1GB")
    assert "'missing'" in refusal(released, *train, "3GB")
