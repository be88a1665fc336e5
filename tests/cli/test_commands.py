import io
import json
import re
import shutil

import polars as pl
import pytest

from recsys import Recsys
from support.command import TRAIN, refusal, run
from support.tables import rows

COLUMNS = ["request_id", "user_id", "rank", "item_id", "title", "score", "sources"]
ONE_USER = ("recommend", "--user", "1")


def test_a_folder_and_its_zip_build_the_same_events(source, trained, tmp_path):
    archive = shutil.make_archive(tmp_path / "log", "zip", source.parent, source.name)
    query = "from features.events order by seq"
    for name, given in {"folder": source, "zip": archive}.items():
        assert "2,400 events of 80 users" in run(tmp_path / name, "build-features", given).stdout
        assert rows(tmp_path / name, query) == rows(trained, query)


def test_training_prints_its_result_and_no_tensorflow_noise(training):
    _, process = training
    assert re.match(r".* the best baseline, popular: NDCG@20 .*\nTrained first. On ", process.stdout)
    assert re.search(r"this model +Recall@20 \d.*\n +popular +Recall@20 \d", process.stdout)
    noise = r"(?i)tensorflow|keras|cuda|absl|xla|onnx|warning|^[IWE]\d{4} "
    assert [line for line in process.stderr.splitlines() if re.search(noise, line)] == []


def test_every_format_gives_the_same_list(trained, tmp_path):
    listed = pl.DataFrame(json.loads(run(trained, *ONE_USER, "-k", 5, "--format", "json").stdout))
    assert listed.columns == COLUMNS
    assert listed["rank"].to_list() == [1, 2, 3, 4, 5]
    text = run(trained, *ONE_USER, "-k", 5, "--format", "csv").stdout
    run(trained, *ONE_USER, "-k", 5, "--output", tmp_path / "list.parquet")
    for frame in pl.read_csv(io.StringIO(text)), pl.read_parquet(tmp_path / "list.parquet"):
        assert frame.columns == COLUMNS
        assert frame["title"].equals(listed["title"])
    table = run(trained, *ONE_USER, "-k", 5).stdout
    assert all(title in table for title in listed["title"])


def test_one_user_is_scored_without_writing_or_tensorflow(copied):
    before = (copied / "warehouse.duckdb").read_bytes()
    notices = run(copied, *ONE_USER, python_options=["-X", "importtime"]).stderr
    assert "Using the model first" in notices
    assert "onnxruntime" in notices
    assert not re.search(r"\| +(tensorflow|tf_keras|keras)\b", notices)
    assert (copied / "warehouse.duckdb").read_bytes() == before


def test_runs_are_recorded_and_exported(copied, tmp_path):
    run(copied, *ONE_USER, "--record")
    run(copied, "recommend", "--all")
    assert rows(copied, "select run_id, model from stages.runs order by 1") == [(1, "first"), (2, "first")]
    assert rows(copied, "select run_id, count(*) from stages.latest group by 1") == [(2, 80 * 20)]
    assert rows(copied, "from stages.recall semi join features.events using (user_id, item_id)") == []
    lists = "select item_id from stages.final where user_id = '1' and run_id = {} order by rank"
    assert rows(copied, lists.format(1)) == rows(copied, lists.format(2))
    run(copied, "export", tmp_path / "csv", "--run", 1)
    for stage in "recall", "merged", "ranked", "reranked", "final":
        stored = rows(copied, f"select item_id, rank from stages.{stage} where run_id = 1")
        exported = pl.read_csv(
            tmp_path / "csv" / f"run-1-{stage}.csv", schema_overrides={"item_id": pl.String}
        )
        assert sorted(exported.select("item_id", "rank").rows()) == sorted(stored) != []


def test_evaluation_prints_the_metrics_that_it_stores(copied):
    result = json.loads(run(copied, "evaluate", "--format", "json").stdout)
    metrics = {(row["stage"], row["metric"]): row["value"] for row in result["metrics"]}
    assert metrics == dict(rows(copied, "select (stage, metric), value from eval.metrics"))
    recalls = [metrics[stage, "recall@100"] for stage in ("merged", "ranked", "reranked")]
    assert recalls[0] == recalls[1] == recalls[2] > 0
    assert metrics["ranked", "logloss"] is None
    tested = rows(copied, "select count(*) from features.events where split = 'test'")
    assert rows(copied, "select count(*) from eval.targets") == tested
    assert "Recall@20 by slice" in run(copied, "evaluate", "--all-targets").stdout
    assert rows(copied, "select value from eval.metrics where run_id = 2 and metric = 'targets'") == tested


def test_sql_writes_only_when_asked(copied):
    statement = "create table notes as select 7 as n"
    assert "--write" in refusal(copied, "sql", statement)
    run(copied, "sql", statement, "--write")
    assert run(copied, "sql", "from notes", "--format", "csv").stdout == "n\n7\n"


def test_the_same_seed_gives_the_same_lists(copied):
    run(copied, *TRAIN, "--name", "second")
    first, second = (Recsys(copied).recommend(all_users=True, model=name) for name in ("first", "second"))
    assert first.equals(second)


def test_the_ranker_retrains_alone(copied):
    process = run(copied, *TRAIN, "--recall-from", "first", "--seed", 1, "--name", "second")
    assert "Retriever" not in process.stderr
    first, second = (
        json.loads((copied / "models" / name / "manifest.json").read_bytes()) for name in ("first", "second")
    )
    assert second["recall_from"] == "first"
    changed = {file for file, digest in first["files"].items() if second["files"][file] != digest}
    assert {file.partition("/")[0] for file in changed} == {"ranker"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("recommend", "--user", "nobody"), "'nobody' is not in the warehouse"),
        ((*ONE_USER, "--model", "other"), "no model 'other'. Choose from: first"),
        ((*TRAIN, "--name", "first"), "never overwritten"),
        ((*TRAIN, "--set", "ranker.epoch=1"), "ranker.epoch"),
        (("export", "unused"), "No run is recorded"),
    ],
)
def test_a_mistake_gets_one_message(trained, arguments, message):
    assert message in refusal(trained, *arguments)


def test_a_time_given_with_all_is_the_time_of_every_request(copied):
    run(copied, "recommend", "--all", "--as-of", "2000-01-01")
    times = Recsys(copied).sql("select distinct as_of::varchar from stages.requests")
    assert times.rows() == [("2000-01-01 00:00:00",)]


def test_recommending_without_a_model_says_to_train(tiny):
    assert "recsys train" in refusal(tiny, *ONE_USER)


@pytest.mark.parametrize(
    ("file", "content", "fault"),
    [
        ("ranker/ranker.onnx", b"junk", "was changed"),
        ("recall/items.parquet", None, "is missing"),
        ("manifest.json", b"{", "cannot be read"),
    ],
)
def test_a_damaged_model_gets_one_message(copied, file, content, fault):
    path = copied / "models" / "first" / file
    if content is None:
        path.unlink()
    else:
        path.write_bytes(content)
    assert f"'first' is damaged: {file} {fault}" in refusal(copied, *ONE_USER)
