"""Training learns the structure of the synthetic log."""

from recsys import Recsys
from recsys.warehouse.datasets import synthetic


def test_the_default_preset_clearly_beats_popularity(tmp_path):
    synthetic.generate(tmp_path, users=400, items=400, events=16_000)
    project = Recsys(tmp_path / "warehouse")
    project.build_features(tmp_path / "events.csv", items=tmp_path / "items.csv")
    project.train(settings={"holdout": True, "retriever.epochs": 4, "ranker.epochs": 3, "lists.most": 1000})
    intervals = project.evaluate().intervals
    for metric in ("recall@20", "ndcg@20"):
        by_stage = intervals.filter(metric=metric).rows_by_key("stage", named=True, unique=True)
        # Other channels could hide a retriever that has learned nothing, so it is judged alone too.
        for stage in ("recall:retriever", "reranked"):
            assert by_stage[stage]["lower"] > by_stage["popular"]["upper"], (metric, stage)
        assert by_stage["reranked"]["value"] > 1.5 * by_stage["popular"]["value"], metric
