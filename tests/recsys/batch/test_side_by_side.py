import polars as pl
import pytest
from polars.testing import assert_frame_equal

from recsys import Recsys
from recsys.batch import runs
from recsys.cli.terminal import choose_format, emit
from recsys.pipeline import batching


def test_several_pipelines_make_and_record_what_one_does(live_copy, monkeypatch):
    monkeypatch.setattr(batching, "MOST_REQUESTS", 16)
    project, made = Recsys(live_copy), []
    for spares in (0, 2):
        monkeypatch.setattr(runs, "spare_lanes", lambda *_, spares=spares: spares)
        made.append(project.recommend(all_users=True, where="year > 1960"))
    assert_frame_equal(*made)
    for stage in ("requests", "recall", "merged", "ranked", "reranked", "final"):
        query = f"select * exclude (run_id) from stages.{stage} where run_id = {{}} order by all"
        one, several = (
            project.sql(query.format(run)).drop("shown_at", strict=False)
            for run in sorted(project.runs()["run_id"])[-2:]
        )
        assert len(one) > 2 * batching.MOST_REQUESTS
        assert_frame_equal(one, several)


@pytest.mark.parametrize("ending", ["csv", "json", "jsonl", "parquet", "csv.gz"])
def test_lists_reach_their_file_in_pieces(ending, live, tmp_path, monkeypatch):
    whole, file, sizes = (
        Recsys(live).recommend(all_users=True, record=False),
        tmp_path / f"lists.{ending}",
        [],
    )
    monkeypatch.setattr(runs, "ROWS_PER_PIECE", 500)

    def write(pieces):
        counted = (sizes.append(len(piece)) or piece for piece in pieces)
        emit(counted, "Lists", choose_format(None, file), file)

    assert Recsys(live).recommend(all_users=True, record=False, stream=write).is_empty()
    assert sizes == [500, 500, 500, 100]
    read = {"json": pl.read_json, "jsonl": pl.read_ndjson, "parquet": pl.read_parquet}.get(
        ending, pl.read_csv
    )
    assert_frame_equal(read(file).cast(whole.schema), whole)
