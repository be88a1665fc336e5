"""Cuts lines into cells, and tells a field with line breaks from rows that a stray quote has swallowed."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import polars as pl

MAX_LINE_BYTES = 2_000_000
_NUMBER_OR_TIME = re.compile(r"[-+]?\d[\d\WTZ]*")


class QuoteError(Exception):
    """A row that cannot be cut into cells. Its text completes "Line 7 ..."."""


@dataclass(frozen=True)
class Record:
    lines: list[str]
    cells: list[str]
    quoted: list[bool]


class Dialect:
    """A delimiter, and a style of quoting as `--quote` names it."""

    def __init__(self, delimiter: str, style: str) -> None:
        self.delimiter, self.style = delimiter, style
        mark = re.escape(delimiter)
        padding = "" if " " in delimiter else " *+"
        other = rf"[^{mark}\r\n]" if len(delimiter) == 1 else rf"(?!{mark})[^\r\n]"
        if style == "backslash":
            inside, bare = r'(?:[^"\\]++|\\.|"")*+', rf"(?:\\[^\r\n]|{other})*+"
            self._escape = re.compile(rf'\\(["\\\n]|{mark})|"(")')
        else:
            inside, bare = r'(?:[^"]++|"")*+', f"(?:{other})*+"
            self._escape = re.compile('"(")')
        self._opening = re.compile(f'{padding}"')
        self._inside = re.compile(inside, re.DOTALL)
        self._bare = re.compile(bare)
        self._end = re.compile(rf"{padding}(?:({mark})|[\r\n]*\Z)")
        cell = rf'(?:"[^"\r\n]*+(?:""[^"\r\n]*+)*+"|[^"{mark}\r\n]*+)'
        # For one line, this is quicker than `is_simple`.
        self.simple_line = re.compile(rf"{cell}(?:{mark}{cell})*+[\r\n]*+")

    def is_simple(self, text: str) -> bool:
        """Whether each line is a row in which quotes only enclose whole cells. All readers agree on that."""
        if self.style == "none":
            return True
        if self.style == "backslash" and "\\" in text:
            return False
        if '"' not in text:
            return True
        ends = rf"\x{{{ord(self.delimiter[0]):x}}}\r\n"
        cell = rf'(?:[^"{ends}]*|"(?:[^"\r\n]|"")*")'
        whole = rf"\A{cell}(?:[{ends}]{cell})*\z"
        return len(self.delimiter) == 1 and bool(pl.Series([text]).str.contains(whole).item())

    def split(self, line: str) -> list[str]:
        """The cells of a line, if quotes mean nothing."""
        return line.rstrip("\r\n").split(self.delimiter)

    def record(self, line: str, following: Iterator[str]) -> Record:
        """The row that starts with this line. It takes more lines while a quote is open."""
        if self.style == "none":
            cells = self.split(line)
            return Record([line], cells, [False] * len(cells))
        record, at = Record([line], [], []), 0
        while True:
            if opening := self._opening.match(line, at):
                cell, at = self._enclosed(record.lines, opening.end(), following)
                line = record.lines[-1]
            else:
                cell = line[at : (at := _end_of(self._bare, line, at))]
            if opening or self.style == "backslash":
                cell = self._escape.sub(lambda escape: escape[1] or escape[2], cell)
            record.cells.append(cell)
            record.quoted.append(bool(opening))
            end = self._end.match(line, at)
            if not end:
                is_one_line = len(record.lines) == 1
                raise QuoteError("has text after a closing quote" if is_one_line else "has an unclosed quote")
            if not end[1]:
                return record
            at = end.end()

    def _enclosed(self, lines: list[str], at: int, following: Iterator[str]) -> tuple[str, int]:
        """The text up to the closing quote, and the place after it in the last line, which joins `lines`."""
        parts, size = [], 0
        while not lines[-1].startswith('"', end := _end_of(self._inside, lines[-1], at)):
            parts.append(lines[-1][at:].rstrip("\r\n"))
            size += len(lines[-1])
            if size > MAX_LINE_BYTES or (line := next(following, None)) is None:
                raise QuoteError("has an unclosed quote")
            lines.append(line)
            at = 0
        return "\n".join([*parts, lines[-1][at:end]]), end + 1

    def line(self, cells: Sequence[str]) -> str:
        """A row in standard CSV quoting."""
        return self.delimiter.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n"


class RowShape:
    """What the rows of one file look like, judged by a few of them."""

    def __init__(self, dialect: Dialect, width: int, samples: Sequence[Sequence[str]]) -> None:
        self._dialect = dialect
        self._width = min(width, max(2, min(map(len, samples), default=width)))
        self._numeric = [
            place
            for place in range(self._width)
            if samples and all(_is_numeric(row, place) for row in samples)
        ]
        self._starts_with_word = bool(samples) and not any(" " in row[0].strip() for row in samples)
        self._is_padded = any(cell.startswith(" ") for row in samples for cell in row[1:2])

    def fits(self, line: str) -> bool:
        cells = self._dialect.split(line)
        if len(cells) < self._width:
            return False
        if self._numeric:
            return any(_is_numeric(cells, place) for place in self._numeric)
        # Prose has spaces between its words and after its commas.
        is_prose = self._starts_with_word and " " in cells[0].strip()
        return not is_prose and (self._is_padded or not any(cell.startswith(" ") for cell in cells[1:2]))

    def swallows_rows(self, record: Record) -> bool:
        """Whether the further lines of a record look like rows of their own."""
        first, *rest = record.lines
        # The last line of a real field holds the rest of its row, and may look like a row for that reason.
        # It counts only if the first line is a whole row too.
        if len(self._dialect.split(first)) < self._width:
            rest = rest[:-1]
        fitting = [self.fits(line) for line in rest if line.strip()]
        return any(fitting) and 2 * sum(fitting) >= len(fitting)


def _is_numeric(cells: Sequence[str], place: int) -> bool:
    return place < len(cells) and bool(_NUMBER_OR_TIME.fullmatch(cells[place].strip(' "')))


def _end_of(pattern: re.Pattern[str], line: str, at: int) -> int:
    found = pattern.match(line, at)
    return found.end() if found else at
