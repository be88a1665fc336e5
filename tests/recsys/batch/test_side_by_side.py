from polars.testing import assert_frame_equal

from recsys import Recsys
from recsys.batch import runs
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
