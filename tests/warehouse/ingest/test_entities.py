"""Item and user files, as people save them."""

import polars as pl
import pytest

from recsys import Recsys, RecsysError
from recsys.warehouse.engine.session import Session
from recsys.warehouse.ingest.readers.entities import EntityReader
from recsys.warehouse.ingest.source_options import SourceOptions

LOG = pl.DataFrame({"user_id": ["u1", "u2"], "item_id": ["a", "b"], "timestamp": [1711360800, 1711360900]})


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_text(text, encoding="utf-8")
        return tmp_path / "file.csv"

    return save


@pytest.fixture
def read(saved):
    """The staged columns of a file, and the notices about it."""

    def read(text, entity="item", stored=()):
        with Session() as session:
            reader = EntityReader(session, SourceOptions(), stored)
            reader.read(entity, saved(text) if isinstance(text, str) else text)
            return session.select(f"from {reader.staged[0][1]}").to_dict(as_series=False), reader.notices

    return read


@pytest.mark.parametrize("append", [False, True])
def test_the_wrong_id_column_gives_way_to_the_one_that_matches_unless_it_is_named(tmp_path, saved, append):
    project, items = Recsys(tmp_path), saved("ID,SKU,Name\n741,a,Mug\n742,b,Tray\n")
    project.build_features(LOG)
    with pytest.raises(RecsysError, match=r"'ID' has '741', '742'.*'a', 'b'.*--items-id-column 'SKU'"):
        project.build_features(LOG, items=items, items_id_column="ID")
    assert project.sql("from raw.items").is_empty()
    project.build_features(LOG, items=items, append=append)
    assert project.sql("select item_id, title from features.items").rows() == [("a", "Mug"), ("b", "Tray")]


@pytest.mark.parametrize("entities", ["items", "users"])
def test_a_file_of_only_new_ids_must_be_appended(tmp_path, saved, entities):
    project, file = Recsys(tmp_path), {entities: saved("id,size\nx,1\ny,2\n")}
    with pytest.raises(RecsysError, match=f"--append --{entities}"):
        project.build_features(LOG, **file)
    project.build_features(LOG)
    built = project.build_features(append=True, **file)
    assert built[f"added_{entities}"] == 2
    assert "without events" in built["notices"][0]


def test_new_items_may_come_with_their_first_events(tmp_path, saved):
    Recsys(tmp_path).build_features(LOG)
    more = LOG.with_columns(item_id=pl.lit("x"))
    assert Recsys(tmp_path).build_features(more, items=saved("id,size\nx,1\n"), append=True)["notices"] == []


@pytest.mark.parametrize(
    "foot",
    ["Total,,5", "Grand Total,,5", ",Total,5", "SUM:,2 items,5", "Subtotal,,5\nTotal,,5", "NULL,Box,1"],
)
def test_totals_and_placeholders_are_no_items(read, foot):
    items, (notice,) = read(f"item_id,title,price\na,Mug,2\nb,Tray,3\n{foot}\n")
    assert items == {"item_id": ["a", "b"], "title": ["Mug", "Tray"], "price": [2, 3]}
    assert notice.startswith("Left out")


@pytest.mark.parametrize("last", ["c,Total,5", "total,Total,5", "Total,Toothpaste,5", "NA,Sodium,5"])
def test_items_that_only_look_like_them_load(read, last):
    items, notices = read(f"item_id,title,price\na,Mug,2\nb,Tray,3\n{last}\n")
    assert (items["price"], notices) == ([2, 3, 5], [])


def test_users_have_no_total_and_no_na_among_numbers(read):
    users, notices = read("user_id,age\n1,20\nNA,30\n2,40\nTotal,90\n", "user")
    assert (users["user_id"], len(notices)) == (["1", "2"], 2)


def test_an_id_that_the_log_uses_is_real(tmp_path, saved):
    log = LOG.with_columns(item_id=pl.Series(["a", "sum"]))
    Recsys(tmp_path).build_features(log, items=saved("id,price\na,2\nsum,3\n"))
    assert Recsys(tmp_path).sql("select sum(price) from raw.items").item() == 5
    Recsys(tmp_path).build_features(items=saved("id,price\na,4\nsum,5\n"), append=True)
    assert Recsys(tmp_path).sql("select sum(price) from raw.items").item() == 9


