"""`recsys build-features`."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from recsys import RecsysError
from recsys.cli.options import ConfigOption, Project
from recsys.cli.terminal import printable, show

HIGH_REPEAT_SHARE = 0.2
COMMA_SEPARATED = re.compile(r"\w+_events|rating_scale|header|ignored_columns|real_ids")
# A decimal comma, as in `view=0,1,cart=0,5`, does not match.
WORTH = re.compile(r"([^=]+)=\s*([-+.\d]+)\s*(?:,(?!\d+,)|$)")

Text = str | None


def _option(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, show_default=False)


def build_features(
    source: Annotated[
        Text,
        typer.Argument(
            help="Events: a file, folder or glob, - for stdin, FILE.sqlite:TABLE, or postgresql://HOST/DB#TABLE."
        ),
    ] = None,
    items: Annotated[Text, _option("FILE", "Items, with their titles and attributes.")] = None,
    users: Annotated[Text, _option("FILE", "Users, with their attributes.")] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add to the stored log, with its options.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop stored events that the source lacks.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show how it would be read, and store nothing.")
    ] = False,
    keep_catalogue: Annotated[
        bool | None,
        typer.Option(
            "--keep-catalogue/--drop-catalogue",
            help="Keep or drop stored items and users. Default: keep them, unless the log is another one.",
        ),
    ] = None,
    config: ConfigOption = None,
    split: Annotated[Text, _option("KIND", "leave-last-out (for MovieLens) or time (otherwise).")] = None,
    user_column: Annotated[Text, _option("NAME", "Column of user ids; '' for only sessions.")] = None,
    item_column: Annotated[Text, _option("NAME", "Column of item ids.")] = None,
    time_column: Annotated[Text, _option("NAME", "Column of times; '' for the file's order.")] = None,
    rating_column: Annotated[Text, _option("NAME", "Column of ratings; '' for none.")] = None,
    event_column: Annotated[Text, _option("NAME", "Column of event types; '' for none.")] = None,
    event_id_column: Annotated[Text, _option("NAME", "Column of unique event ids; '' for none.")] = None,
    quantity_column: Annotated[Text, _option("NAME", "Column of quantities; '' for none.")] = None,
    order_column: Annotated[Text, _option("NAME", "Column of order ids; '' for none.")] = None,
    session_column: Annotated[Text, _option("NAME", "Column of session ids; '' for none.")] = None,
    value_column: Annotated[Text, _option("NAME", "Column of revenue or unit prices; '' for none.")] = None,
    recommendation_column: Annotated[
        Text, _option("NAME", "Column of served lists' ids; '' for none.")
    ] = None,
    title_column: Annotated[Text, _option("NAME", "Column of item titles, in the log or the items.")] = None,
    items_id_column: Annotated[Text, _option("NAME", "Id column of the item file.")] = None,
    users_id_column: Annotated[Text, _option("NAME", "Id column of the user file.")] = None,
    genre_column: Annotated[Text, _option("NAME", "Item attribute that serves as genre.")] = None,
    ignored_columns: Annotated[Text, _option("A,B", "Columns that only look like feedback.")] = None,
    real_ids: Annotated[Text, _option("A,B", "Ids that only look like missing ones, such as NA.")] = None,
    role: Annotated[
        list[str] | None, _option("NAME=ROLE", "category, multi, number, text, id or vector. Repeatable.")
    ] = None,
    filter: Annotated[Text, _option("SQL", "Keep only the events that meet this condition.")] = None,
    rating_scale: Annotated[Text, _option("MIN,MAX", "Range of valid ratings.")] = None,
    liked_from: Annotated[float | None, _option("RATING", "Lowest liked rating.")] = None,
    low_to: Annotated[float | None, _option("RATING", "Highest rating that counts as low.")] = None,
    event_worth: Annotated[
        list[str] | None, _option("NAME=NUMBER", "Worth of an event type, from -1 to 1. Repeatable.")
    ] = None,
    liked_events: Annotated[Text, _option("A,B", "Event types that are likes.")] = None,
    unliked_events: Annotated[Text, _option("A,B", "Event types that are seen, but not liked.")] = None,
    ignored_events: Annotated[Text, _option("A,B", "Event types to leave out.")] = None,
    returns: Annotated[
        Text,
        _option(
            "RULE", "For quantities of 0 or less: unliked or ignore. Default: unliked, but for views of 0."
        ),
    ] = None,
    date_order: Annotated[Text, _option("ORDER", "day-first or month-first, for 01/02/2024.")] = None,
    time_format: Annotated[Text, _option("FORMAT", "A strptime format, or seconds.")] = None,
    reject_invalid: Annotated[
        bool | None,
        typer.Option(
            "--reject-invalid/--stop-on-invalid", help="Set invalid rows aside in raw.rejected_events."
        ),
    ] = None,
    encoding: Annotated[Text, _option("NAME", "Encoding of text files. Default: utf-8.")] = None,
    delimiter: Annotated[Text, _option("TEXT", "Delimiter, unless a comma, tab, semicolon or pipe.")] = None,
    quote: Annotated[
        Text, _option("STYLE", 'A quote in a text file: double (""), backslash or none.')
    ] = None,
    header: Annotated[Text, _option("A,B,C", "Column names, for events without a header row.")] = None,
    *,
    project: Project,
) -> None:
    """Load and check a log, and build the feature tables."""
    # Every parameter but the project becomes a keyword argument of the API.
    given = {name: value for name, value in locals().items() if value is not None and name != "project"}
    given |= {name: value.split(",") for name, value in given.items() if COMMA_SEPARATED.fullmatch(name)}
    if pairs := given.pop("role", None):
        if not all("=" in pair for pair in pairs):
            raise RecsysError("--role takes NAME=ROLE, as in --role brand=category.")
        given["roles"] = dict(pair.rsplit("=", 1) for pair in pairs)
    if event_worth:
        given["event_worth"] = _worths(event_worth)
    built = project.build_features(**given)
    if dry_run:
        _show_samples(built["samples"])
    for line in _report(built, append=append, verb="Would store" if dry_run and not append else "Stored"):
        print(printable(line))
    if dry_run:
        print("This was a dry run: nothing has changed.")


def _show_samples(samples: dict[str, list[dict[str, Any]]]) -> None:
    import polars as pl

    for name, rows in samples.items():
        frame = pl.DataFrame(rows).drop("position", "file_number", strict=False)
        if filled := [column for column in frame if column.count()]:
            show(pl.DataFrame(filled), f"The first {name}")


def _worths(values: list[str]) -> dict[str, str]:
    # A name may hold commas, so only a comma after a number ends a pair.
    text = ",".join(values)
    if WORTH.sub("", text).strip():
        raise RecsysError("--event-worth takes NAME=NUMBER, as in --event-worth view=0.1,share=0.4.")
    return dict(WORTH.findall(text))


def _report(built: dict[str, Any], *, append: bool, verb: str) -> Iterator[str]:
    yield f"{verb} {built['events']:,} events of {built['users']:,} users and {built['items']:,} items."
    yield f"Times: {built['first_at']} to {built['last_at']} UTC. Split: {built['options']['split']}."
    if built["last_at"].year == 1970 and built["options"]["time_column"] != "":
        yield "All times fall in 1970. If they are not Unix seconds, export them as dates and build again."
    if built["columns"]:
        yield "Columns: " + ", ".join(f"{field} = {name}" for field, name in built["columns"].items()) + "."
    if built["unused_columns"]:
        yield f"Columns not stored: {', '.join(built['unused_columns'])}."
    for entity, roles in built["roles"].items():
        if roles:
            yield f"{entity.title()} attributes: {', '.join(f'{n} ({role})' for n, role in roles.items())}."
    if built["genre_attribute"]:
        yield f"Genre: {built['genre_attribute']}."
    if built["worths"]:
        worths = (
            f"{kind['event_type']} = {kind['worth']:g} ({kind['events']:,})" for kind in built["worths"]
        )
        yield f"Worth: {', '.join(worths)}. Change it with --event-worth NAME=NUMBER."
    yield f"Liked: {_liked_rule(built)} ({built['liked_events']:,} events)."
    if append:
        yield (
            f"Added {built['added_events']:,} events, {built['added_items']:,} item rows and "
            f"{built['added_users']:,} user rows. Updated {built['updated_items']:,} items and "
            f"{built['updated_users']:,} users."
        )
    left_out = {
        "skipped_events": "Skipped {:,} events that were already stored or read.",
        "filtered_rows": "Filtered out {:,} rows.",
        "ignored_rows": "Ignored {:,} rows for their event type or quantity.",
        "rejected_rows": "Rejected {:,} invalid rows: see raw.rejected_events.",
        "erased_rows": "Left out {:,} rows of erased users.",
        "total_rows": "Left out {:,} rows of totals.",
    }
    yield from (text.format(built[count]) for count, text in left_out.items() if built[count])
    yield from built["notices"]
    yield f"Repeats: {built['repeat_share']:.1%} of events repeat a user's earlier item.{_advice(built)}"


def _advice(built: dict[str, Any]) -> str:
    if built["has_funnel"]:
        return (
            " Items that a user has only looked at can be recommended again, but not those bought or "
            "returned. To recommend those too, use `recsys train --repeats`."
        )
    advice = " To recommend items again, use `recsys train --repeats`."
    return advice if built["repeat_share"] >= HIGH_REPEAT_SHARE else ""


def _liked_rule(built: dict[str, Any]) -> str:
    options, rules = built["options"], []
    if options["liked_from"] is not None:
        rules.append(f"rating >= {options['liked_from']:g}")
    if built["worths"]:
        liked = sorted(kind["event_type"] for kind in built["worths"] if kind["liked"])
        rules.append(f"event type in {', '.join(liked) or '(none)'}")
    if options["returns"] == "unliked" or ("quantity" in built["columns"] and not options["returns"]):
        rules.append("not a return" if options["returns"] is None else "quantity > 0")
    return " and ".join(rules) or "every event"
