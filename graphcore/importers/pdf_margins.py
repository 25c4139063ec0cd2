"""Tells a PDF's page headers, footers, page numbers and line numbers from its text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import median

from graphcore.extract.lexicon.transcripts import first_names, words_of
from graphcore.importers.lines import Line, Name, ends_sentence, read_lines
from graphcore.importers.pdf_rows import Row
from graphcore.importers.titles import stated_name

EDGE = 0.14
"""The share of the page's height, at its top and at its bottom, in which a header or a footer can lie."""
MOST_ROWS = 4
SMALLER = 0.9
SAME_PARAGRAPH = 1.15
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
    margins = set(_Pages(rows).margins()) if rows else set()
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


class _Pages:
    """Where a file's text lies on its pages, and what recurs at their edges."""

    def __init__(self, rows: list[Row]) -> None:
        inner = [row for row in rows if _is_inner(row)] or rows
        self.speakers = regular_names(inner)
        self.height = median(word.height for row in inner for word in row.words)
        self.left = min(row.left for row in inner)
        self.pages = [sorted(page, key=attrgetter("middle")) for _, page in groupby(rows, attrgetter("page"))]
        self.alike: dict[str, list[Row]] = defaultdict(list)
        for row in (one for one in rows if not _is_inner(one)):
            self.alike[_masked(row.text)].append(row)
        steps = sorted(
            step for one, two in pairwise(inner) if (step := two.middle - one.middle) > self.height / 2
        )
        self.step = steps[len(steps) // 10] if steps else 0
        """How far apart the rows of one paragraph are."""
        text = [row.middle for page in self.pages for row in self._surely_text(page)]
        self.top, self.bottom = min(text, default=0), max(text, default=float("inf"))

    def margins(self) -> Iterator[Row]:
        """From each edge inwards, for as long as the rows are no part of the text."""
        for page in self.pages:
            for inwards in (page, page[::-1]):
                for place, row in enumerate(inwards[:MOST_ROWS]):
                    if (
                        _is_inner(row)
                        or self._is_speech(row)
                        or not self._is_margin(row, inwards[place + 1 :])
                    ):
                        break
                    yield row

    def _surely_text(self, page: list[Row]) -> set[Row]:
        """The rows away from the edges, those that open a turn, and the rest of their paragraphs."""
        found = {row for row in page if _is_inner(row) or self._is_speech(row)}
        for outwards in (page, page[::-1]):
            for one, two in pairwise(outwards):
                is_close = abs(one.middle - two.middle) < self.step * SAME_PARAGRAPH
                if one in found and is_close and not self._looks_like_margin(two):
                    found.add(two)
        return found

    def _is_speech(self, row: Row) -> bool:
        line = line_of(row)
        if line is None or line.name not in self.speakers:
            return False
        # "Client: Anna Rossi" is a header, but "Client: Okay" may open several pages.
        name = words_of(stated[1]) if (stated := stated_name(line)) else ()
        is_name = bool(name) and (
            name[0] in first_names() or " " in line.said or any(map(str.isdigit, line.said))
        )
        return ends_sentence(line.text) or not is_name

    def _looks_like_margin(self, row: Row) -> bool:
        return row.height < SMALLER * self.height or NAMES_A_PAGE.search(row.text) is not None

    def _is_margin(self, row: Row, further_in: list[Row]) -> bool:
        slack = self.height / 2
        distances = (abs(one.middle - row.middle) for one in further_in)
        is_far = next((one for one in distances if one > slack), 0) > max(FAR * self.height, 2 * self.step)
        is_aside = row.left > self.left + row.page_width / 4
        if PAGE_NUMBER.fullmatch(row.text) and (is_far or is_aside):
            return True
        if self.top - slack < row.middle < self.bottom + slack:
            return False
        same = {one.page for one in self.alike[_masked(row.text)] if abs(one.middle - row.middle) < slack}
        recurs = len(same) >= max(2, (len(self.pages) - 1) // 2)  # Odd and even pages may differ.
        return recurs or self._looks_like_margin(row) or (is_far and row.middle > row.page_height / 2)
