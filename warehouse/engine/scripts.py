"""The files of `sql/`, and what each one reads."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files

STORED_SCHEMAS = ("meta", "raw", "checks", "features", "stages", "eval")
SCRATCH_SCHEMAS = ("incoming", "fit", "model", "scope", "work")

_COMMENT = re.compile(r"^\s*--.*$", re.MULTILINE)
# Quoted text, or else a stretch of comments and white space.
_QUOTED_OR_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?:--[^\n]*|/\*.*?\*/|\s)+""", re.DOTALL)
_REFERENCE = re.compile(rf"\b(?:{'|'.join(STORED_SCHEMAS + SCRATCH_SCHEMAS)})\.\w+")
_PARAMETER = re.compile(r"\$(\w+)")
_DEFINITION = re.compile(r"create (?:or replace )?(table|view|macro)\b")


@dataclass(frozen=True)
class Script:
    """One file. `sql/work/seen.sql` is named `work.seen`, like the relation it defines."""

    name: str
    text: str
    references: frozenset[str]
    parameters: frozenset[str]

    @property
    def description(self) -> str:
        """The comment that opens the file."""
        header = self.text[: self.text.index("\n" + _COMMENT.sub("", self.text).strip()[:6])]
        return " ".join(line.removeprefix("--").strip() for line in header.splitlines())

    @property
    def subquery(self) -> str:
        """A script that is one query, in a form that another statement can hold."""
        return f"({self.text.rstrip().removesuffix(';')})"

    @property
    def object_type(self) -> str:
        """What `COMMENT ON` calls the object that this file defines."""
        kind = _DEFINITION.findall(self.text)[0]
        return "macro table" if kind == "macro" and " as table\n" in self.text else str(kind)


@cache
def scripts() -> dict[str, Script]:
    """Every script, by name."""
    found = {}
    for folder in files("recsys.sql").iterdir():
        for file in folder.iterdir() if folder.is_dir() else ():
            if file.name.endswith(".sql"):
                name = f"{folder.name}.{file.name.removesuffix('.sql')}"
                text = file.read_text(encoding="utf-8")
                code = _COMMENT.sub("", text)
                references = frozenset(_REFERENCE.findall(code)) - {name}
                found[name] = Script(name, text, references, frozenset(_PARAMETER.findall(code)))
    return dict(sorted(found.items()))


def schema_of(name: str) -> str:
    return name.partition(".")[0]


def in_dependency_order(schemas: Iterable[str]) -> list[Script]:
    """The scripts of some schemas, each after those it reads."""
    wanted = set(schemas)
    graph = {
        name: sorted(script.references) for name, script in scripts().items() if schema_of(name) in wanted
    }
    return [scripts()[name] for name in TopologicalSorter(graph).static_order() if name in graph]


def reachable_from(names: Iterable[str]) -> set[str]:
    """These names and all that their scripts read, directly or not."""
    reached: set[str] = set()
    pending = list(names)
    while pending:
        name = pending.pop()
        if name not in reached and name in scripts():
            pending.extend(scripts()[name].references)
        reached.add(name)
    return reached


@cache
def stored_digest() -> str:
    """A digest of the definitions that a warehouse stores, to notice when another release wrote them."""
    return digest_of(script for name, script in scripts().items() if schema_of(name) in STORED_SCHEMAS)


def digest_of(chosen: Iterable[Script]) -> str:
    """A digest of the code alone, which neither comments nor indentation change."""
    code = _QUOTED_OR_GAP.sub(lambda match: match[1] or " ", "\n".join(script.text for script in chosen))
    return hashlib.sha256(code.strip().encode()).hexdigest()
