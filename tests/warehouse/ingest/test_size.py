import pytest

from recsys import Recsys, RecsysError


def test_too_many_events_are_refused(live_source, tmp_path, monkeypatch):
    monkeypatch.setattr("recsys.warehouse.ingest.build.MOST_EVENTS", 2399)
    with pytest.raises(RecsysError, match="up to 2,399 events"):
        Recsys(tmp_path).build_features(live_source / "events.csv")
