"""The report, in a real browser."""

import os
import re
import shutil
import subprocess

import polars as pl
import pytest

from recsys import Recsys
from support.command import run

TITLE = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_report_is_self_contained_and_titles_stay_text(live_copy, tmp_path):
    Recsys(live_copy).build_features(
        items=pl.DataFrame({"item_id": range(1, 201), "title": TITLE}), append=True
    )
    page = tmp_path / "report.html"
    run(live_copy, "report", "--output", page)
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += [
        "--disable-background-networking",
        "--disable-component-update",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    dom = subprocess.run(
        ["chromium", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True
    ).stdout
    assert dom.count("<svg") == 5
    assert "<title>recsys report: live</title>" in dom
    assert "&lt;img src=x" in dom
    assert not re.search(r"<(img|script|link|iframe)\b", dom)
    assert not re.search(r'href="[^#]|url\([^#]', dom)