def test_words_for_nothing_are_no_titles_or_values(read):
    items, _ = read(
        "id,title,colour,sold_in,country,tags,available_until\n"
        "a,NULL,\\N,NA,NA,NULL,NULL\nb,None,NA,EU,Kenya,x|null,NA\n"
        "c,Null Island,None,null,NaN,y,\nd,Mug,red,,,,\n"
    )
    assert items["title"] == [None, None, "Null Island", "Mug"]
    assert items["colour"] == [None, None, "None", "red"]
    assert items["sold_in"] == ["NA", "EU", None, None]
    assert items["country"] == ["NA", "Kenya", None, None]
    assert items["tags"] == [None, ["x"], ["y"], None]
    assert items["available_until"] == [None] * 4


@pytest.mark.parametrize(
    ("rows", "stock"),
    [
        ("a;12,50;1.200\nb;8,90;35", [1200, 35]),
        ("a;1;1.200\nb;2;3,5", [1200, 3.5]),
        ("a;1;1.200\nb;2;1.200.000", [1200, 1200000]),
        ("a;12,50;1,200\nb;8,90;35", [1.2, 35]),
        ("a;12.50;1,200\nb;8.90;35", [1200, 35]),
        ("a;12.50;1.200\nb;8.90;35", [1.2, 35]),
        ("a;12,50;1.200\nb;8,90;0.125", [1.2, 0.125]),
        ("a;1;1.200\nb;2;2.500", [1.2, 2.5]),
        ("a;1;1.125\nb;2;2", [1.125, 2]),
    ],
)
def test_the_column_and_then_the_file_decide_the_decimal_mark(read, rows, stock):
    assert read(f"id;price;stock\n{rows}\n")[0]["stock"] == stock


@pytest.mark.parametrize("rows", ["a;1;1.200\nb;2;35", "a;1,5;1.200\nb;2.5;3.400", "a;1;1,200\nb;2;35"])
def test_a_number_that_reads_both_ways_is_refused(read, rows):
    with pytest.raises(RecsysError, match="thousands or a decimal"):
        read(f"id;price;stock\n{rows}\n")


def test_an_append_remembers_decimal_commas(tmp_path, saved):
    project = Recsys(tmp_path)
    project.build_features(LOG, items=saved("id;price;stock\na;12,50;1.200\n"))
    with pytest.raises(RecsysError, match="thousands or a decimal"):
        project.build_features(items=saved("id;stock\na;1.300\n"), append=True)


def test_typed_numbers_have_no_convention(read):
    assert read(pl.DataFrame({"id": ["a"], "price": ["12,50"], "weight": [1.125]}))[0]["weight"] == [1.125]


@pytest.mark.parametrize(
    ("cell", "values"),
    [
        ('{a,"b c"}', ["a", "b c"]),
        ("{Children's,NULL,Women's}", ["Children's", "Women's"]),
        (r'{"a, b","5\" nail"}', ["a, b", '5" nail']),
        ("['a', \"b's\", None]", ["a", "b's"]),
        ("['a' 'b c']", ["a", "b c"]),
        ("{'a', 'b'}", ["a", "b"]),
        ("('a',)", ["a"]),
        ('c("a", "b")', ["a", "b"]),
        (r'["caf\u00e9", null]', ["café"]),
        ("[a, b]", ["a", "b"]),
        ("{}", []),
    ],
)
def test_lists_in_any_spelling_are_values(read, cell, values):
    assert read(pl.DataFrame({"id": ["a"], "moods": [cell]}))[0]["moods"] == [values]


def test_other_text_in_braces_is_no_list_of_values(read):
    cells = {"id": "a", "extra": '{"a": 1, "b": 2}', "key": "{123e4567-e89b-12d3-a456-426614174000}"}
    items, _ = read(pl.DataFrame([cells | {"embedding": "{0.5,0.25}"}]))
    assert (items["extra"], items["key"], items["embedding"]) == (
        [cells["extra"]],
        [cells["key"]],
        [[0.5, 0.25]],
    )


def test_item_details_have_the_titles_of_the_log(tmp_path):
    project = Recsys(tmp_path)
    project.build_features(LOG.with_columns(description=pl.Series(["Mug", "Postage"])))
    assert project.sql("select item_id from features.item_details where title != 'Postage'").item() == "a"


def test_a_zero_date_is_a_missing_one(read):
    columns, _ = read("id,available_until\na,0000-00-00\nb,0000-00-00 00:00:00\nc,2024-03-31\n")
    assert [time and time.day for time in columns["available_until"]] == [None, None, 31]
