import csv
import io
import json
from decimal import Decimal

import numpy as np
import polars as pl
import pyarrow as pa
import pytest

from recsys import Recsys, RecsysError
from recsys.models.text import known_words, words
from recsys.requests.ids import as_text
from recsys.warehouse import read_lists
from recsys.warehouse.engine.session import Session
from recsys.warehouse.ingest.readers.requests import read_ids, read_own_events, read_requests
from recsys.warehouse.ingest.readers.spelling import as_stored
from recsys.warehouse.ingest.readers.tables import copy_as_text, opened
from recsys.warehouse.ingest.source_options import SourceOptions
from recsys.warehouse.store import Warehouse
from support.tables import rows

HEADER = "user_id,item_id,timestamp,note\n"


@pytest.fixture(scope="module")
def session():
    with Session() as session:
        yield session


@pytest.fixture
def read(session, tmp_path):
    """The rows of a file or frame, of which the first column holds ids."""

    def read(content, name="file.csv", **options):
        source = content
        if isinstance(content, str | bytes):
            source = tmp_path / name
            source.write_bytes(content.encode() if isinstance(content, str) else content)
        known = {"id", "user_id", "item_id"}
        with opened(session, source, SourceOptions(**options), lambda row: len(known & {*row})) as table:
            copy_as_text(session, table, {column: column for column in table.columns})
        return session.select("from incoming.cells").rows()

    return read


def log(notes, delimiter=","):
    lines = (delimiter.join([f"u{n}", "a", str(1711360800 + n), note]) + "\n" for n, note in enumerate(notes))
    return HEADER.replace(",", delimiter) + "".join(lines)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (log(["ok", '"Best mug', "ok"]), "Line 3 .* unclosed quote"),
        (log(["ok", '"Best mug']), "Line 3 .* unclosed quote"),
        (log(['"two\nlines"', *["ok"] * 500, '"Best', '"fine"']), "Line 504 .* unclosed quote"),
        (log(["ok", '"Best mug', "ok", 'at 7"', "ok"]), "Line 3 .* closes only on line 5"),
        (log(['"Best mug', 'at 7"']), "Line 2 .* closes only on line 3"),
        (log(['"Odd Bob" Smith']), "Line 2 .* after a closing quote"),
        ('id,title\na,"Best mug\nb,Tray\nc,Plate 7"\n', "Line 2 .* closes only on line 4"),
        ('id,title,price\na,"Best mug,1\nb,Plate 7",2\n', "Line 2 .* closes only on line 3"),
        ('"id"\t"title"\n"a"\t"Mug"\n"b"\t"Tr', "Line 3 .* unclosed quote"),
    ],
)
def test_a_stray_quote_is_refused_with_its_line(read, text, message):
    with pytest.raises(RecsysError, match=f"{message}.*--quote none"):
        read(text)
    assert len(read(text, quote="none")) == len(text.splitlines()) - 1


def test_an_unclosed_quote_stops_a_build(tmp_path):
    (tmp_path / "e.csv").write_text(log(["ok", '"Best mug', "ok"]))
    with pytest.raises(RecsysError, match="Line 3"):
        Recsys(tmp_path).build_features(tmp_path / "e.csv")
    Recsys(tmp_path).build_features(tmp_path / "e.csv", quote="none")
    assert rows(tmp_path, "select count(*) from raw.events") == [(3,)]


@pytest.mark.parametrize("reader", [read_ids, read_lists, read_own_events, read_requests])
def test_small_tables_are_checked_too(session, tmp_path, reader):
    (tmp_path / "t.csv").write_text('user_id,item_id,rank,note\n1,a,1,"x\n1,b,2,y\n')
    with pytest.raises(RecsysError, match="Line 2"):
        reader(session, tmp_path / "t.csv")


