"""Data stays text in files and terminals."""

import csv
import io
import json
import sys

import polars as pl
import pytest

from recsys import RecsysError
from recsys.cli.terminal import Format, emit, show
from recsys.warehouse.export import to_csv


def cells(frame):
    return list(csv.reader(io.StringIO(to_csv(frame), newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\tx", "\rx", "-1+1"])
def test_formulas_are_escaped_in_cells_and_headers(text):
    assert cells(pl.DataFrame({text: [text]})) == [["'" + text]] * 2


def test_ids_and_harmless_titles_are_verbatim():
    texts = ["007", "-123", "85123A", "-9223372036854775808", "1e5", 'a "b", c', "a=b"]
    assert cells(pl.DataFrame({"item_id": texts, "title": texts}))[1:] == [[text, text] for text in texts]


def test_an_id_that_is_a_formula_refuses_csv_and_survives_parquet(tmp_path):
    frame = pl.DataFrame({"item_id": ["=1+1"]})
    with pytest.raises(RecsysError, match="Parquet"):
        emit(frame, "", Format.CSV, tmp_path / "a.csv")
    assert list(tmp_path.iterdir()) == []
    emit(frame, "", Format.PARQUET, tmp_path / "a.parquet")
    assert pl.read_parquet(tmp_path / "a.parquet").equals(frame)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[red]x[/blue] :smile:", "[red]x[/blue] :smile:"),
        ("a\x1b[2J\x9b\r\nb", r"a\x1b[2J\x9b\r\nb"),
        ("a\u202eb\u2066\u2028", r"a\u202eb\u2066\u2028"),
        ("می\u200cروم क्\u200dष",) * 2,
    ],
)
def test_tables_show_markup_and_control_characters_as_text(capsys, text, shown):
    show(pl.DataFrame({text: [text]}), text)
    assert capsys.readouterr().out.count(shown) == 3


def test_ordinary_ids_with_a_leading_sign_are_verbatim():
    ids = ["-Nx3aB", "-Nx3-a_B", "@handle", "+1-555-0100", "+q3Zk/9aB+cD0eF1gH2iJw=="]
    assert cells(pl.DataFrame({"user_id": ids, "id": ids}))[1:] == [[text, text] for text in ids]


@pytest.mark.parametrize("text", ["=A1", "-1+1", "@SUM(A1)", "-x|y!A0", "+x\n=1"])
def test_ids_that_could_run_are_never_written(text):
    with pytest.raises(RecsysError, match="formula"):
        to_csv(pl.DataFrame({"user_id": [text]}))


@pytest.mark.parametrize("encoding", ["ascii", "cp1252", "utf-8"])
def test_any_stdout_takes_any_title(monkeypatch, encoding):
    title = "Café 茶 🍵\u202e"

    def printed(form):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding, write_through=True))
        emit(pl.DataFrame({"title": [title]}), title, form)
        return sys.stdout.buffer.getvalue()

    assert printed(Format.CSV).decode() == f"title\n{title}\n"
    assert json.loads(printed(Format.JSON).decode(encoding)) == [{"title": title}]
    assert rb"\u202e" in printed(Format.JSONL)
    assert printed(Format.TABLE).count(rb"\u202e") == 2
