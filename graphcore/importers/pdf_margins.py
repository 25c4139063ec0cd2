"""Tells a PDF's page headers, footers, page numbers and line numbers from its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median

from graphcore.importers.lines import Line, Name, read_lines
from graphcore.importers.pdf_rows import Row
from graphcore.importers.titles import stated_name

EDGE = 0.14
"""The share of the page's height, at its top and at its bottom, in which a header or a footer can lie."""
MOST_ROWS = 4
SMALLER = 0.9
FAR = 3
"""In rows' heights."""
FEWEST_LINE_NUMBERS = 3

PAGE_NUMBER = re.compile(
    r"[-–—\[( ]*(?:p(?:age|[aá]gina|[aá]g)?\.? ?)?\d{1,4}(?: ?(?:/|of|di|de) ?\d{1,4})?[-–—\]) ]*", re.I
)
NAMES_A_PAGE = re.compile(r"\bp(?:age|[aá]gina|[aá]g\.) ?\d+(?: ?(?:/|of|di|de) ?\d+)?$", re.I)
LINE_NUMBER = re.compile(r"\d{1,5}")


def line_of(row: Row) -> Line | None:
    """None for a row that has only a time or a rule."""
    return next(read_lines(row.text), None)


def regular_names(rows: list[Row]) -> set[Name]:
    """The labels that open several rows."""
    counts = Counter(
        line.name for line in map(line_of, rows) if line and line.separator not in (None, "loose")
    )
    return {name for name, count in counts.items() if count > 1}


def split_margins(rows: list[Row]) -> tuple[list[Row], list[str]]:
    """The rows of the body, and the texts of the headers and footers, without bare page numbers."""
    _drop_line_numbers(rows)
    rows = [row for row in rows if row.words]
    margins = set(_margins(rows))
    texts = [row.text for row in rows if row in margins and not PAGE_NUMBER.fullmatch(row.text)]
    return [row for row in rows if row not in margins], list(
        {_masked(one): one for one in reversed(texts)}.values()
    )[::-1]


def _is_inner(row: Row) -> bool:
    return EDGE < row.middle / row.page_height < 1 - EDGE


def _masked(text: str) -> str:
    return re.sub(r"\d+", "#", " ".join(text.split()))


def _drop_line_numbers(rows: list[Row]) -> None:
    """Remove the numbers that count upwards in a column to the left of all the text."""
    numbered = [row for row in rows if LINE_NUMBER.fullmatch(row.words[0].text)]
    inner = [row for row in rows if _is_inner(row)] or rows
    starts = (word.left for row in inner for word in row.words[:2] if not LINE_NUMBER.fullmatch(word.text))
    text_left = min(starts, default=0.0)
    column = [row for row in numbered if row.words[0].right < text_left]
    column.sort(key=attrgetter("page", "middle"))
    steps = Counter(int(two.words[0].text) - int(one.words[0].text) for one, two in pairwise(column))
    step, count = steps.most_common(1)[0] if steps else (0, 0)
    if len(column) >= FEWEST_LINE_NUMBERS and step > 0 and 2 * count >= len(column):
        for row in column:
            del row.words[0]


def _margins(rows: list[Row]) -> Iterator[Row]:
    """From each edge inwards, for as long as the rows are no part of the text."""
    inner = [row for row in rows if _is_inner(row)] or rows
    speakers, height = regular_names(inner), median(word.height for row in inner for word in row.words)
    pages = [sorted(page, key=attrgetter("middle")) for _, page in groupby(rows, attrgetter("page"))]
    places: dict[str, list[Row]] = defaultdict(list)
    for row in (one for one in rows if not _is_inner(one)):
        places[_masked(row.text)].append(row)

    def recurs(row: Row) -> bool:
        same = {one.page for one in places[_masked(row.text)] if abs(one.middle - row.middle) < height / 2}
        return len(same) >= max(2, (len(pages) - 1) // 2)  # Odd and even pages may differ.

    def is_speech(row: Row) -> bool:
        line = line_of(row)
        return line is not None and line.name in speakers and not stated_name(line)

    once = [row.middle for row in rows if is_speech(row) or (_is_inner(row) and not recurs(row))]
    text_top, text_bottom = min(once, default=0), max(once, default=float("inf"))
    text_left = min(row.left for row in inner)
    for page in pages:
        for inwards in (page, page[::-1]):
            for place, row in enumerate(inwards[:MOST_ROWS]):
                if _is_inner(row) or is_speech(row):
                    break
                distances = (abs(one.middle - row.middle) for one in inwards[place + 1 :])
                is_far = next((one for one in distances if one > height / 2), 0) > FAR * height
                is_outside = not text_top - height / 2 < row.middle < text_bottom + height / 2
                is_aside = is_far or row.left > text_left + row.page_width / 4
                is_page_number = PAGE_NUMBER.fullmatch(row.text) and (is_aside or not row.text.isdecimal())
                is_foot = row.middle > row.page_height / 2
                if not is_page_number and not (
                    is_outside
                    and (
                        recurs(row)
                        or row.height < SMALLER * height
                        or NAMES_A_PAGE.search(row.text)
                        or (is_far and is_foot)
                    )
                ):
                    break
                yield row
