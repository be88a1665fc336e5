"""A filter loses an erased id, and no other value that happens to equal it."""

import pytest

from recsys.warehouse.ingest.filters import without_users


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("user_id not in (7, -7) and qty = 7", "user_id not in ((-2147483647), -7) and qty = 7"),
        ("\"Kunde Nr\" != '7' or shop = '7'", "\"Kunde Nr\" != '-2147483647' or shop = '7'"),
        ("user_id > 7 and user_id != 77", "user_id > 7 and user_id != 77"),
    ],
)
def test_only_a_comparison_with_the_user_changes(condition, expected):
    assert without_users(condition, ["Kunde Nr"], ["7"]) == expected
