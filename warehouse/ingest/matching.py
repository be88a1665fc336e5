"""Checks that item and user files describe the items and users of the log."""

from collections.abc import Sequence

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.ingest.readers.columns import listed
from recsys.warehouse.ingest.readers.entities import StagedFile, id_field


def check_matches(session: Session, staged: Sequence[StagedFile], *, append: bool) -> list[str]:
    """Refuse staged item or user files that have none of the stored log's ids. Returns notices to print.

    An append may list only new ids, so it is refused only if another id column holds the log's.
    """
    notices = []
    for entity in dict.fromkeys(file.entity for file in staged):
        matches = {
            file: session.query("load.id_matches", staged=file.table, entity=entity).row(0, named=True)
            for file in staged
            if file.entity == entity
        }
        file = next((file for file, found in matches.items() if found["ids"]), None)
        if not file or any(found["logged_ids"] for found in matches.values()):
            continue
        found = matches[file]
        problem = (
            f"No {entity} of {file.source_name} is in the log. Its id column {file.id_column!r} has "
            f"{listed(found['examples'])}, and the log has {listed(found['logged_examples'] or [])}."
        )
        field = id_field(entity)
        holders = session.query("load.id_holders", staged=file.table, entity=entity)["name"]
        better = field.matches([name.removeprefix("source_") for name in holders])
        if better and not (append and file.is_named):
            raise RecsysError(
                f"{problem} Its column {better[0]!r} has the log's ids: pass {field.flag} {better[0]!r}."
            )
        if not append:
            raise RecsysError(
                f"{problem} Name the right column with {field.flag}, or write the ids as the log does. If "
                f"they are all new, build without --{entity}s, then add them with --append --{entity}s."
            )
        notices.append(f"{problem} They are stored as {entity}s without events.")
    return notices
