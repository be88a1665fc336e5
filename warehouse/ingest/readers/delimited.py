"""Finds the header, delimiter and quoting of a CSV or TSV file, so that DuckDB guesses nothing.

DuckDB stops without a word at an unclosed quote. So it gets only files in which each line is plainly
one row. Any other file is checked row by row, and copied in standard quoting.
"""

import logging
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from recsys.warehouse import OptionError, RecsysError, Session, SourceOptions, literal
from recsys.warehouse.ingest.readers.quoting import MAX_LINE_BYTES, Dialect, QuoteError, Record, RowShape
from recsys.warehouse.ingest.readers.streams import blocks, copy_path, duckdb_decodes, file_literal, open_text

DELIMITERS = (",", "\t", ";", "|")
HEADER_WITHIN_LINES = 30
SAMPLE_LINES = 100
# A table that was copied from Markdown stands between two such lines.
FENCE = "```"
# Spreadsheets quote cells like these in a TSV file too, so quotes around them suggest that it is quoted.
_OFTEN_QUOTED = re.compile(r"[,;]|^\s|\s$|^$")

# Such a function counts how many of the columns that a reader looks for a row names.
HeaderScore = Callable[[Sequence[str]], int]


def delimited_scan(session: Session, path: Path, options: SourceOptions, score: HeaderScore) -> str:
    """A table function that reads every column of the file as text."""
    with open_text(path, options.encoding) as text:
        lines = list(islice(iter(lambda: text.readline(MAX_LINE_BYTES), ""), SAMPLE_LINES))
    if zeros := [number for number, line in enumerate(lines[:HEADER_WITHIN_LINES], 1) if "\0" in line]:
        raise OptionError(
            f"Line {zeros[0]} of {path} holds a zero byte. Remove it or, if the file is UTF-16, "
            "save it as UTF-8 or pass --encoding utf-16 to build-features.",
            encoding="utf-16",
        )
    header, above, delimiter = _header(path, lines, options, score)
    names = [re.sub(r"\s*\n\s*", " ", cell.strip()) or f"column{n}" for n, cell in enumerate(header.cells, 1)]
    folded = [name.lower() for name in names]
    if (twice := [name for name in names if folded.count(name.lower()) > 1]) and score(names):
        raise RecsysError(f"{path} has two columns called {twice[0]!r}. Rename one.")
    columns = ", ".join(
        f"{literal(name)}: 'varchar'" for name in dict(zip(folded, names, strict=True)).values()
    )
    if any(line.strip() for line in lines[:above]) and score(names):
        logging.getLogger("recsys").info("%s: left out the lines above its header, line %d", path, above + 1)
    skip = above + len(header.lines)
    body = _Body(path, options, delimiter, header, lines[:skip], lines[skip:], copy_path(session))
    file, style = body.readable()
    quote = literal("" if style == "none" else '"')
    # Spreadsheets leave out trailing empty cells. Padding them needs a serial scan.
    return f"""read_csv(
        {file_literal(file)}, columns = {{{columns}}},
        delim = {literal(delimiter)}, quote = {quote}, escape = {quote}, skip = {skip}, header = false,
        auto_detect = false, hive_partitioning = false, null_padding = true, parallel = false,
        max_line_size = {MAX_LINE_BYTES})"""


def _header(
    path: Path, lines: list[str], options: SourceOptions, score: HeaderScore
) -> tuple[Record, int, str]:
    """The header, the number of lines above it, and the delimiter."""
    given = options.delimiter and options.delimiter.replace("\\t", "\t")
    dialects = [Dialect(mark, options.quote or "double") for mark in ([given] if given else DELIMITERS)]
    rows = [
        (_first_record(dialect, lines[above:]), above, dialect.delimiter)
        for above, line in enumerate(lines[:HEADER_WITHIN_LINES])
        for dialect in dialects
        if line.strip()
    ]
    if not rows:
        raise RecsysError(f"{path} is empty. It needs a header row and data.")
    if options.header:
        return Record([], options.header, []), 0, max(rows, key=lambda row: len(row[0].cells))[2]

    def merit(row: tuple[Record, int, str]) -> tuple[int, int]:
        known = score([cell.strip() for cell in row[0].cells])
        return known, len(row[0].cells) > 1 or known

    # The header is the first row that names the most known columns, so titles above it are passed over.
    return max(rows, key=merit)


def _first_record(dialect: Dialect, lines: list[str]) -> Record:
    """The row at the top of these lines; its first line alone if its quotes are stray."""
    try:
        record = dialect.record(lines[0], iter(lines[1:]))
        if not RowShape(dialect, len(record.cells), []).swallows_rows(record):
            return record
    except QuoteError:
        pass
    return Dialect(dialect.delimiter, "none").record(lines[0], iter(()))


