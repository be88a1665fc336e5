"""Makes room for a log that takes the place of the stored one, and decides what outlives it."""

from collections.abc import Collection

from recsys.warehouse import RecsysError, Session
from recsys.warehouse.ingest.staging import Staged
from recsys.warehouse.ingest.stored_log import ID_COLUMNS, StoredLog


def clear(
    session: Session, staged: Staged, stored: StoredLog, given: Collection[str], *, replace: bool
) -> bool:
    """Empty the log. Items and users stay, unless `given` anew or of another log. Returns whether any do."""
    if not replace and (dropped := session.query("load.dropped_events").item()):
        raise RecsysError(
            f"This build would drop {dropped:,} stored events that the source lacks. Pass --append to add "
            "to them, --replace to drop them, or build in another --warehouse."
        )
    unnamed = stored.entities - set(given)
    keeps = staged.options.keep_catalogue
    if keeps is None:
        keeps = not replace or not unnamed or session.query("load.is_same_log").item()
    sizes = session.query("load.sizes").row(0, named=True)
    for entity in ID_COLUMNS:
        rows = f"the {sizes[f'{entity}s']:,} stored {entity} rows"
        if entity in unnamed and keeps:
            _inherit(staged, stored, entity)
            staged.notices.append(f"Kept {rows}. Pass --{entity}s to replace them, or --drop-catalogue.")
            continue
        if entity in unnamed:
            why = "" if staged.options.keep_catalogue is False else ", since this looks like another log"
            if entity == "item":
                session.run("load.set_items_aside")
                way_back = "--append --items WAREHOUSE/warehouse.duckdb:raw.replaced_items brings them back"
            else:
                way_back = "--append --users FILE loads them again"
            staged.notices.append(f"Dropped {rows}{why}. {way_back}.")
        # A table that is created anew has none of the old attribute columns.
        session.run(f"drop table raw.{entity}s")
        session.run(f"raw.{entity}s")
    has_withdrawn = len(session.relation("from raw.withdrawn_items")) > 0
    if replace and has_withdrawn and not session.query("load.is_same_log").item():
        session.run("delete from raw.withdrawn_items")
    session.run("load.clear")
    return bool(keeps and unnamed)


def _inherit(staged: Staged, stored: StoredLog, entity: str) -> None:
    """Carry over the attributes of a table that stays, and the options that describe it."""
    restated = {a.attribute for a in staged.attributes if a.entity == entity}
    inherited = [a for a in stored.attributes if a.entity == entity and a.attribute not in restated]
    staged.attributes += inherited
    if origin := stored.layout.origins.get(entity):
        staged.layout.origins[entity] = origin
    names = (ID_COLUMNS[entity], "genre_column") if entity == "item" else (ID_COLUMNS[entity],)
    staged.lasting = staged.lasting.with_defaults(**{name: getattr(stored.options, name) for name in names})
