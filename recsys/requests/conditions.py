"""Conditions on items: SQL from those who may write it, and data from anyone."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from recsys.warehouse import RecsysError

Where = str | Mapping[str, Any]
_CHANGING = re.compile(r"now|current_|today|localtime|random|transaction_time|\b(age|from)\b", re.IGNORECASE)


class Condition(NamedTuple):
    text: str
    """A SQL predicate, or the JSON of a structured condition."""
    is_sql: bool

    @property
    def may_change(self) -> bool:
        """Whether it may read the clock or another table, and so change while the items do not."""
        return self.is_sql and bool(_CHANGING.search(self.text))

    @property
    def names_seeds(self) -> bool:
        return not self.is_sql and '"same_as": true' in self.text

    def as_given(self) -> Where:
        return self.text if self.is_sql else dict(json.loads(self.text))


def conditions(where: Where | Condition | Sequence[Where | Condition] | None) -> tuple[Condition, ...]:
    """What an item must all meet."""
    if where is None:
        return ()
    if isinstance(where, Condition):
        return (where,)
    if isinstance(where, str):
        # No SQL predicate is a JSON object, so the command line can take both.
        try:
            return (
                conditions(dict(json.loads(where)))
                if where.lstrip().startswith('{"')
                else (Condition(where, True),)
            )
        except ValueError as error:
            raise RecsysError(f"The condition {where[:100]!r} is no valid JSON: {error}.") from error
    if not isinstance(where, Mapping):
        return tuple(dict.fromkeys(own for part in where for own in conditions(part)))
    try:
        text = json.dumps(dict(where), sort_keys=True, default=str, allow_nan=False, ensure_ascii=False)
        text.encode()
    except (ValueError, TypeError, RecursionError) as error:
        raise RecsysError("A condition must be plain data, with valid text and finite numbers.") from error
    return (Condition(text, False),) if where else ()
