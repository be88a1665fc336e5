"""Reads MovieLens 100K, 1M, 10M and the CSV editions, from a folder or a zip."""

import os
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from recsys.warehouse import RecsysError, Session, SourceOptions, literal
from recsys.warehouse.ingest.readers.columns import GENRE, ITEM, TITLE, plain
from recsys.warehouse.ingest.readers.entities import EntityReader
from recsys.warehouse.ingest.readers.events import EventReader
from recsys.warehouse.ingest.readers.sources import Source
from recsys.warehouse.ingest.readers.streams import file_literal
from recsys.warehouse.ingest.readers.tables import Table, copy_as_text, explained, opened, show

RATINGS = ("user_id", "item_id", "rating", "timestamp")
MOVIES = ("item_id", "title", "genres")
GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)
_MOVIE = replace(ITEM, tiers=(*ITEM.tiers, "id"), flag=None)
USER_ROLES = dict.fromkeys(("gender", "age", "occupation", "zip_code"), "category")


@dataclass(frozen=True)
class File:
    """A file without a header, or else a CSV file like any other, whose columns are known by name."""

    name: str
    delimiter: str = ","
    columns: tuple[str, ...] = ()
    encoding: str = "utf-8"

    @contextmanager
    def opened(self, session: Session, folder: Path) -> Iterator[Table]:
        columns = ", ".join(f"{literal(name)}: 'varchar'" for name in self.columns)
        scan = f"""read_csv(
            {file_literal(folder / self.name)}, columns = {{{columns}}}, delim = {literal(self.delimiter)},
            header = false, quote = '', escape = '', encoding = {literal(self.encoding)},
            auto_detect = false, hive_partitioning = false)"""
        with explained(str(folder / self.name)):
            yield show(session, self.name, scan)


@dataclass(frozen=True)
class Edition:
    ratings: File
    movies: File
    users: File | None
    lowest_rating: float

    @property
    def names(self) -> list[str]:
        return [file.name for file in (self.ratings, self.movies, self.users) if file]


EDITIONS = (
    Edition(
        File("ratings.dat", "::", RATINGS),
        File("movies.dat", "::", MOVIES, "latin-1"),
        File("users.dat", "::", ("user_id", "gender", "age", "occupation", "zip_code")),
        1,
    ),
    Edition(File("ratings.dat", "::", RATINGS), File("movies.dat", "::", MOVIES), None, 0.5),
    Edition(File("ratings.csv"), File("movies.csv"), None, 0.5),
    Edition(
        File("u.data", "\t", RATINGS),
        File("u.item", "|", ("item_id", "title", "released", "on_video", "url", *GENRES_100K), "latin-1"),
        File("u.user", "|", ("user_id", "age", "gender", "occupation", "zip_code")),
        1,
    ),
)


@dataclass(frozen=True)
class MovieLens:
    folder: Path
    edition: Edition

    def options(self, given: SourceOptions) -> SourceOptions:
        scale = self.edition.lowest_rating, 5
        return given.with_defaults(split="leave-last-out", rating_scale=scale, time_format="seconds")

    def read(
        self, session: Session, events: EventReader, entities: EntityReader, options: SourceOptions
    ) -> None:
        edition = self.edition
        if edition.ratings.columns:
            with edition.ratings.opened(session, self.folder) as ratings:
                events.add(ratings)
        else:
            events.read(self.folder / edition.ratings.name)
        with self._movies(session, options) as movies:
            if GENRES_100K[0] in edition.movies.columns:
                session.run("load.movielens_flags", genres=list(GENRES_100K))
            else:
                copy_as_text(session, movies, _movie_columns(movies))
            roles = {"genres": "multi", "year": "number", "decade": "number"}
            entities.add("item", show(session, movies.name, "incoming.movies"), roles)
        if edition.users:
            with edition.users.opened(session, self.folder) as users:
                entities.add("user", users, USER_ROLES)

    def _movies(self, session: Session, options: SourceOptions) -> AbstractContextManager[Table]:
        def score(row: Sequence[str]) -> int:
            return sum(bool(field.matches(row)) for field in (_MOVIE, TITLE, GENRE))

        file = self.edition.movies
        if file.columns:
            return file.opened(session, self.folder)
        return opened(session, self.folder / file.name, options.model_copy(update={"header": []}), score)


def _movie_columns(movies: Table) -> dict[str, str | None]:
    """The columns by their new names. Any beyond the usual three stay, as attributes."""
    usual = {
        "item_id": _MOVIE.require(movies.name, movies.columns),
        "title": replace(TITLE, flag=None).find(movies.name, movies.columns),
        "genres": replace(GENRE, flag=None).find(movies.name, movies.columns),
    }
    others = [column for column in movies.columns if column not in usual.values()]
    return usual | {f"source_{c}" if plain(c) in ("year", "decade") else c: c for c in others}


def find_movielens(session: Session, source: Source) -> MovieLens | None:
    """The edition in a folder or zip; None for any other kind of source."""
    if not isinstance(source, str | os.PathLike):
        return None
    folder = Path(source).expanduser()
    if folder.suffix.lower() == ".zip" and folder.is_file():
        try:
            with zipfile.ZipFile(folder) as archive:
                wanted = {name for edition in EDITIONS for name in edition.names}
                folder = session.scratch / "unzipped"
                archive.extractall(folder, [name for name in archive.namelist() if Path(name).name in wanted])
        except zipfile.BadZipFile as error:
            raise RecsysError(f"{source} is a damaged zip file ({error}). Fetch it again.") from error
    elif not folder.is_dir():
        return None
    for places in ([folder], sorted(folder.glob("*/"))):
        found = [
            MovieLens(place, editions[0])
            for place in places
            if (editions := [e for e in EDITIONS if all((place / name).is_file() for name in e.names)])
        ]
        if len(found) > 1:
            raise RecsysError(f"{source} holds several MovieLens folders. Name one of them.")
        if found:
            return found[0]
    if Path(source).suffix.lower() != ".zip" and not any(
        (folder / name).exists() for name in ("ratings.dat", "u.data")
    ):
        return None
    raise RecsysError(
        f"{source} is not a MovieLens folder or zip: it has no ratings.dat and movies.dat, ratings.csv and "
        "movies.csv, or u.data, u.item and u.user. For any other log, name its file or a quoted glob."
    )
