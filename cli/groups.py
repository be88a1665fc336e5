"""Lets commands share whole groups of options, which Typer cannot do by itself.

A group is a function whose parameters are options. A parameter of the type `Annotated[T, Group(function)]`
stands for those options on the command line, and receives what the function returns. Groups can be nested.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import update_wrapper
from inspect import Parameter, Signature, signature
from typing import Any


@dataclass(frozen=True)
class Group:
    function: Callable[..., object]


def as_command(function: Callable[..., None], setup: Callable[..., None]) -> Callable[..., None]:
    """The function as Typer needs it, with a parameter for each option. `setup` runs before all else."""

    def command(**given: object) -> None:
        _call(setup, given)
        _call(function, given)

    options = _options(function) | _options(setup)
    vars(command)["__signature__"] = Signature(list(options.values()))
    command.__annotations__ = {name: option.annotation for name, option in options.items()}
    return update_wrapper(command, function, ("__name__", "__doc__"))


def _options(function: Callable[..., object]) -> dict[str, Parameter]:
    """An option that several groups name appears once, and they all get its value."""
    options: dict[str, Parameter] = {}
    for name, parameter in signature(function).parameters.items():
        group = _group(parameter)
        options |= _options(group) if group else {name: parameter.replace(kind=Parameter.KEYWORD_ONLY)}
    return options


def _call(function: Callable[..., object], given: dict[str, Any]) -> object:
    groups = {name: _group(parameter) for name, parameter in signature(function).parameters.items()}
    return function(**{name: _call(group, given) if group else given[name] for name, group in groups.items()})


def _group(parameter: Parameter) -> Callable[..., object] | None:
    notes = getattr(parameter.annotation, "__metadata__", ())
    return next((note.function for note in notes if isinstance(note, Group)), None)
