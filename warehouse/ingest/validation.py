"""Runs the views of `checks`, each of which lists the rows that break one rule."""

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.engine.scripts import in_dependency_order

EXAMPLE_ROWS = 3


def validate(session: Session) -> None:
    """Raise an error that names each broken rule, its count and a few of its rows."""
    failures = []
    for check in in_dependency_order(["checks"]):
        count = session.select("select count(*) from query_table(?)", check.name).item()
        if count:
            examples = session.select("from query_table(?) order by all limit ?", check.name, EXAMPLE_ROWS)
            rows = (", ".join(f"{key}={value}" for key, value in row.items()) for row in examples.to_dicts())
            failures.append(f"  {check.name}: {count:,} row{'s' * (count > 1)}. {check.description}")
            failures += [f"    {row}" for row in rows]
    if failures:
        lines = ["The data is invalid, so nothing was stored.", *failures, "Fix these rows and run again."]
        raise RecsysError("\n".join(lines))
