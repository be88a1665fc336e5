"""Named, interchangeable parts: channels, signals, retrievers and rankers."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from recsys.warehouse import RecsysError


class Registry[T](dict[str, T]):
    """A dict that answers an unknown name with an error for the user, which lists the known ones."""

    def __init__(self, noun: str, parts: dict[str, T]) -> None:
        super().__init__(parts)
        self._noun = noun

    def __missing__(self, name: str) -> T:
        raise RecsysError(f"There is no {self._noun} {name!r}. Choose from: {', '.join(self)}.")


def deferred(target: str) -> Callable[..., Any]:
    """The function `module:name`, imported when it is first called: training libraries are slow to load."""
    return lambda *arguments, **keywords: resolve_name(target)(*arguments, **keywords)
