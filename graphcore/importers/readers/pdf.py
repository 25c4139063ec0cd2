"""PDF files, which are read as the text that was printed: wrapped rows are joined, and margins left out."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from statistics import median_low

from graphcore.importers.lines import ends_sentence
from graphcore.importers.pdf_margins import line_of, regular_names, split_margins
from graphcore.importers.pdf_rows import Row, read_rows, with_names_in_place
from graphcore.importers.readers.text import read_text
from graphcore.importers.titles import take_margins
from graphcore.importers.transcript import ImportOptions, Transcript
from graphcore.language.conjugation import readings
from graphcore.language.morphology import known_lemma, vocabulary
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold

PARAGRAPH_GAP = 1.2
"""Rows that are this many times as far apart as those of a paragraph have an empty line between them."""
WIDER_GAP = 1.4
"""Those this many times as far apart as two turns have two."""
NARROWEST_TEXT = 0.55
"""Of the page's width. If no row reaches so far, none was wrapped."""
SOFT_HYPHEN = "\xad"
BROKEN_WORD = re.compile(r"([^\W\d_]+)-$")
WORD = re.compile(r"[^\W\d_]+")
HYPHENATED = re.compile(r"(?=\b([^\W\d_]+-[^\W\d_]+))")
BREAK_AFTER = re.compile(r"(?<=\w)(--|[—–/])$")


def read_pdf(data: bytes, options: ImportOptions) -> Transcript:
    """Read a .pdf file. Page headers and footers are not speech, and are listed as left out."""
    rows, margins = split_margins(read_rows(data, options.most_characters))
    transcript = read_text(_Layout(with_names_in_place(rows)).text() if rows else "", options)
    take_margins("\n".join(margins), transcript)
    return transcript


class _Layout:
    """What the whole file shows of its margin, its spacing and its hyphens."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows, self.speakers = rows, regular_names(list(rows))
        self.margin = max(row.right for row in rows)
        left = [row.right for row in rows if row.right < row.page_width / 2]
        right = sum(row.left > row.page_width / 2 for row in rows)
        has_columns = min(len(left), right) > len(rows) - len(left) - right
        self.column_margin = max(left) if has_columns else self.margin
        """That of the left column, if there are two."""
        pairs = [(above, row) for above, row in pairwise(rows) if _step(above, row)]
        wrapped = [_step(*two) for two in pairs if self._is_full(*two) and not self._opens_turn(two[1])]
        self.step = median_low(wrapped) if wrapped else min((_step(*two) for two in pairs), default=1)
        self.turn_step = median_low([_step(*two) for two in pairs if self._opens_turn(two[1])] or [self.step])
        self.whole = "\n".join(row.text for row in rows).lower()
        self.words = Counter(WORD.findall(self.whole))
        self.hyphenated = set(HYPHENATED.findall(self.whole))
        halves = (found for above, row in pairwise(rows) if (found := _halves(above.text, row.text)))
        self.hyphenates = any(
            self._is_word(start + end, 0) and not self._is_word(end) for start, end in halves
        )

    def text(self) -> str:
        lines = [self.rows[0].text]
        for above, row in pairwise(self.rows):
            if self._continues(above, row):
                lines[-1] = self._joined(lines[-1], row.text)
            else:
                lines += [""] * self._gap(above, row) + [row.text]
        return "\n".join(lines).replace(SOFT_HYPHEN, "")

    def _opens_turn(self, row: Row) -> bool:
        line = line_of(row)
        return (
            line is not None
            and line.name in self.speakers
            and (line.separator != "loose" or row.text[0].isupper())
        )

    def _is_full(self, above: Row, row: Row) -> bool:
        """Whether the next word would not have fitted."""
        needed = row.words[0].right - row.left + row.height / 2
        margin = self.column_margin if above.right <= self.column_margin else self.margin
        return self.margin > NARROWEST_TEXT * row.page_width and above.right + needed > margin

    def _gap(self, above: Row, row: Row) -> int:
        """At the top of a page it is taken to be the usual one."""
        step = _step(above, row) or (
            self.step if above.text[-1].isdigit() and not self._opens_turn(row) else self.turn_step
        )
        return (step > PARAGRAPH_GAP * self.step) + (
            step > WIDER_GAP * self.turn_step > WIDER_GAP * PARAGRAPH_GAP * self.step
        )

    def _continues(self, above: Row, row: Row) -> bool:
        step = _step(above, row)
        is_broken = row.text[0].islower() and _halves(above.text, row.text)
        if not (is_broken or self._is_full(above, row)) or step > PARAGRAPH_GAP * self.step:
            return False
        if step and self.turn_step > PARAGRAPH_GAP * self.step:
            return True  # Turns are set apart, so whatever this row opens with was said.
        line = line_of(row)
        is_fresh = (
            ends_sentence(above.text)
            and line is not None
            and (line.is_heading or line.separator in ("colon", "tab", "timed"))
        )
        return not (self._opens_turn(row) or is_fresh)

    def _joined(self, line: str, more: str) -> str:
        if line.endswith(SOFT_HYPHEN):
            return line + more
        if halves := _halves(line, more):
            start, end = halves
            is_one_word = self._is_word(start + end, 0) or (
                self.hyphenates and not (self._is_word(start) and self._is_word(end))
            )
            is_broken = is_one_word and start != end and f"{start}-{end}" not in self.hyphenated
            return (line[:-1] if is_broken else line) + more
        if mark := BREAK_AFTER.search(line[-3:]):
            # The file's habit shows whether a space followed it.
            closed, spaced = (len(re.findall(rf"\w{mark[0]}{after}", self.whole)) for after in (r"\w", " "))
            return line + (" " if spaced > closed else "") + more
        return line + ("" if re.search(r"\d-$", line[-2:]) else " ") + more

    def _is_word(self, letters: str, times: int = 1) -> bool:
        """Whether it is in the vocabulary, or stands in the file more than so many times."""
        return self.words[letters] > times or any(_is_listed(letters, language) for language in LANGUAGES)


def _is_listed(letters: str, language: Language) -> bool:
    forms = vocabulary(language).lemmas.values()
    is_form = any(fold(letters) in known for known in forms) or bool(readings(fold(letters), language))
    return is_form or any(known_lemma(letters, part, language) for part in ("NOUN", "ADJ"))


def _step(above: Row, row: Row) -> float:
    """How far below it lies. 0 at the top of a page or a column."""
    return max(0.0, row.middle - above.middle) if above.page == row.page else 0.0


def _halves(line: str, more: str) -> tuple[str, str] | None:
    start, end = BROKEN_WORD.search(line[-60:]), WORD.match(more)
    return (start[1].lower(), end[0].lower()) if start and end else None