@dataclass
class _Body:
    """The lines below the header. `top` holds the lines before them, and `sample` the first of them."""

    path: Path
    options: SourceOptions
    delimiter: str
    header: Record
    top: list[str]
    sample: list[str]
    copy: Path

    def __post_init__(self) -> None:
        dialect = Dialect(self.delimiter, self.options.quote or "double")
        rows: list[Record] = []
        place = 0
        while place < len(self.sample):
            record = _first_record(dialect, self.sample[place:])
            place += len(record.lines)
            rows += [record] * any(map(str.strip, record.cells))
        self._shape = RowShape(dialect, len(self.header.cells), [row.cells for row in rows])
        # Many programs write TSV without quoting, so its quotes are text until the file shows otherwise.
        self._is_quoted = (
            self.delimiter != "\t"
            or self.options.quote is not None
            or any(self.header.quoted)
            or any(map(all, zip(*(row.quoted for row in rows), strict=False)))
        )
        self._has_bare_quotes = self._has_usual_quotes = False
        self._is_fenced = any(line.startswith(FENCE) for line in self.top)
        self._line, self._number = "", 0

    def readable(self) -> tuple[Path, str]:
        """A file that DuckDB reads rightly, and `double` or `none` for its quoting."""
        style = self.options.quote or "double"
        if self._is_simple(style):
            return self.path, style
        try:
            self.copied(style)
        except QuoteError as error:
            refusal = self._refusal(error)
            if self.options.quote is None and '\\"' in self._line:
                try:
                    return self.copied("backslash"), "double"
                except QuoteError:
                    pass
            if self._is_quoted:
                raise refusal from error
        else:
            if self._is_quoted or (self._has_usual_quotes and not self._has_bare_quotes):
                return self.copy, style
        return self.copied("none"), "none"

    def copied(self, style: str) -> Path:
        """A copy in UTF-8, with one kind of line end and standard quoting. Lines keep their numbers."""
        dialect = Dialect(self.delimiter, style)
        ends_in_return = "".join(self.top or self.sample[:1]).endswith("\r")
        self._number, after_return = len(self.top), False
        with self._opened() as text, self.copy.open("w", encoding="utf-8", newline="") as target:
            target.write("-\n" * len(self.top))
            for line in text:
                self._line, self._number = line, self._number + 1
                if after_return and line.strip() and not self._shape.fits(line):
                    raise RecsysError(
                        f"Line {self._number - 1:,} of {self.path} has a carriage return inside a field. "
                        "Remove it, or put the field in quotes."
                    )
                last = line
                if self._is_fenced and line.strip() == FENCE:
                    target.write("\n")
                elif self._needs_cutting(dialect, line):
                    record = self._checked(dialect.record(line, text))
                    target.write(dialect.line(record.cells) + "\n" * (len(record.lines) - 1))
                    last, self._number = record.lines[-1], self._number + len(record.lines) - 1
                else:
                    target.write(line.rstrip("\r\n") + "\n")
                after_return = last[-1] == "\r" and not ends_in_return
        return self.copy

    def _needs_cutting(self, dialect: Dialect, line: str) -> bool:
        if dialect.style == "backslash" and "\\" in line:
            return True
        has_quotes = dialect.style != "none" and '"' in line
        return has_quotes and not (self._is_quoted and dialect.simple_line.fullmatch(line))

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        with open_text(self.path, self.options.encoding) as text:
            for _ in self.top:
                text.readline(MAX_LINE_BYTES)
            yield text

    def _is_simple(self, style: str) -> bool:
        """Whether DuckDB can read the file itself. A yes means that it was read to its end without damage."""
        dialect = Dialect(self.delimiter, style)
        has_simple_top = not self._is_fenced and dialect.is_simple("".join(self.top))
        if not has_simple_top or not duckdb_decodes(self.path, self.options.encoding):
            return False
        with self._opened() as text:
            simple = (dialect.is_simple(b) if self._is_quoted else '"' not in b for b in blocks(text))
            return all(simple) and not isinstance(text.newlines, tuple)

    def _checked(self, record: Record) -> Record:
        """A row with quotes, after noting what it shows of the file's quoting."""
        if len(record.lines) > 1 and self.options.quote is None and self._shape.swallows_rows(record):
            raise QuoteError(
                f"opens a quote that closes only on line {self._number + len(record.lines) - 1:,}, "
                "so whole rows would be lost in one field"
            )
        if not self._is_quoted:
            is_whole = len(record.cells) == len(self.header.cells)
            for cell, quoted in zip(record.cells, record.quoted, strict=True):
                self._is_quoted |= quoted and ('"' in cell or "\n" in cell or (is_whole and "\t" in cell))
                self._has_usual_quotes |= quoted and bool(_OFTEN_QUOTED.search(cell))
                self._has_bare_quotes |= not quoted and '"' in cell
        return record

    def _refusal(self, error: QuoteError) -> RecsysError:
        return OptionError(
            f"Line {self._number:,} of {self.path} {error}: {self._line.strip()[:100]!r}. Correct it or, for "
            "build-features, pass --quote none if quotes are ordinary text, --quote backslash if they are "
            'written \\", or --quote double if a field really holds lines that look like rows.',
            quote="none",
        )
