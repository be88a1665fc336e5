"""A seeded, synthetic log of a shop, with structure for a recommender to learn.

Users come for a few minutes, days apart, and look mostly at two categories. Some of what they view goes into
the cart, often in a later visit, and most of that is bought. Items come in pairs that sell together. The
durable is bought once, and now and then returned. Its consumable is reordered at the user's own pace.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from recsys.warehouse.datasets.generating import START, Ints, activity, check_arguments, chunks, publish

# For each category, pairs of a durable and the consumable that goes with it.
_GOODS = {
    "Coffee": (("Espresso Machine", "Espresso Beans"), ("Drip Brewer", "Paper Filters")),
    "Garden": (("Planter", "Potting Soil"), ("Bird Feeder", "Bird Seed")),
    "Office": (("Printer", "Ink Cartridges"), ("Fountain Pen", "Notebooks")),
    "Pets": (("Dog Bowl", "Dog Biscuits"), ("Litter Tray", "Cat Litter")),
    "Cleaning": (("Vacuum Cleaner", "Dust Bags"), ("Spray Mop", "Floor Soap")),
    "Bathroom": (("Razor", "Razor Blades"), ("Electric Toothbrush", "Brush Heads")),
    "Camping": (("Camp Stove", "Gas Canisters"), ("Lantern", "Batteries")),
    "Crafts": (("Sewing Machine", "Cotton Thread"), ("Easel", "Acrylic Paints")),
}
_BRAND_STARTS = ("Quill", "Brindle", "Marrow", "Tussock", "Gorse", "Plover")
_BRAND_ENDS = ("wick", "fen", "holt", "mere")
_RANGES = ("Classic", "Everyday", "Compact", "Premium", "Essential", "Deluxe", "Eco", "Select")
# The event types, in the order in which they come to one item in one visit.
_STEPS = pl.Enum(["return", "impression", "view", "wishlist", "cart", "purchase"])
_SPAN_SECONDS = 360 * 86_400
_MOST_EVENTS = 2000  # Of one user. With more, the visits would not be days apart.
_FEWEST_VISIT_EVENTS = 3  # Two impressions and a view.
_STAPLES = 3  # A user reorders the first so many consumables that they buy.


def generate(
    folder: Path,
    *,
    users: int = 600,
    items: int = 400,
    events: int = 30_000,
    seed: int = 0,
    layout: str = "csv",
) -> None:
    """Write exactly `events` events and their items into `folder`, as `csv` or `parquet`.

    As with `synthetic.generate`, a later call replaces only files that were generated.
    """
    check_arguments(users, items, events, seed, layout, ("csv", "parquet"), _MOST_EVENTS)
    rng = np.random.default_rng(seed)
    catalogue = _catalogue(rng, items)
    log = _log(rng, catalogue, activity(rng, users, events, _MOST_EVENTS))
    publish(folder, {f"events.{layout}": log, f"items.{layout}": [catalogue.drop("item").sort("item_id")]})


def _catalogue(rng: np.random.Generator, items: int) -> pl.DataFrame:
    """An even `item` is a durable, and the next is its consumable. The pairs take turns at the categories."""
    pair, is_consumable = np.divmod(np.arange(items), 2)
    category, goods = pair % len(_GOODS), np.array(list(_GOODS.values()))
    brands = rng.choice([start + end for start in _BRAND_STARTS for end in _BRAND_ENDS], size=items)
    return pl.DataFrame(
        {
            "item": np.arange(items),
            "item_id": rng.permutation(items) + 1,
            "range": rng.choice(_RANGES, size=items)[pair],
            "kind": goods[category, rng.integers(goods.shape[1], size=items)[pair], is_consumable],
            "category": np.array(list(_GOODS))[category],
            "brand": brands[pair],
            "price": (np.ceil(rng.lognormal(np.where(is_consumable, 2, 3.8), 0.5)) - 0.01).round(2),
        }
    ).select(
        "item",
        "item_id",
        pl.format("{} {} {}", "brand", "range", "kind").alias("title"),
        "category",
        "brand",
        "price",
    )


def _log(rng: np.random.Generator, catalogue: pl.DataFrame, counts: Ints) -> Iterator[pl.DataFrame]:
    """Yield the events of whole users, in order of user and time."""
    for users in chunks(counts):
        # More visits are made than the user needs, and the log ends where their events are used up.
        visits = pl.DataFrame({"user": users, "count": counts[users]}).with_columns(
            visits=pl.col("count") // _FEWEST_VISIT_EVENTS + 1
        )
        looks = _looks(rng, visits, catalogue.height)
        events = (
            _events(rng, looks, _carts(rng, looks, catalogue.height))
            .join(visits, on="user", maintain_order="left")
            .filter(pl.int_range(pl.len()).over("user") < pl.col("count"))
            .join(catalogue.select("item", "item_id", "price"), on="item", maintain_order="left")
        )
        yield _as_logged(rng, events)


def _looks(rng: np.random.Generator, visits: pl.DataFrame, items: int) -> pl.DataFrame:
    """One row per item that a user comes across in a visit, with one `beside` it that is passed over."""
    looks = visits.select("user", "visits", visit=pl.int_ranges("visits")).explode("visit")
    looks = looks[np.repeat(np.arange(looks.height), 1 + rng.poisson(0.8, size=looks.height))]
    size, categories = looks.height, len(_GOODS)
    favourites = rng.integers(categories, size=(visits.height, 2))
    user = (looks["user"] - looks["user"][0]).to_numpy()
    favourite = favourites[user, (rng.random(size) < 0.3).astype(int)]
    category = np.where(rng.random(size) < 0.85, favourite, rng.integers(categories, size=size))
    # Squaring makes the first pairs of a category its best sellers.
    place = (rng.random(size) ** 2 * np.ceil(items / 2 / categories)).astype(int)
    item = (2 * (place * categories + category) + rng.integers(2, size=size)) % items
    return looks.with_columns(item=item, beside=rng.integers(items, size=size))


def _carts(rng: np.random.Generator, looks: pl.DataFrame, items: int) -> pl.DataFrame:
    """One row per item that a user puts into the cart in a visit, and whether it `is_bought`."""
    item, visit, is_bought = pl.col("item"), pl.col("visit"), pl.col("is_bought")
    wanted = _some(rng, looks, 0.3).drop("beside")
    wanted = wanted.with_columns(
        visit + pl.Series(rng.choice([0, 0, 1, 1, 2], size=wanted.height)),
        is_bought=rng.random(wanted.height) < 0.75,
    )
    complements = _some(rng, wanted, 0.4).with_columns(item.xor(1)).filter(item < items)
    chosen = (
        pl.concat([wanted, complements])
        .sort("user", "visit", maintain_order=True)
        .filter(visit <= visit.filter(is_bought).min().over("user", "item").fill_null(visit))
    )
    staples = chosen.filter(is_bought, item % 2 == 1).filter(pl.int_range(pl.len()).over("user") < _STAPLES)
    pace = pl.lit(pl.Series(rng.integers(2, 7, size=staples.height)))
    reorders = staples.with_columns(visit=pl.int_ranges(visit + pace, "visits", pace)).explode("visit")
    carts = pl.concat([chosen, reorders.drop_nulls()]).sort("is_bought", descending=True, maintain_order=True)
    return carts.unique(["user", "visit", "item"], keep="first", maintain_order=True)


def _events(rng: np.random.Generator, looks: pl.DataFrame, carts: pl.DataFrame) -> pl.DataFrame:
    """One row per event, in order. A visit goes from item to item, and ends with its order."""
    item, visit, step = pl.col("item"), pl.col("visit"), pl.col("event_type")
    purchases = carts.filter("is_bought")
    returns = _some(rng, purchases.filter(item % 2 == 0), 0.1).with_columns(visit + 1)
    steps = {
        "return": returns,
        "impression": pl.concat([looks, looks.with_columns(item="beside")]),
        "view": pl.concat([looks, carts], how="diagonal"),
        "wishlist": _some(
            rng, looks.join(carts, on=["user", "item"], how="semi", maintain_order="left"), 0.15
        ),
        "cart": carts,
        "purchase": purchases,
    }
    events = pl.concat(
        rows.select("user", "visit", "item", event_type=pl.lit(name, _STEPS)) for name, rows in steps.items()
    )
    turn = _chance(rng, events, "user", "visit", "item")
    return events.sort("user", visit, step != "return", step == "purchase", turn, step, maintain_order=True)


def _as_logged(rng: np.random.Generator, events: pl.DataFrame) -> pl.DataFrame:
    """Give the events their times, ids and amounts. A user's visits are spread evenly over the year."""
    visit, step, session = pl.col("visit"), pl.col("event_type"), ("user", "visit")
    chance = partial(_chance, rng, events)
    is_sale = step.is_in(["purchase", "return"])
    place = visit + 0.7 * chance("user") + 0.3 * chance(*session)
    opens_at = (place * _SPAN_SECONDS / (visit.max().over("user") + 1)).cast(pl.Int64)
    wait = rng.integers(2, 40, size=events.height)
    # A user who is not signed in does so to use the cart or the wishlist, or to return something.
    has_signed_in = (~step.is_in(["impression", "view"])).cum_max().over(session)
    is_known = (visit == 0) | (chance(*session) > 0.15) | has_signed_in
    packs = 1 + pl.col("item") % 2 * (3 * chance("user", "item") ** 2).cast(pl.Int64)
    ordered_in = visit + (step != "return").cast(pl.Int64)
    return events.with_columns(wait=wait, quantity=pl.when(is_sale).then(packs)).select(
        user_id=pl.when(is_known).then(pl.col("user") + 1),
        session_id=pl.format("s{}-{}", pl.col("user") + 1, visit + 1),
        item_id="item_id",
        timestamp=START + opens_at + pl.col("wait").cum_sum().over(session),
        event_type=step.cast(pl.String),
        order_id=pl.when(is_sale).then(pl.format("o{}-{}", pl.col("user") + 1, ordered_in)),
        quantity="quantity",
        value=(pl.col("quantity") * pl.col("price")).round(2),
    )


def _chance(rng: np.random.Generator, rows: pl.DataFrame, *alike: str) -> pl.Expr:
    """A number from 0 to 1 for each row, which is the same for rows that are alike in these columns."""
    drawn = rows.with_columns(draw=rng.random(rows.height))
    return pl.lit(drawn.select(pl.col("draw").first().over(alike)).to_series())


def _some(rng: np.random.Generator, rows: pl.DataFrame, share: float) -> pl.DataFrame:
    return rows.filter(rng.random(rows.height) < share)
