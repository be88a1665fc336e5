"""Business rules of one run. They apply before any list is cut, so lists stay full."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import duckdb
import polars as pl

from recsys.common.progress import log
from recsys.requests.ids import Id, as_text, several
from recsys.settings import Diversity
from recsys.warehouse.engine.session import Session
from recsys.warehouse.errors import RecsysError
from recsys.warehouse.ingest.readers.spelling import as_stored

GENRE = "genre"

Match = Mapping[str, Id | Sequence[Id]]


@dataclass(frozen=True)
class Rules:
    where: str | None = None
    """A SQL predicate over `features.item_details`."""
    allow: Sequence[Id] | None = None
    deny: Sequence[Id] = ()
    match: Match = field(default_factory=dict)
    """For each of some attributes, the values of which an item needs one."""
    max_run: Mapping[str, int] = field(default_factory=dict)
    """Diversity rules, over the model's own. Zero lifts one."""
    without: Sequence[str] = ()
    """Channels that propose nothing."""

    def __post_init__(self) -> None:
        """Take copies, as text: equal rules share a batch, and are applied only once."""

        def texts(given: object) -> tuple[str, ...]:
            return tuple(map(as_text, several(given)))

        vars(self).update(
            allow=None if self.allow is None else texts(self.allow),
            deny=texts(self.deny),
            match={name: texts(values) for name, values in self.match.items()},
            max_run=dict(self.max_run),
        )

    def restrict_items(self, session: Session) -> None:
        session.set(has_predicate=self.where is not None, has_allow_list=self.allow is not None)
        lists = {"matching": self._matching(session), "allowed": self.allow or (), "denied": self.deny}
        for name, ids in lists.items():
            rows = pl.DataFrame({"item_id": ids}, {"item_id": pl.String})
            session.put(f"scope.{name}", as_stored(session, rows, "item") if len(rows) else rows)
        require_attributes(session, list(self.match), "match")
        wanted = {_attribute(session, name): values for name, values in self.match.items()}
        if None in wanted:
            raise RecsysError(
                "Items have no genre to match. Name the attribute with build-features --genre-column."
            )
        if len(wanted) < len(self.match):
            raise RecsysError("The genre attribute is matched twice. Give all its values under one name.")
        pairs = [(name, value) for name, values in wanted.items() for value in several(values)]
        schema = dict.fromkeys(("attribute", "attribute_value"), pl.String)
        session.put("scope.wanted", pl.DataFrame(pairs, schema, orient="row"))
        session.set(wanted_attributes=len(wanted))
        for name in ("allowed", "denied"):
            if len(lists[name]):
                report_unknown_ids(session, f"scope.{name}", "item")
        if self.where is not None or self.allow is not None or self.deny or self.match:
            session.need("scope.permitted")
            count = session.select("select count(*) from scope.permitted").item()
            log.info("The rules let %s items through", f"{count:,}")

    def settled(self, session: Session) -> "Rules":
        """These rules, once applied, without the predicate: it may read what a shard has only part of."""
        if self.where is None:
            return self
        return replace(self, where=None, allow=session.read("scope.permitted")["item_id"].to_list())

    def diversify(self, session: Session, settings: Diversity) -> None:
        require_attributes(session, list(self.max_run), "diversify by")
        if min(self.max_run.values(), default=0) < 0:
            raise RecsysError("A longest run cannot be negative. Use 0 to lift a rule.")
        longest = {
            _attribute(session, name): places
            for name, places in [*settings.max_run.items(), *self.max_run.items()]
        }
        rules = {name: places for name, places in longest.items() if name and places}
        session.set(diversity_attributes=list(rules), diversity_max_runs=list(rules.values()))

    def _matching(self, session: Session) -> pl.Series | tuple[()]:
        if self.where is None:
            return ()
        items = session.db.sql("from features.item_details")
        try:
            return pl.DataFrame(items.filter(self.where).select("item_id"))["item_id"]
        except (duckdb.Error, pl.exceptions.ComputeError) as error:
            raise RecsysError(
                f"Cannot filter items by {self.where!r}: {str(error).splitlines()[0]} "
                f"The columns are: {', '.join(items.columns)}."
            ) from error


def report_unknown_ids(session: Session, table: str, entity: str) -> None:
    """Say if a table names users or items that the warehouse lacks: ids such as `7.0` match nothing."""
    ids = session.query("output.unknown_ids", supplied=table, entity=entity)["id"]
    if len(ids):
        log.info("%d %s ids are not in the warehouse, such as %r", len(ids), entity, ids[0])


def require_attributes(session: Session, names: Sequence[str], purpose: str) -> None:
    """Refuse a rule on an attribute that no item has."""
    if set(names) <= {GENRE}:
        return
    known = session.select(
        "select distinct attribute from features.attributes where entity = 'item' order by 1"
    )
    for name in names:
        if name != GENRE and name not in known["attribute"]:
            raise RecsysError(
                f"Items have no attribute {name!r} to {purpose}. They have: {', '.join(known['attribute'])}."
            )


def _attribute(session: Session, name: str) -> str | None:
    """`genre` stands for the log's genre attribute, if it has one."""
    return session.row("meta.log")["genre_attribute"] if name == GENRE else name
