"""Reads the cells of CSV files, Excel workbooks and JSON records, and finds a table's header.

A small file can describe a vast grid, so the numbers of rows, cells and characters are limited.
"""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, time
from itertools import chain, islice

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import column_words, layout_words, words_of
from graphcore.importers.decoding import LARGEST_FILE, decoded, read_as, repacked
from graphcore.importers.lines import INVISIBLE, LONGEST_HEADING, MOST_LINES, ends_sentence, text_lines

HEADER_WITHIN = 30
LONGEST_HEADER_WORDS = 4

Row = list[str]
Columns = dict[str, list[int]]
"""For each kind of column (a field of `ColumnWords`), the indexes of those headed so, likeliest first."""

CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")

DELIMITERS = ",;\t|"
MOST_COLUMNS = 200
"""Of a sheet. Those further to the right are not read."""
MOST_CELLS = 10_000_000
WHISPER_HEADER = ["start", "end", "text"]
QUOTED_CELL = re.compile(r'"(?:[^"]++|"")*+"')

Rows = dict[int, Row]
"""The rows that are not empty, by row number."""


def find_header(rows: Sequence[Row]) -> tuple[int, Columns] | None:
    """The header's index and columns: of the first rows that name a text column, the one that names most."""
    named = [(place, _columns(row)) for place, row in enumerate(rows[:HEADER_WITHIN])]
    return max((one for one in named if "text" in one[1]), key=lambda one: len(one[1]), default=None)


def _columns(row: Row) -> Columns:
    short = ((place, cell) for place, cell in enumerate(row) if 0 < len(cell) <= LONGEST_HEADING)
    ranked = sorted((found, place) for place, cell in short if (found := _heading(cell)))
    columns: Columns = {}
    for (_, _, kind), place in ranked:
        columns.setdefault(kind, []).append(place)
    return columns


def _heading(cell: str) -> tuple[bool, int, str] | None:
    """A sort key that ends in the cell's kind of column, or None if it is no heading.

    A whole name ("transcript id") beats a word within it, and a word listed earlier beats a later one.
    """
    words = words_of(CAMEL_HUMP.sub(" ", cell))
    is_speech = len(words) > LONGEST_HEADER_WORDS or (len(words) > 1 and ends_sentence(cell))
    if is_speech or layout_words().other_dates.intersection(words):
        return None
    whole = " ".join(words)
    return min(
        (
            (name != whole, rank, kind)
            for rank, (kind, name) in enumerate(column_words())
            if name == whole or (name in words and kind != "patient")
        ),
        default=None,
    )


class _TableLimits:
    """What is left of the limits, which hold for all of a file's sheets together."""

    def __init__(self) -> None:
        self._rows, self._cells, self._characters = MOST_LINES, MOST_CELLS, LARGEST_FILE

    def numbered(self, rows: Iterable[Row]) -> Rows:
        numbered: Rows = {}
        width = 0
        for number, row in enumerate(rows, start=1):
            self._rows -= 1
            if any(row):
                self._characters -= sum(map(len, row))
                if any(cells := [cell and INVISIBLE.sub("", cell).strip() for cell in row]):
                    numbered[number], width = cells, max(width, len(cells))
            if self._rows < 0 or self._characters < 0 or width * len(numbered) > self._cells:
                raise InputError(
                    f"it has more than {MOST_LINES:,} rows, {MOST_CELLS:,} cells or {LARGEST_FILE:,} "
                    "characters: split it into smaller files."
                ).shown_as("split_file")
        self._cells -= width * len(numbered)
        return numbered


def csv_rows(data: bytes) -> Rows:
    """The rows of a CSV or TSV file, split at the delimiter that gives the fullest header."""
    text = re.sub(r"^sep=.(?=\s)", "", decoded(data))

    def kinds_named(delimiter: str) -> int:
        header = find_header(list(islice(filter(any, _split(text, delimiter, strict=False)), HEADER_WITHIN)))
        return len(header[1]) if header else 0

    delimiter = max(DELIMITERS, key=kinds_named)
    if delimiter == "\t" and _is_unquoted(text):
        return _TableLimits().numbered(line.split("\t") for line in text_lines(text))
    return _TableLimits().numbered(_split(text, delimiter, strict=True))


def _is_unquoted(text: str) -> bool:
    """Whether quotation marks in a tab-separated table are a part of its words, as in Whisper's.

    They are if every line is a whole row, and some cell opens with a mark but is not properly quoted.
    """
    rows = [line.split("\t") for line in text_lines(text) if line.strip()]
    if len({len(row) for row in rows}) != 1:
        return False
    opened = (cell for row in rows for cell in row if cell.startswith('"'))
    return rows[0] == WHISPER_HEADER or not all(map(QUOTED_CELL.fullmatch, opened))


def sheets_of(data: bytes) -> dict[str, Rows | None]:
    """The rows of each sheet of a workbook, by the sheet's name. A hidden sheet has None."""
    import openpyxl  # Slow to load, and only workbooks need it.

    sheets, room = dict[str, Rows | None](), _TableLimits()
    with read_as("Excel workbook (.xlsx)"), warnings.catch_warnings(action="ignore"):
        for sheet in openpyxl.load_workbook(repacked(data), read_only=True, data_only=True).worksheets:
            sheets[sheet.title] = None
            if sheet.sheet_state == "visible":
                # Some programs declare a wrong size, and rows past it would be lost.
                sheet.reset_dimensions()
                rows = room.numbered(map(_cells, sheet.iter_rows(max_col=MOST_COLUMNS, values_only=True)))
                # A note to the right of the header is one more column, not a sign of a misplaced comma.
                width = max(map(len, rows.values()), default=0)
                sheets[sheet.title] = {number: widened(row, width) for number, row in rows.items()}
    return sheets


def record_rows(records: Sequence[Mapping[str, object]]) -> Rows:
    """A JSON list of objects as a table whose header holds their keys. Nested values are not read."""
    header = list(dict.fromkeys(key for record in records for key in record))[:MOST_COLUMNS]
    values = ([record.get(key) for key in header] for record in records)
    rows = ([shown(None if isinstance(one, list | dict) else one) for one in row] for row in values)
    return _TableLimits().numbered(chain([header], rows))


def widened(row: Row, width: int) -> Row:
    return row + [""] * (width - len(row))


def shown(value: object) -> str:
    """A cell's value as text. A date at midnight is written without its time."""
    if isinstance(value, datetime) and value.time() == time():
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _cells(values: Sequence[object]) -> Row:
    """A row's values as text, up to the last cell that is filled."""
    left, cells = len(values) - values.count(None), []
    for value in values:
        if not left:
            break
        left -= value is not None
        cells.append(shown(value))
    return cells


def _split(text: str, delimiter: str, *, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, None), delimiter=delimiter, skipinitialspace=True, strict=strict)
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error:
        raise Problem("stray_quote", line=start) from None
