"""The docs' queries run, and their generated pages are current."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from recsys.warehouse.engine.scripts import scripts
from support.tables import rows

DOCS = Path(__file__).parents[1] / "docs"
QUERIES = dict(re.findall(r"## (.+)\n\n```sql\n([^`]+)```", (DOCS / "cookbook.md").read_text()))
PAGES = runpy.run_path(str(DOCS / "generate.py"))["PAGES"]
OLD_CLIENT = """
import sys, duckdb
assert duckdb.__version__.startswith("1.5."), duckdb.__version__
db = duckdb.connect(sys.argv[1], read_only=True)
print([len(db.sql(query).fetchall()) for query in sys.argv[2:]])
"""


@pytest.mark.parametrize("question", QUERIES)
def test_a_cookbook_query_has_an_answer(evaluated, question):
    assert rows(evaluated, QUERIES[question])


@pytest.mark.skipif(
    "OLD_DUCKDB" not in os.environ, reason="`make test` installs DuckDB 1.5 and sets OLD_DUCKDB"
)
def test_a_duckdb_1_5_client_runs_the_cookbook_and_every_view_and_run_macro(evaluated):
    views = rows(evaluated, "select schema_name, view_name from duckdb_views() where not internal")
    macros = rows(
        evaluated, "select schema_name, function_name from duckdb_functions() where parameters = ['run']"
    )
    queries = [
        *QUERIES.values(),
        *(f"from {schema}.{name}" for schema, name in views),
        *(f"from {schema}.{name}(1)" for schema, name in macros),
        "from eval.differences(1, 1)",
        "from features.holdout_targets(3, false)",
    ]
    result = subprocess.run(
        [sys.executable, "-c", OLD_CLIENT, evaluated / "warehouse.duckdb", *queries],
        env=os.environ | {"PYTHONPATH": os.environ["OLD_DUCKDB"]},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.stdout.strip() == str([len(rows(evaluated, query)) for query in queries]), result.stderr


@pytest.mark.parametrize("name", PAGES)
def test_a_generated_page_is_current(name):
    assert (DOCS / name).read_text() == PAGES[name](), "Run `make docs`."


def test_the_graph_shows_what_each_file_reads():
    drawn = set()
    for sources, reader in re.findall(r'"(.+)". --> \w+\["(.+)"\]', PAGES["graph.md"]()):
        drawn |= {(source, reader) for source in sources.split("<br>")}
    assert ("eval.request_accuracy", "eval.lifts") in drawn
    assert drawn == {(source, name) for name, script in scripts().items() for source in script.references}
