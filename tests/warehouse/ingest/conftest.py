import pytest

from recsys import Recsys


@pytest.fixture
def load(tmp_path):
    def load(*lines, **options):
        (tmp_path / "events.csv").write_text("\n".join(lines) + "\n", encoding="utf-8")
        return Recsys(tmp_path).build_features(tmp_path / "events.csv", **options)

    return load
