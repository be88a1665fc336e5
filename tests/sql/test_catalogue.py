"""The warehouse as an analyst's plain DuckDB shell sees it."""

from recsys.warehouse.engine.scripts import STORED_SCHEMAS, in_dependency_order
from support.tables import connect, rows

OBJECTS = """
    select schema_name || '.' || table_name, comment, 'relation' from duckdb_tables()
    union all
    select schema_name || '.' || view_name, comment, 'relation' from duckdb_views() where not internal
    union all
    select schema_name || '.' || function_name, comment, 'macro' from duckdb_functions()
    where database_name = 'warehouse'
"""
# Macros that no view calls. test_stages.py and test_metrics.py call the others from a plain connection.
CALLS = {
    "features.history_of('asked')": 4,
    "features.fields_of('item', 'asked', ['genres', 'year'])": 2,
}


def test_every_stored_object_has_a_comment(tiny):
    described = {name for name, comment, _ in rows(tiny, OBJECTS) if comment}
    assert described == {script.name for script in in_dependency_order(STORED_SCHEMAS)}


def test_every_relation_can_be_read(tiny):
    with connect(tiny) as db:
        names = [name for name, _, kind in db.sql(OBJECTS).fetchall() if kind == "relation"]
        sizes = {name: len(db.sql(f"from {name}").fetchall()) for name in names}
    assert sizes["features.events"] == 22
    assert not any(size for name, size in sizes.items() if name.startswith("checks."))


def test_macros_take_an_analysts_own_table(tiny):
    asked = "select 1 as request, 1 as user_key, 99 as last_seq, 4 as entity_key"
    assert {call: len(rows(tiny, f"with asked as ({asked}) from {call}")) for call in CALLS} == CALLS