@pytest.mark.parametrize("delimiter", [",", "\t", ";"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize(
    "note", ['7" plate', '"Heroes"', "Up, Up", "a\tb", "Good.\n\nRed, blue, green, and grey\nBuy it", "C:\\"]
)
def test_proper_quoting_is_undone(read, delimiter, quoting, note):
    table = [("u1", "a", "1", "plain"), ("u2", "b", "2", note), ("u3", "c", "3", "plain")]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows([HEADER.strip().split(","), *table])
    assert read(text.getvalue()) == table


@pytest.mark.parametrize(
    "notes",
    [
        ['"Best mug', "fine", 'small at 7"', "ok"],
        ['"Odd Bob" Smith', "Tray"],
        ["Low", '"Heroes"'],
        ['"Up, Up"', 'a 7" plate'],
        ["ok", '"Unclosed'],
    ],
)
def test_literal_quotes_in_a_tsv_file_stay(read, notes):
    assert [row[3] for row in read(log(notes, "\t"))] == notes


@pytest.mark.parametrize(
    ("text", "options", "title"),
    [
        ('"id";"title"\n"a";"The \\"Big\\" Book"\n', {}, 'The "Big" Book'),
        ('id,title\na,7\\" plate\\, red\n', {"quote": "backslash"}, '7" plate, red'),
        ('id,title\na,"Heroes"\n', {"quote": "none"}, '"Heroes"'),
        ('id,title\na,"Colours\nred,blue"\n', {"quote": "double"}, "Colours\nred,blue"),
        ('id,title\na,"Hello\nworld, again"\n', {}, "Hello\nworld, again"),
        ('id\ttitle\na\t"Up, Up"\n', {}, "Up, Up"),
        ('id,title\na,7" plate\n', {}, '7" plate'),
        ('id, title\na,  "Up, Up" \n', {}, "Up, Up"),
        ('id::title\na::"x::y"\n', {"delimiter": "::"}, "x::y"),
        ('id,"full\ntitle"\na,Mug\n', {}, "Mug"),
        ('id,"full\ntitle"\r\na,Mug\r\n', {}, "Mug"),
        ('"Export of 7\nid,title\na,Mug\n', {}, "Mug"),
        ('id,"title\na,Mug\n', {}, "Mug"),
        ("id,title\r\na,Mug\n", {}, "Mug"),
        ("id,title\ra,Mug\r", {}, "Mug"),
        ("```csv\nid,title\na,Mug\n```\n", {}, "Mug"),
    ],
)
def test_styles_of_quoting_and_line_ends(read, text, options, title):
    assert read(text, **options) == [("a", title)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,title\na,Big\rmug\nb,Tray\n", "Line 2 .* carriage return"),
        ("id,title\na,Mug\nb,Up, Up\n", "Line: 3"),
        ("id,title\na,M\0g\n", "Line 2 .* zero byte"),
        ('id,title\na,"Big\n\nmug"\nb,Up, Up\n', "Line: 5"),
        pytest.param("id,title\na,Mug\nb," + "x" * 40_000_000 + "\nc,Tray\n", "line size", id="long"),
    ],
)
def test_a_row_that_does_not_fit_is_refused(read, text, message):
    with pytest.raises(RecsysError, match=message):
        read(text)


@pytest.mark.parametrize("suffix", ["gz", "zst", "bz2", "lz4"])
@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_a_damaged_compressed_file_is_refused(read, tmp_path, form, suffix):
    table = pl.DataFrame({"id": np.random.default_rng(0).integers(10**12, size=40_000), "n": 1})
    name = f"file.{form}.{suffix}"
    with pa.output_stream(str(tmp_path / name)) as stream:
        stream.write((table.write_csv() if form == "csv" else table.write_ndjson()).encode())
    whole = (tmp_path / name).read_bytes()
    assert len(read(whole, name)) == len(table)
    assert len(read(whole + whole, name)) >= 2 * len(table)
    wrong_checksum = whole[:-6] + bytes([whole[-6] ^ 1]) + whole[-5:]
    for damaged in (whole[: len(whole) * 3 // 4], whole[:-2], *[wrong_checksum] * (suffix == "gz")):
        with pytest.raises(RecsysError, match="cut short or damaged"):
            read(damaged, name)


@pytest.mark.parametrize("form", ["csv", "ndjson", "parquet"])
def test_a_folder_name_is_no_column(read, tmp_path, form):
    (tmp_path / "date=2020-01-01/shop=7").mkdir(parents=True)
    file = tmp_path / f"date=2020-01-01/shop=7/part.{form}"
    getattr(pl.DataFrame({"id": ["a"], "date": ["2024-03-31"]}), f"write_{form}")(file)
    assert read(file) == [("a", "2024-03-31")]


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (["1.0", "-20.00", "3", "guest"], ["1", "-20", "3", "guest"]),
        (["1e+05", "1.200000000000000000e+01", "12e45"], ["100000", "12", "12e45"]),
        (["1.1", "1.10", "2.0", "2"],) * 2,
        (["007", "007.0", "[deleted]", "{3F25-04E0}", "v1.0"],) * 2,
        ([1.0, 1e15, 2.5], ["1", "1000000000000000", "2.5"]),
        ([Decimal("1.00"), Decimal("12345678901234567890.00")], ["1", "12345678901234567890"]),
    ],
)
def test_the_spelling_of_ids(read, given, stored):
    frame = pl.DataFrame({"id": given})
    texts = [] if isinstance(given[0], float) else [(frame.write_csv(),)]
    for source in [(frame,), *texts]:
        assert [row[0] for row in read(*source)] == stored


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ((pl.DataFrame({"id": [2.0**53]}),), "rounded"),
        ((pl.DataFrame({"id": [1e18]}),), "rounded"),
        ((pl.DataFrame({"id": [2.0**24]}, {"id": pl.Float32}),), "rounded"),
        (("id\n9.78031E+12\n",), "rounded"),
        (('{"id": 1.2345678901234568e18}', "f.jsonl"), "rounded"),
        ((pl.DataFrame({"id": [[11]]}),), "a list or an object"),
        ((pl.DataFrame({"id": [{"a": 1}]}),), "a list or an object"),
        ((json.dumps({"id": [11, 12]}), "f.jsonl"), "a list or an object"),
        ((json.dumps({"id": {"a": 1}}), "f.jsonl"), "a list or an object"),
        (("id,n\n\"['a', 'b']\",1\n",), "a list or an object"),
    ],
)
def test_what_cannot_be_an_id_is_refused(read, source, message):
    with pytest.raises(RecsysError, match=message):
        read(*source)


