"""Takes erased users' ids out of a stored --filter, and leaves what it says of other rows as it is."""

import re
from collections.abc import Sequence

from recsys.warehouse.ingest.readers.columns import USER, plain

# Nobody has these ids. The first fits a column of numbers, and the second one of text or of UUIDs.
_NO_NUMBER, _NO_TEXT = "-2147483647", "ffffffff-ffff-ffff-ffff-ffffffffffff"
_TOKEN = re.compile(r"""'(?:[^']|'')*'|"(?:[^"]|"")*"|-?\d+\.\d+|-?\w+|<>|.""", re.DOTALL)
# Beside one of these, a value is a bound or an operand, and names nobody.
_ARITHMETIC = {"<", ">", "%", "/", "*", "+", "between"}


def without_users(condition: str | None, columns: Sequence[str], user_ids: Sequence[str]) -> str | None:
    """The condition with nobody's id in place of these. The log's users were read from `columns`."""
    if not condition:
        return condition
    stand_ins = {user: _NO_NUMBER if re.fullmatch(r"-?\d+", user) else _NO_TEXT for user in user_ids}
    literals = {"'" + user.replace("'", "''") + "'": f"'{other}'" for user, other in stand_ins.items()}
    literals |= {user: f"({_NO_NUMBER})" for user, other in stand_ins.items() if other == _NO_NUMBER}
    clauses: list[list[str]] = [[]]
    for token in _TOKEN.findall(condition):
        if token.lower() in ("and", "or"):
            clauses.append([])
        clauses[-1].append(token)
    # A short id such as 7 may also be a price, so it is replaced only where it is compared with the user.
    for clause in clauses:
        names = [token for token in clause if not token.startswith("'")]
        is_of_users = USER.matches(names) or set(map(plain, columns)) & set(map(plain, names)) - {""}
        if is_of_users and not _ARITHMETIC & set(map(str.lower, names)):
            clause[:] = [literals.get(token, token) for token in clause]
    condition = "".join(token for clause in clauses for token in clause)
    # An id that is neither a word nor a number means the user wherever it stands, as in a pattern.
    for user in user_ids:
        if len(user) >= 8 and not re.fullmatch(r"[^\W\d]+|[\d.:-]+", user):
            condition = re.sub(rf"(?<![\w.@-]){re.escape(user)}(?![\w.@-])", _NO_TEXT, condition)
    return condition
