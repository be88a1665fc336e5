"""Data stays text in files and terminals."""

import csv
import io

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
    [("[red]x[/blue] :smile:", "[red]x[/blue] :smile:"), ("a\x1b[2J\x9b\r\nb", r"a\x1b[2J\x9b\r\nb")],
)
def test_tables_show_markup_and_control_characters_as_text(capsys, text, shown):
    show(pl.DataFrame({text: [text]}), text)
    assert capsys.readouterr().out.count(shown) == 3
