"""What a refusal proposes when an event's user, item or time is in no column of a usual name."""

import re
from collections.abc import Collection, Mapping

from recsys.warehouse import OptionError, RecsysError
from recsys.warehouse.ingest.readers.columns import TIME, Field, listed, plain
from recsys.warehouse.ingest.readers.nested import paths_in
from recsys.warehouse.ingest.readers.tables import Table

_TIME = re.compile(r"1\d{9}(\d{3})*(\.\d+)?|\d{4}[-/]\d\d?[-/]\d.*|\d\d?[-/. ]\w+[-/. ]\d{4}.*")


def missing_column(table: Table, field: Field, named: str | None, taken: Collection[str]) -> RecsysError:
    if any(_TIME.fullmatch(name) for name in table.columns) or all(map(str.isdigit, table.columns[:2])):
        return _headerless(table)
    examples = paths_in(table)
    free = {path: example for path, example in examples.items() if path not in taken}
    likeliest = _likeliest(field, free)
    error = field.missing(table.name, list(dict.fromkeys([*table.columns, *examples])), named, likeliest)
    if likeliest != "":
        return error
    message = f"{error} If the log has no times, --time-column '' takes its rows in the file's order."
    return OptionError(message, time_column="")


def _likeliest(field: Field, examples: Mapping[str, str]) -> str | None:
    by_end = {path.rpartition(".")[2]: path for path in reversed(list(examples))}
    if found := field.matches(list(by_end)):
        return by_end[found[0]]
    times = [path for path, example in examples.items() if _TIME.fullmatch(example)]
    if field.label == TIME.label:
        return next(iter(times), "")
    others = [path for path in examples if path not in times]
    alike = [path for path in others if re.search("|".join(field.tiers), plain(path))]
    return next(iter(alike or others), None)


def _headerless(table: Table) -> RecsysError:
    time = next((name for name in reversed(table.columns) if _TIME.fullmatch(name)), None)
    ids = iter(["user_id", "item_id"])
    names = [
        "timestamp" if name == time else next(ids, f"column{number}")
        for number, name in enumerate(table.columns, 1)
    ]
    message = (
        f"{table.name} seems to have no header row: it starts with {listed(table.columns)}. "
        "Name the columns of an event file with --header, or add such a row."
    )
    return OptionError(message, header=names)
