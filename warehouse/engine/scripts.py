"""The files of `sql/`, and what each one reads."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from graphlib import TopologicalSorter
from importlib.resources import files
from itertools import takewhile

STORED_SCHEMAS = ("meta", "raw", "checks", "features", "stages", "eval", "live")
# Each is named for how long its tables last.
SCRATCH_SCHEMAS = ("incoming", "fit", "model", "run", "intake", "moment", "batch")
# Queries that other files may read, but that are never kept as tables.
QUERY_FOLDERS = ("record",)

_COMMENT = re.compile(r"^\s*--.*$", re.MULTILINE)
# Quoted text, or else a stretch of comments and white space.
_QUOTED_OR_GAP = re.compile(r"""('[^']*'|"[^"]*")|(?:--[^\n]*|/\*.*?\*/|\s)+""", re.DOTALL)
_REFERENCE = re.compile(rf"\b(?:{'|'.join(STORED_SCHEMAS + SCRATCH_SCHEMAS + QUERY_FOLDERS)})\.\w+")
_WRITTEN = re.compile(r"\b(?:insert into|update|delete from|(?:table|view)(?: if not exists)?) (\w+\.\w+)")
_DEFINITION = re.compile(r"create (?:or replace )?(table|view|macro)\b")


@dataclass(frozen=True)
class Script:
    """One file. `sql/batch/seen.sql` is named `batch.seen`, like the relation that it defines."""

    name: str
    text: str

    @cached_property
    def code(self) -> str:
        """The text without its comments. Text that Python wrote has none, but may quote users' values."""
        return _COMMENT.sub("", self.text).strip().removesuffix(";") if self.name else self.text

    @cached_property
    def references(self) -> list[str]:
        """The other relations and macros that it names."""
        unquoted = self.code if self.name else _QUOTED_OR_GAP.sub(" ", self.code)
        return sorted(set(_REFERENCE.findall(unquoted)) - {self.name})

    @cached_property
    def parameters(self) -> list[str]:
        return re.findall(r"\$(\w+)", self.code)

    @cached_property
    def writes(self) -> list[str]:
        """The other tables that it changes."""
        return [table for table in _WRITTEN.findall(self.code) if table != self.name]

    @property
    def is_query(self) -> bool:
        return self.code.startswith(("select", "with", "from"))

    @property
    def description(self) -> str:
        """The comment that opens the file."""
        header = takewhile(lambda line: line.startswith("--"), self.text.splitlines())
        return " ".join(line.removeprefix("--").strip() for line in header)

    @property
    def object_type(self) -> str:
        """What `COMMENT ON` calls the object that this file defines."""
        kind = _DEFINITION.findall(self.text)[0]
        return "macro table" if kind == "macro" and " as table\n" in self.text else str(kind)

    def holding(self, other: Script) -> Script:
        """This query, with a relation that it reads as a common table expression."""
        alias = other.name.partition(".")[2]
        code = re.sub(rf"\b{re.escape(other.name)}\b", alias, self.code)
        rest = f",{code.removeprefix('with')}" if code.startswith("with") else f"\n{code}"
        return Script(self.name, f"with {alias} as (\n{other.code}\n){rest}")


@cache
def scripts() -> dict[str, Script]:
    """Every script, by name."""
    found = {
        f"{folder.name}.{file.name.removesuffix('.sql')}": file.read_text(encoding="utf-8")
        for folder in files("recsys.sql").iterdir()
        if folder.is_dir()
        for file in folder.iterdir()
        if file.name.endswith(".sql")
    }
    return {name: Script(name, text) for name, text in sorted(found.items())}


def in_folder(folder: str) -> list[str]:
    """The names of a folder's files, without their ending."""
    return [name.partition(".")[2] for name in scripts() if schema_of(name) == folder]


@cache
def has_one_reader(name: str) -> bool:
    return sum(name in script.references for script in scripts().values()) == 1


def schema_of(name: str) -> str:
    return name.partition(".")[0]


def in_dependency_order(schemas: Iterable[str]) -> list[Script]:
    """The scripts of some schemas, each after those it reads."""
    wanted = set(schemas)
    graph = {name: script.references for name, script in scripts().items() if schema_of(name) in wanted}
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
