"""Splits a scenario's users between its variants, the same way in every process and after every restart."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256

from recsys.requests.ids import as_text
from recsys.requests.request import Request
from recsys.warehouse import RecsysError


@dataclass(frozen=True)
class Variant:
    name: str
    share: float
    model: str | None
    request: Request
    """The scenario, with this variant's changes."""
    has_own_kind: bool


@dataclass(frozen=True)
class Experiment:
    salt: str
    variants: Sequence[Variant]
    """The first is the control."""

    @property
    def name(self) -> str:
        """It changes with the split, since users then move between variants and a comparison starts anew."""
        split = [(variant.name, round(variant.share, 9), variant.model) for variant in self.variants]
        return sha256(repr((self.salt, split)).encode()).hexdigest()[:12]

    def variant_of(self, visitor: str) -> Variant:
        digest = sha256(f"{self.name}\0{visitor}".encode(errors="replace")).digest()
        point = int.from_bytes(digest[:8]) / 2**64
        for variant in self.variants:
            if (point := point - variant.share) < 0:
                return variant
        return self.variants[-1]


def visitor_of(request: Request) -> str | None:
    """The user or, if there is none, the user that stands for the session."""
    if request.user_id is not None:
        return as_text(request.user_id)
    return None if request.session_id is None else f"session:{as_text(request.session_id)}"


def shares_of(given: Sequence[float | None]) -> list[float]:
    """Variants without a share divide what the others leave."""
    left, without = 1 - sum(share or 0 for share in given), given.count(None)
    if len(given) < 2:
        raise RecsysError(
            "An experiment needs two variants or more. The first is the control, and may be empty."
        )
    if (left < 1e-9) if without else (abs(left) > 1e-9):
        raise RecsysError("The variants' shares must add up to 1. Leave one out to give it the rest.")
    return [share or left / without for share in given]
