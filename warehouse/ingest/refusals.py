"""Turns the first fault of a load into one refusal that names them all, and a command that would work."""

import os
import shlex
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from recsys.warehouse import OptionError, RecsysError
from recsys.warehouse.ingest.readers.sources import Source, is_pipe, source_name
from recsys.warehouse.ingest.source_options import flag

MOST_TRIALS, MOST_SECONDS = 8, 60
Options = Mapping[str, object]
_SWITCHES = {"keep_catalogue": ("--drop-catalogue", "--keep-catalogue")}


def can_be_repeated(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and not is_pipe(Path(source))


def whole_refusal(first: OptionError, arguments: Options, trial: Callable[[Options], object]) -> RecsysError:
    """Try each fault's likeliest fix in turn. `trial` takes the options that differ from `arguments`."""
    faults, fixes, deadline = [str(first)], dict(first.fix), time.monotonic() + MOST_SECONDS
    while fixes and len(faults) < MOST_TRIALS and time.monotonic() < deadline:
        try:
            trial(fixes)
        except RecsysError as error:
            faults += [str(error)] * (str(error) not in faults)
            further = error.fix if isinstance(error, OptionError) else {}
            if fixes | further == fixes:
                break
            fixes |= further
        else:
            command = shlex.join(["recsys", "build-features", *_words({**arguments, **fixes})])
            guesses = " ".join(_words(fixes, shlex.quote))
            advice = f"This would work, if {guesses} is right (--dry-run shows what it reads):"
            return RecsysError("\n".join([*faults, advice, f"  {command}"]))
    return RecsysError("\n".join(faults))


def _words(arguments: Options, written: Callable[[str], str] = str) -> Iterator[str]:
    for name, value in arguments.items():
        values: list[object]
        match value:
            case None:
                continue
            case bool():
                yield from filter(None, [_SWITCHES.get(name, ("", flag(name)))[value]])
                continue
            case Mapping():
                values = [f"{key}={own}" for key, own in value.items()]
            case list() | tuple():
                values = [",".join(map(str, value))]
            case str() | os.PathLike() if name in ("source", "items", "users"):
                values = [source_name(value)]
            case _:
                values = [value]
        for own in values:
            yield from ["--role" if name == "roles" else flag(name)] * (name != "source")
            yield written(str(own))