def test_lists_requests_and_arguments_spell_ids_alike(session, tmp_path):
    file = tmp_path / "input.csv"
    for text in ("1.0\n2.0\n", "item_id\n1.0\n2.0\n", 'Blocked items\n""\nitem_id\n1\n2\n'):
        file.write_text(text)
        assert read_ids(session, file) == ["1", "2"]
    file.write_text("user_id,item_id,rank\n1.0,2.0,1\n")
    assert read_requests(session, file)["user_id"].item() == "1"
    assert read_own_events(session, file)["item_id"].item() == "2"
    assert read_lists(session, file).row(0)[:2] == ("1", "2")
    assert {as_text(one) for one in (1, 1.0, np.float32(1), Decimal("1.00"))} == {"1"}
    for value in (1.5, float("nan"), 2.0**53, np.float32(2**24), [1]):
        with pytest.raises(RecsysError):
            as_text(value)


def test_movielens_columns_are_found_by_name(tmp_path):
    (tmp_path / "ratings.csv").write_text("movieId;userId;timestamp;rating\n7;1;5;4,5\n")
    (tmp_path / "movies.csv").write_text("genres,title,movieId,studio\nA|B,Up (2009),7,Lamp\n")
    Recsys(tmp_path).build_features(tmp_path)
    assert rows(tmp_path, "select user_id, item_id, rating from raw.events") == [("1", "7", 4.5)]
    assert rows(tmp_path, "select item_id, title, genres, year, studio from raw.items") == [
        ("7", "Up (2009)", ["A", "B"], 2009, "Lamp")
    ]


def test_words_keep_their_combining_marks():
    assert words("हिंदी किताब, தமிழ் புத்தகம்") == ["हिंदी", "किताब", "தமிழ்", "புத்தகம்"]
    assert words("Tie\u0302\u0301ng Vie\u0323\u0302t") == ["Ti\u1ebfng", "Vi\u1ec7t"]


def test_a_vocabulary_that_was_cut_at_marks_still_matches():
    assert list(known_words(["किताब mug"], {"क", "त", "ब", "mug"})) == [["क", "त", "ब", "mug"]]
    assert list(known_words(["किताब कि"], {"किताब", "क"})) == [["किताब"]]


def test_ids_take_the_spelling_that_is_stored(tmp_path):
    warehouse = Recsys(tmp_path)
    warehouse.build_features(
        pl.DataFrame({"user": ["1", "2", "3"], "item": ["2.0", "2.5", "7"], "time": 10**9})
    )
    given = pl.DataFrame({"user_id": ["2.0", "9.0", None], "item_id": ["2", "7.0", "007"]})
    with Session() as session, Warehouse(tmp_path).reading(session):
        assert as_stored(session, given, "user", "item").rows() == [("2", "2.0"), ("9.0", "7"), (None, "007")]


def test_an_append_continues_the_stored_ids(tmp_path):
    warehouse = Recsys(tmp_path)
    first = pl.DataFrame({"user": ["1", "1"], "item": ["2.0", "3.0"], "time": 10**9})
    warehouse.build_features(first, items=pl.DataFrame({"id": ["2.0", "2.5", "3.0"]}))
    later = pl.DataFrame({"user": ["1.0"], "item": ["2.0"], "time": 10**9 + 1})
    warehouse.build_features(later, items=pl.DataFrame({"id": [3.0], "title": "Mug"}), append=True)
    assert rows(tmp_path, "select distinct user_id, item_id from raw.events order by all") == [
        ("1", "2.0"),
        ("1", "3.0"),
    ]
    assert rows(tmp_path, "select item_id from raw.items where title = 'Mug'") == [("3.0",)]


def test_a_request_may_spell_its_ids_as_floats(released):
    warehouse = Recsys(released)
    first, *rest = warehouse.recommend(1, k=3)["item_id"]
    for spell in (float, "{}.0".format):
        assert warehouse.recommend(spell(1), k=3)["item_id"].to_list() == [first, *rest]
        assert first not in warehouse.recommend(1, deny=[spell(first)])["item_id"]
        assert warehouse.similar(spell(first)).equals(warehouse.similar(first))


def test_the_natural_spellings_of_the_quote_option():
    assert [SourceOptions.parse({"quote": mark}).quote for mark in ("", '"')] == ["none", "double"]
