"""A seeded, synthetic event log with structure for a recommender to learn.

Each user belongs to a taste cluster that favours a few genres, and acts in sessions. The next item is
either the sequel of the last one, or a draw weighted by taste and by the item's popularity at that time.
Ratings follow taste and the item's quality. Users are generated a chunk at a time, to bound memory.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recsys.warehouse.datasets.generating import START, Ints, activity, check_arguments, chunks, publish

Layout = Literal["csv", "parquet", "movielens"]
_Floats = NDArray[np.float64]

_WORDS = {
    "Action": ("Chase", "Strike", "Fury", "Mission"),
    "Adventure": ("Voyage", "Island", "Treasure", "Jungle"),
    "Comedy": ("Prank", "Mixup", "Party", "Fools"),
    "Crime": ("Heist", "Mob", "Alibi", "Detective"),
    "Drama": ("Promise", "Family", "Regret", "Letters"),
    "Fantasy": ("Dragon", "Wizard", "Spell", "Kingdom"),
    "Horror": ("Crypt", "Scream", "Ghost", "Curse"),
    "Musical": ("Song", "Dance", "Encore", "Chorus"),
    "Romance": ("Kiss", "Heart", "Wedding", "Darling"),
    "Sci-Fi": ("Robot", "Galaxy", "Orbit", "Clone"),
    "War": ("Trench", "Siege", "Platoon", "Armistice"),
    "Western": ("Saloon", "Sheriff", "Canyon", "Outlaw"),
}
_GENRES = len(_WORDS)  # Also the number of taste clusters: each has one favourite genre.
_AGES = np.array([1, 18, 25, 35, 45, 50, 56])  # MovieLens's age bands.
_ERAS = 12  # Popularity is constant within an era, and items debut between eras.
_ERA_SECONDS = 60 * 86_400
_SEQUEL_SHARE = 0.35
_REDRAWS = 12


@dataclass(frozen=True)
class _Catalogue:
    table: pl.DataFrame
    sequel: Ints  # (items,)
    debut: Ints  # (items,) the first era in which the item exists
    quality: _Floats  # (items,)
    affinity: _Floats  # (clusters, items), from 0 to 1
    popularity: _Floats  # (eras, items), 0 before the debut
    _cumulative: dict[int, _Floats] = field(default_factory=dict)

    def cumulative_chances(self, group: int) -> _Floats:
        """Of the items, for the cluster and era that `group` numbers."""
        if group not in self._cumulative:
            weights = np.exp(3 * self.affinity[group // _ERAS]) * self.popularity[group % _ERAS]
            sums = (weights / weights.sum()).cumsum()
            self._cumulative[group] = sums / sums[-1]
        return self._cumulative[group]


def generate(
    folder: Path,
    *,
    users: int = 600,
    items: int = 400,
    events: int = 30_000,
    seed: int = 0,
    layout: Layout = "csv",
) -> None:
    """Write exactly `events` ratings, with their items and users, into `folder`.

    `csv` and `parquet` write `events`, `items` and `users`; `movielens` writes `ratings.dat`, `movies.dat`
    and `users.dat`. `synthetic.json` labels the data and records digests, so that a later call replaces
    only files that this function wrote.
    """
    most = items // 2  # So that everyone has items left to be recommended.
    check_arguments(users, items, events, seed, layout, get_args(Layout), most)
    rng = np.random.default_rng(seed)
    catalogue = _catalogue(rng, items)
    clusters = rng.integers(_GENRES, size=users)
    people = _people(rng, clusters)
    log = _log(rng, catalogue, clusters, activity(rng, users, events, most))

    tables: dict[str, Iterable[pl.DataFrame]]
    if layout == "movielens":
        movies = catalogue.table.select("item_id", pl.format("{} ({})", "title", "year"), "genres")
        tables = {"ratings.dat": log, "movies.dat": [movies], "users.dat": [people]}
    else:
        tables = {
            f"events.{layout}": log,
            f"items.{layout}": [catalogue.table],
            f"users.{layout}": [people.select("user_id", "gender", "age")],
        }
    publish(folder, tables)


def _catalogue(rng: np.random.Generator, items: int) -> _Catalogue:
    first = rng.integers(_GENRES, size=items)
    second = np.where(rng.random(items) < 0.5, rng.integers(_GENRES, size=items), first)
    names, words = np.array(list(_WORDS)), np.array(list(_WORDS.values()))
    table = pl.DataFrame(
        {
            "item_id": np.arange(1, items + 1),
            "first": names[first],
            "second": names[second],
            "opening": words[first, rng.integers(words.shape[1], size=items)],
            "closing": words[second, rng.integers(words.shape[1], size=items)],
            "year": rng.integers(1950, 2020, size=items),
        }
    ).select(
        "item_id",
        title=pl.format("Synthetic {} {} {}", "opening", "closing", "item_id"),
        genres=pl.concat_list("first", "second").list.unique(maintain_order=True).list.join("|"),
        year="year",
    )

    # One cycle through the catalogue, genre by genre, so that a sequel nearly always shares its genre.
    cycle = np.lexsort((rng.random(items), first))
    sequel = np.empty(items, dtype=np.int64)
    sequel[cycle] = np.roll(cycle, -1)

    same = np.eye(_GENRES)
    taste = same + 0.6 * np.roll(same, 1, axis=1) + 0.3 * np.roll(same, 5, axis=1)

    debut = np.where(rng.permutation(items) < items // 4, rng.integers(1, _ERAS, size=items), 0)
    drift = np.exp(rng.normal(0, 0.25, size=(_ERAS, items)).cumsum(axis=0))
    power_law = (rng.permutation(items) + 3.0) ** -0.9
    return _Catalogue(
        table=table,
        sequel=sequel,
        debut=debut,
        quality=rng.normal(0, 0.4, size=items),
        affinity=0.7 * taste[:, first] + 0.3 * taste[:, second],
        popularity=power_law * drift * (np.arange(_ERAS)[:, None] >= debut),
    )


def _people(rng: np.random.Generator, clusters: Ints) -> pl.DataFrame:
    """Gender and age hint at the taste cluster; occupation and zip code are noise."""
    users = len(clusters)
    hint = np.where(rng.random(users) < 0.7, clusters, rng.integers(_GENRES, size=users))
    return pl.DataFrame(
        {
            "user_id": np.arange(1, users + 1),
            "gender": np.where(hint % 2, "F", "M"),
            "age": _AGES[hint % len(_AGES)],
            "occupation": rng.integers(21, size=users),
            "zip_code": rng.integers(10_000, 10_100, size=users),
        }
    )


def _log(
    rng: np.random.Generator, catalogue: _Catalogue, clusters: Ints, counts: Ints
) -> Iterator[pl.DataFrame]:
    """Yield the events of whole users, in order of user and time."""
    for chunk in chunks(counts):
        user = np.repeat(chunk, counts[chunk])
        seconds = _times(rng, user)
        item = _choices(rng, catalogue, user, clusters[user], seconds // _ERA_SECONDS)
        stars = 2.9 + 1.8 * catalogue.affinity[clusters[user], item] + catalogue.quality[item]
        rating = np.rint(rng.normal(stars, 0.8)).clip(1, 5).astype(np.int64)
        yield pl.DataFrame(
            {"user_id": user + 1, "item_id": item + 1, "rating": rating, "timestamp": START + seconds}
        )


def _times(rng: np.random.Generator, user: Ints) -> Ints:
    """Seconds since the start: sessions of about six events, in which three gaps in ten are zero."""
    size, span = len(user), _ERAS * _ERA_SECONDS
    opens = (np.diff(user, prepend=-1) != 0) | (rng.random(size) < 1 / 6)
    session = opens.cumsum() - 1
    elapsed = (rng.integers(1, 300, size=size) * (rng.random(size) > 0.3)).cumsum()
    starts = rng.integers(span, size=opens.sum())
    seconds: Ints = np.minimum((starts - elapsed[opens])[session] + elapsed, span - 1)
    return seconds[np.lexsort((seconds, user))]


def _choices(rng: np.random.Generator, catalogue: _Catalogue, user: Ints, cluster: Ints, era: Ints) -> Ints:
    """Choose each event's item: one that exists by then, and that the user rates only once."""
    size, items = len(user), len(catalogue.sequel)
    item = _draw(rng, catalogue, cluster, era)

    follows = (np.diff(user, prepend=-1) == 0) & (rng.random(size) < _SEQUEL_SHARE)
    depth = np.arange(size) - np.maximum.accumulate(np.where(follows, 0, np.arange(size)))
    for step in range(1, depth.max() + 1):
        rows = np.flatnonzero(depth == step)
        sequel = catalogue.sequel[item[rows - 1]]
        item[rows] = np.where(catalogue.debut[sequel] <= era[rows], sequel, item[rows])

    rows = _repeats(user * items + item)
    for _ in range(_REDRAWS):
        item[rows] = _draw(rng, catalogue, cluster[rows], era[rows])
        rows = _repeats(user * items + item)

    # The heaviest users exhaust their favourites. Three quarters of the items exist from the start and
    # nobody rates more than half, so uniform draws among those soon find free ones.
    originals = np.flatnonzero(catalogue.debut == 0)
    while rows.size:
        item[rows] = rng.choice(originals, size=rows.size)
        rows = _repeats(user * items + item)
    return item


def _draw(rng: np.random.Generator, catalogue: _Catalogue, cluster: Ints, era: Ints) -> Ints:
    """Draw an item for each row, by taste and by popularity in its era."""
    item = np.empty(len(era), dtype=np.int64)
    group = cluster * _ERAS + era
    for key in np.unique(group):
        rows = np.flatnonzero(group == key)
        item[rows] = catalogue.cumulative_chances(int(key)).searchsorted(rng.random(rows.size), "right")
    return item


def _repeats(keys: Ints) -> Ints:
    """The positions of keys that have occurred before."""
    return np.flatnonzero(~pl.Series(keys).is_first_distinct().to_numpy())
