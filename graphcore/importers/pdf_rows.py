"""Takes the rows of text, with their places, from the pages of a PDF."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from threading import Lock
from typing import Any, NamedTuple
from unicodedata import category, normalize

from graphcore.clinic.translations import Problem
from graphcore.importers.decoding import check_import_size, read_as

MOST_PAGES = 2000
PICTURE_SHARE = 0.3
FEWEST_CHARACTERS = 150
"""A page that has fewer, and a picture over that share of it, is a scan with at most a stamp as text."""
UNREADABLE_SHARE = 0.02
LONGEST_NAME = 4
"""In words."""
SAMPLE_STEP = 7
MOST_SLANT = 25
"""In degrees."""
NAME_COLUMN = 0.4
"""The widest that a column of names can be, as a share of the page."""
HYPHEN_MARKS = {"\x02": "-", "\ufffe": "-", "\u2010": "-"}
"""PDFium gives the first two for a hyphen that ends a row."""

_one_at_a_time = Lock()
"""PDFium must not be called from two threads at once."""


class Word(NamedTuple):
    text: str
    left: float
    right: float
    middle: float
    """From the top of the page."""
    height: float


@dataclass(eq=False)
class Row:
    page: int
    words: list[Word]
    page_width: float
    page_height: float

    @property
    def left(self) -> float:
        return self.words[0].left

    @property
    def right(self) -> float:
        return self.words[-1].right

    @property
    def middle(self) -> float:
        return median(word.middle for word in self.words)

    @property
    def height(self) -> float:
        return median(word.height for word in self.words)

    @property
    def text(self) -> str:
        """With a tab where the words stand much further apart than a justified row would put them."""
        gaps = [after.left - before.right for before, after in pairwise(self.words)]
        wide = max(self.height, 2.5 * median(gaps) if len(gaps) > LONGEST_NAME else 0)
        spaces = ("\t" if gap > wide else " " for gap in gaps)
        return self.words[0].text + "".join(map(str.__add__, spaces, (one.text for one in self.words[1:])))


def read_rows(data: bytes, most_characters: int | None) -> list[Row]:
    """All the rows, in the order in which the file gives them, which keeps a table's cell together."""
    import pypdfium2  # Slow to load, and only this format needs it.

    rows: list[Row] = []
    characters = 0
    with _one_at_a_time, read_as("PDF"):
        try:
            document = pypdfium2.PdfDocument(data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise Problem("locked_pdf") from None
            raise
        with closing(document):
            if len(document) > MOST_PAGES:
                raise Problem("long_pdf", most=MOST_PAGES)
            for number, page in enumerate(document, 1):
                with closing(page):
                    quarter, count = _turn_upright(page)
                    check_import_size(characters := characters + count, most_characters)
                    if count < FEWEST_CHARACTERS and _has_large_picture(page):
                        raise Problem("scanned_pdf", page=number)
                    with closing(page.get_textpage()) as text:
                        rows += _rows(number, page, text, quarter)
    if not rows:
        raise Problem("scanned_pdf", page=1)
    return rows


def _has_large_picture(page: Any) -> bool:
    import pypdfium2

    boxes = (one.get_bounds() for one in page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > PICTURE_SHARE * math.prod(page.get_size()))


def _turn_upright(page: Any) -> tuple[int, int]:
    """Turn the page so that most of its text is level. Return by how many quarters, and the text's length."""
    with closing(page.get_textpage()) as text:
        count = text.count_chars()
        quarters = Counter(round(_angle(text, place) / 90) % 4 for place in range(0, count, SAMPLE_STEP))
    quarter = max(quarters, key=quarters.__getitem__, default=0)
    page.set_rotation(-90 * quarter % 360)
    return quarter, count


def _angle(text: Any, place: int) -> float:
    import pypdfium2

    return math.degrees(pypdfium2.raw.FPDFText_GetCharAngle(text, place))


def _rows(number: int, page: Any, text: Any, quarter: int) -> list[Row]:
    left, bottom, right, top = page.get_bbox()
    page_left, page_top, page_right, page_bottom = _upright((left, bottom, right, top), quarter)
    rows: list[Row] = []
    for word in _words(text, quarter):
        word = word._replace(
            left=word.left - page_left, right=word.right - page_left, middle=word.middle - page_top
        )
        if rows and _follows(rows[-1].words[-1], word):
            rows[-1].words.append(word)
        else:
            rows.append(Row(number, [word], page_right - page_left, page_bottom - page_top))
    letters = "".join(word.text for row in rows for word in row.words)
    if sum(one == "\ufffd" or category(one) == "Co" for one in letters) > UNREADABLE_SHARE * len(letters):
        raise Problem("scanned_pdf", page=number)
    return rows


def _upright(box: tuple[float, float, float, float], quarter: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom as the text is read, if it is turned by so many quarters."""
    left, bottom, right, top = box
    upright = (left, -top, right, -bottom)
    for _ in range(quarter):
        left, top, right, bottom = upright
        upright = (top, -right, bottom, -left)
    return upright


def _words(text: Any, quarter: int) -> Iterator[Word]:
    """Text that runs at another angle than the page's is a watermark or a stamp. Italics lean less."""
    import pypdfium2

    word: Word | None = None
    for place in range(text.count_chars()):
        letter = chr(pypdfium2.raw.FPDFText_GetUnicode(text, place))
        if letter.isspace():
            if word:
                yield _finished(word)
            word = None
        elif abs((_angle(text, place) - 90 * quarter + 180) % 360 - 180) < MOST_SLANT:
            left, top, right, bottom = _upright(text.get_charbox(place, loose=True), quarter)
            new = Word(_shown(letter), left, right, (top + bottom) / 2, bottom - top)
            if word and _follows(word, new) and left - word.right < word.height / 2:
                word = word._replace(text=word.text + new.text, right=max(word.right, right))
            else:
                if word:
                    yield _finished(word)
                word = new
    if word:
        yield _finished(word)


def _shown(letter: str) -> str:
    """A glyph that the font cannot name comes as a control character, and is marked as unknown."""
    return HYPHEN_MARKS.get(letter) or ("\ufffd" if category(letter) == "Cc" else letter)


def _finished(word: Word) -> Word:
    """PDFium gives an emoji as two halves."""
    return word._replace(
        text=normalize("NFC", word.text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    )


def _follows(before: Word, word: Word) -> bool:
    return abs(word.middle - before.middle) < max(word.height, before.height) / 2 and word.left >= before.left


def with_names_in_place(rows: list[Row]) -> list[Row]:
    """Put a speaker's name that has a column or a place in the file of its own before its words."""
    joined: list[Row] = []
    for row in rows:
        last = joined[-1] if joined else None
        # A table's cell may have its name half-way down.
        if last and _is_left_of(last, row) and last.middle - row.middle > 0:
            row.words[:0] = [word._replace(middle=row.middle) for word in joined.pop().words]
        joined.append(row)
    by_height: dict[tuple[int, int], list[Row]] = {}
    for row in joined:
        by_height.setdefault((row.page, round(row.middle / 2)), []).append(row)
    for name in [row for row in joined if len(row.words) <= LONGEST_NAME]:
        near = (
            one
            for step in (0, -1, 1)
            for one in by_height.get((name.page, round(name.middle / 2) + step), ())
        )
        beside = next((one for one in near if one.words and _is_left_of(name, one)), None)
        if beside:
            beside.words[:0], name.words = name.words, []
    return [row for row in joined if row.words]


def _is_left_of(name: Row, row: Row) -> bool:
    is_name = 0 < len(name.words) <= LONGEST_NAME and not name.words[-1].text.endswith(("?", "!", "."))
    return is_name and name.page == row.page and name.right - 1 <= row.left < NAME_COLUMN * row.page_width
