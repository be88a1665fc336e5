"""Notices feedback in a column that no field reads, so that a dislike or a refund never passes for a like."""

import re
from collections.abc import Collection

from recsys.warehouse import OptionError, Session
from recsys.warehouse.ingest.readers.columns import listed, plain

# A column with more values than this holds names or free text.
MOST_KINDS = 50
MOST_WORDS = 4
_NO = {"0", "-1", "false", "f", "no", "n"}
_YES = {"1", "true", "t", "yes", "y"}
_NUMBERS = {"-2", "-1", "0", "1", "2"}

_UNDONE = r"refund(ed)?|returned|cancell?ed|cancell?ation|chargeback|disliked?"
_UNDONE_VALUES = (
    r"(order|item|product|purchase|sales?|customer)?(returns?|refunds|cancel)(order|item|request(ed)?)?"
    r"|thumbs?down|downvoted?|unliked?|notliked?|notinterested|hated?|hide|skip(ped)?|dismiss(ed)?|impression"
    r"|remove(d)?fromcart|void(ed)?|creditnote|retoure?|storn(o|iert)|rembours(é|ement)|annulée?|devolución"
    r"|reembolso|cancelado|退款|退货|返品|👎"
)
# In a column that also has one of these values, "return" is a kind of visitor or ticket, and no refund.
_NOT_ORDERS = {"new", "first", "firsttime", "single", "oneway"}
_ACTIONS = (
    r"(page|product|item|detail)?view(ed|item)?|pv|click(ed)?|(add(ed)?(to)?)?(cart|basket|wishlist)|buy|bought"
    r"|purchased?|order(ed)?|transaction|fav(ou?rite)?|liked?|loved?|shared?|play(ed)?|watch(ed)?"
    r"|positive|negative|neutral|pos|neg|up|down|good|bad"
)
_UNDONE_NAMES = (
    rf"(is|was|has)?(order|item)?({_UNDONE}|return|cancel|skip(ped)?|hate|thumbs?down|downvoted?)"
    r"(flag|at|on|date|time|amount|qty|quantity|reason|id)?"
)
_VERDICT_NAMES = (
    r"(is|has|was|did|user)?(label|target|y|class|outcome|response|reward|feedback|reaction|thumbs?(up)?|(up)?vote"
    r"|votedup|liked?|click(ed)?|positive|relevant|relevance|interested|recommend(ed)?|purchased?|bought"
    r"|converted|conversion|sentiment|preference|interaction)(flag|label|value|score|float)?"
    r"|eventvalue|(my|user|review|item|product)?(rating|stars?)(value|float)?|reviewscore"
)
_AMOUNT_NAMES = (
    r"(unit|line|net|gross|order|item|sales?|total)*(amount|total|price|revenue|sales|units|quantity|qty)"
)


def refuse_unread_feedback(
    session: Session, source: str, columns: list[str], fields: Collection[str], not_liked: list[str]
) -> None:
    """`columns` are the `other_cells` of `incoming.fields`, and `fields` are those that the source has."""
    profiles = session.query(
        "load.other_values",
        other_columns=columns,
        not_liked_events=not_liked,
        most_values=MOST_KINDS + 1,
    )
    for column, found in profiles.iter_rows():
        kinds = {value["kind"]: value["example"] for value in found}
        name, as_events = plain(column), f"--event-column {column!r} and list its values in --liked-events"
        option = {"event_column": column}
        if telling := _undoings(name, kinds):
            fix, option = "Leave those rows out with --filter", {}
            if "(" in kinds.get("-2", ""):
                fix += f""", as in "{column} not like '%(%'\""""
            # Dates and amounts are no event types.
            if "event" not in fields and not re.fullmatch(f"{_UNDONE_NAMES}|{_AMOUNT_NAMES}", name):
                fix = f"Pass {as_events} and --unliked-events, or leave those rows out with --filter"
                option = {"event_column": column}
        elif "rating" in fields:
            continue
        elif telling := _verdicts(name, kinds):
            are_numbers = set(kinds) <= _NUMBERS
            option = {"rating_column": column} if are_numbers else option
            fix = (
                f"Pass --rating-column {column!r}"
                if are_numbers
                else f"Pass {as_events} and --unliked-events"
            )
        elif "event" not in fields and (telling := _actions(kinds)):
            fix = f"Pass {as_events}, --unliked-events or --ignored-events"
        else:
            continue
        raise OptionError(
            f"The column {column!r} of {source} looks like feedback, with values such as "
            f"{listed([kinds[kind] for kind in telling], 5)}, yet these rows would count as likes. {fix}. "
            f"If it says nothing about liking, pass --ignored-columns {column!r}.",
            **option,
        )


def _undoings(name: str, kinds: Collection[str]) -> list[str]:
    """The values that mark a refund or a dislike."""
    if re.fullmatch(_UNDONE_NAMES, name):
        return [kind for kind in kinds if kind.lower() not in _NO]
    if re.fullmatch(_AMOUNT_NAMES, name):
        return [kind for kind in kinds if kind in ("-1", "-2")]
    if len(kinds) > MOST_KINDS:
        return []
    harmless = {"return"} if _NOT_ORDERS & set(map(plain, kinds)) and "status" not in name else set()
    return [kind for kind in kinds if plain(kind) not in harmless and _is_undoing(kind)]


def _is_undoing(value: str) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", value).lower())
    has_word = len(words) <= MOST_WORDS and any(re.fullmatch(_UNDONE, word) for word in words)
    return has_word or bool(re.fullmatch(_UNDONE_VALUES, plain(value) or value))


def _verdicts(name: str, kinds: Collection[str]) -> list[str]:
    """The values of a label or a score, unless all of them say yes."""
    values = {kind.lower() for kind in kinds}
    is_named = re.fullmatch(_VERDICT_NAMES, name) and values <= _NUMBERS | _YES | _NO and not values <= _YES
    return list(kinds) if is_named or values == {"-1", "1"} else []


def _actions(kinds: Collection[str]) -> list[str]:
    """The values that name kinds of event, if most do."""
    actions = [kind for kind in kinds if re.fullmatch(_ACTIONS, plain(kind))]
    return actions if len(actions) > max(1, len(kinds) / 2) else []
