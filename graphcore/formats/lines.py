"""One line of a text file, taken apart: its date, the label that may be a speaker's name, and its words."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from graphcore.errors import InputError
from graphcore.formats.stamps import Stamp, find_stamp
from graphcore.formats.words import layout_words, weekdays, words_of

MOST_LINES = 2_000_000
LONGEST_HEADING = 120
LONGEST_LABEL_WORDS = 6

Separator = Literal["colon", "tab", "loose"]

# A time with no date may be the hour or a place in the recording, so it is dropped.
TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?: ?[AaPp]\.?[Mm]\b\.?)?"
_TIMES = rf"{TIME}(?: ?(?:-->|[-–]) ?{TIME})?"
_BRACKETED = rf"[\[(<#]{_TIMES}[\])>#]"
_LABEL = r"(?P<label>[^\W\d_][\w.'’/ -]{0,40}?(?: \([^\W\d_][\w.'’ -]{0,30}\))?)"
_BULLET = r"(?:[-*>•] |\d{1,4}[.)]?\s)?"
_NAMED = rf"{_BULLET}[*_\[]{{0,2}}{_LABEL}[*_\]]{{0,2}}(?:\s?{_BRACKETED}|\s{_TIMES})?[*_]{{0,2}}"
_SAID = rf"(?:{_BRACKETED}\s?)?(?P<text>.*)"

LEADING_TIME = re.compile(rf"{_BRACKETED}\s?(?:[-–—] )?|(?P<bare>{_TIMES})(?:\s[-–—|]\s|\s|$)")
LABELLED: dict[Separator, re.Pattern[str]] = {
    "colon": re.compile(rf"{_NAMED} ?(?!(?<=\d):\d|://)[:：](?:[*_]{{2}})?\s?{_SAID}"),
    "tab": re.compile(rf"{_NAMED}\t(?:{_TIMES}\t)?{_SAID}"),
    "loose": re.compile(rf"{_NAMED}(?: [-–—] |$){_SAID}"),
}
AFTER_LEADING_DATE = re.compile(r"[\])]\s?(?:[-–—:] )?|\s?[-–—:|]\s|\t")
LINE_BREAK = re.compile(r"\r\r?\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
RULE = re.compile(r"[-=_*#~—\s]*")
# A terminal's colours, and byte-order and direction marks.
COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m")
INVISIBLE = re.compile(rf"[\ufeff\u200e\u200f]|{COLOURS.pattern}")


class Line(Struct):
    number: int
    text: str
    """All of it but a leading date or time."""
    after_gap: bool
    indented: bool
    stamp: Stamp | None = None
    is_heading: bool = False
    """Only a date, with words such as "Session 3, Tuesday". `text` is then the whole line."""
    label: str | None = None
    name: tuple[str, ...] = ()
    """The label's words, as they are compared."""
    separator: Separator | None = None
    said: str = ""
    """What follows the label."""


def text_lines(text: str) -> list[str]:
    lines = LINE_BREAK.split(text, MOST_LINES)
    if len(lines) > MOST_LINES:
        raise InputError(f"it has more than {MOST_LINES:,} lines: split it.")
    return lines


def read_lines(text: str, start: int = 1) -> Iterator[Line]:
    """Those that hold something."""
    after_gap = True
    for number, raw in enumerate(text_lines(INVISIBLE.sub("", text)), start):
        tidy = "\t".join(filter(None, (" ".join(cell.split()) for cell in raw.split("\t"))))
        if RULE.fullmatch(tidy):
            after_gap = True
            continue
        line = Line(number, tidy, after_gap, indented=raw[0].isspace())
        _take_date(line)
        if not line.is_heading:
            _take_label(line)
        if line.text:
            yield line
        after_gap = not line.text


def _take_date(line: Line) -> None:
    found = find_stamp(line.text[:LONGEST_HEADING], line.number)
    if not found:
        return
    stamp, start, end = found
    before, after = line.text[:start], line.text[end:]
    if len(line.text) <= LONGEST_HEADING and only_heading_words(f"{before} {after}"):
        line.stamp, line.is_heading = stamp, True
    elif weekdays().issuperset(words_of(before)):
        mark = AFTER_LEADING_DATE.match(after)
        if mark or LABELLED["colon"].match(after.lstrip()):
            line.stamp, line.text = stamp, after[mark.end() if mark else 0 :].lstrip()


def only_heading_words(text: str) -> bool:
    known = layout_words()
    return all(
        word.isdigit() or word in known.headings or word in known.fillers or word in weekdays()
        for word in words_of(text)
    )


def _take_label(line: Line) -> None:
    time = LEADING_TIME.match(line.text)
    rest = line.text[time.end() :] if time else line.text
    for separator, pattern in LABELLED.items():
        match = pattern.match(rest)
        if match and 0 < len(name := words_of(match["label"])) <= LONGEST_LABEL_WORDS:
            line.label, line.name = match["label"].strip(), name
            line.separator, line.said = separator, match["text"]
            break
    # "3:30 is when I wake" keeps its first word.
    if time and not (time["bare"] and rest):
        line.text = rest
