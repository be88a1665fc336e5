"""docs/pages.md works as it is written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl

from support.command import MAIN
from support.server import serving

BLOCKS = re.findall(
    r"```(\w+)\n(.*?)```", (Path(__file__).parents[1] / "docs/pages.md").read_text(), re.DOTALL
)


def test_every_command_of_the_page_gives_its_list(tmp_path, monkeypatch):
    monkeypatch.delenv("RECSYS_WAREHOUSE", raising=False)
    lengths = []
    for language, text in BLOCKS:
        if language == "toml":
            (tmp_path / "recsys-warehouse/scenarios.toml").write_text(text)
        for line in text.splitlines() * (language == "sh"):
            is_list = line.split()[1] in ("recommend", "rank", "audience") and "--output" not in line
            command = [sys.executable, "-P", "-c", MAIN, *shlex.split(line)[1:], *["--format=json"] * is_list]
            result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
            assert result.returncode == 0, result.stderr
            lengths += [len(json.loads(result.stdout))] if is_list else []
        if language == "http":
            with serving(tmp_path / "recsys-warehouse") as client:
                rows = client.post(text.split()[1], json=json.loads(text.split(maxsplit=2)[2])).json()[
                    "lists"
                ]
            lengths.append(len({item["item_id"] for row in rows for item in row}))
    category = len(pl.read_csv(tmp_path / "category.csv"))
    assert lengths == [8, 8, 6, 4, 5, min(category - 5, 5), 20, 16]
    cheap = pl.read_csv(tmp_path / "mailing.csv").group_by("user_id").agg((pl.col("price") < 10).sum())
    assert cheap["price"].min() >= 2
