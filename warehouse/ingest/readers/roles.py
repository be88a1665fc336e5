"""Infers what kind of attribute a column is, from its name and a profile of its values."""

import re
from dataclasses import dataclass
from typing import Any

from recsys.warehouse.ingest.readers.columns import plain

MAX_CATEGORY_LENGTH = 40
# Fewer values than this can all differ by chance, so that does not make them ids.
ENOUGH_VALUES = 10
FEWEST_NUMBERS = 3
_TEXT_NAMES = r".*(description|text|plot|summary|overview|abstract|synopsis|body|bio|title)"
_LIST_NAMES = r"genres|tags|categories|keywords|topics|labels|interests"
_PLACE_NAMES = r"country|nation|region|continent|market|territory|area|zone|geo|location|iso"
_ID_WORDS = r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:id|code|sku|url|uri|uuid|isbn|ean|zip|zipcode|email|phone)$"


@dataclass(frozen=True)
class Attribute:
    entity: str
    attribute: str
    role: str
    separator: str = "|"


def infer_role(name: str, profile: dict[str, Any]) -> str:
    values = profile["filled"]
    distinct_share = profile["distinct_values"] / values
    if profile["arrays"] == values:
        return "vector" if profile["vectors"] == values and profile["has_fractions"] else "multi"
    if re.search(_ID_WORDS, name) or re.fullmatch(r"column\d+|unnamed\d+|index", plain(name)):
        return "category" if distinct_share <= 0.5 else "id"
    if is_text_name(name):
        return "text"
    if re.fullmatch(_LIST_NAMES, plain(name)):
        return "multi"
    odd_cells = values - profile["placeholders"] - profile["numbers"]
    if (
        profile["numbers"]
        and odd_cells <= most_odd_cells(profile["numbers"])
        and not profile["has_leading_zeros"]
    ):
        return "number"
    if profile["piped"] >= 0.05 * values and profile["part_length"] <= MAX_CATEGORY_LENGTH:
        return "multi"
    if profile["part_length"] > MAX_CATEGORY_LENGTH or (values >= ENOUGH_VALUES and distinct_share > 0.8):
        return "text" if profile["spaced"] > values / 2 or not profile["is_ascii"] else "id"
    return "category"


def is_text_name(name: str) -> bool:
    return bool(re.fullmatch(_TEXT_NAMES, plain(name)))


def most_odd_cells(numbers: int) -> int:
    """How many other cells may stand among so many numbers, and count as missing."""
    return max(numbers // 4, numbers >= FEWEST_NUMBERS)


def na_is_missing(name: str, profile: dict[str, Any]) -> bool:
    """Whether `NA` is how R writes a missing value. Among codes or places it is Namibia or North America."""
    has_other_values = profile["filled"] > profile["placeholders"]
    return has_other_values and not profile["has_codes"] and not re.search(_PLACE_NAMES, plain(name))


def infer_separator(profile: dict[str, Any]) -> str:
    counts = {"|": profile["piped"], ";": profile["with_semicolons"], ",": profile["with_commas"]}
    return next((separator for separator, count in counts.items() if count), "|")
