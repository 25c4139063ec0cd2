"""Splits each line of a text file into its date, a label that may be a speaker's name, and its words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import (
    first_names,
    is_capitalised,
    is_heading_word,
    layout_words,
    month_numbers,
    notices,
    split_aside,
    weekdays,
    words_of,
)
from graphcore.importers.timestamps import Stamp, find_stamp

MOST_LINES = 2_000_000
LONGEST_HEADING = 120
LONGEST_LABEL_WORDS = 6
"""Unless it is written as a name: people add their job and their employer to the one that they show."""
SHORTEST_WRAPPED = 40
"""A shorter line was ended by its writer, not by the margin."""

Name = tuple[str, ...]
"""A label's words, in the form in which they are compared."""
Separator = Literal["colon", "timed", "tab", "loose"]
"""What parts a label from the words. A `timed` label has only a time beside it, as in Teams and Otter.

A `loose` one stands before a dash, in brackets or alone on its line, where any short sentence could stand.
"""

# A time with no date may be the hour or a place in the recording, so it is dropped.
TIME = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,3})?(?: ?[AaPp]\.?[Mm]\b\.?)?"
_TIMES = rf"(?:\d[\d:.,]{{2,14}} ?--> ?\d[\d:.,]{{2,14}}|{TIME}(?: ?(?:-->|[-–]) ?{TIME})?)"
_BRACKETED = rf"[\[(<#]{_TIMES}[\])>#]"
_LABEL = r"(?P<label>[^\s:：\"“«¿¡*_\[][^:：\"“«\t]{0,100}?)"
_OPENING = r"(?:[-*>•] |>> ?|#{1,4} |\d{1,4}[.)]?\s)?[*_\[]{0,2}"
_CLOSING = r"[*_\]]{0,2}"
_REMARK = r"(?: \([a-z ]{1,30}\)(?=:))?"
_NAMED = rf"{_OPENING}{_LABEL}{_CLOSING}(?:\s?{_BRACKETED}{_REMARK}|\s{_TIMES})?[*_]{{0,2}}"
_SAID = rf"(?:{_BRACKETED}\s?)?(?P<text>.*)"
# The colon of a time, a web address or a smiley.
_OTHER_COLON = r"(?<=\d):\d|://|:-?[()]+(?:\s|$)"

LEADING_TIME = re.compile(rf"{_BRACKETED}:?\s?(?:[-–—] )?|(?P<bare>{_TIMES})(?:\s[-–—|]\s|\s|$)")
TRAILING_TIME = re.compile(rf" ?(?:\[{_TIMES}\]|#{_TIMES}(?:-\d)?#)$")
MARKDOWN_TIME = re.compile(rf"[#* ]+{_TIMES}\**(?: \{{#[\d:-]+\}})?")
TIME_IN_A_COLUMN = re.compile(rf"\S(?:\s{{2,40}}|\t){TIME}$")
LABELLED: dict[Separator, re.Pattern[str]] = {
    "colon": re.compile(rf"{_NAMED} ?(?!{_OTHER_COLON})[:：](?:[*_]{{2}})?\s?(?:{_TIMES}\t)?{_SAID}"),
    "timed": re.compile(
        rf"{_OPENING}{_LABEL}{_CLOSING}(?: [-–—|•])?(?:\s?{_BRACKETED}|\s{_TIMES})[*_\\]{{0,2}}$(?P<text>)"
    ),
    "tab": re.compile(rf"{_NAMED}\t(?:{_TIMES}\t)?{_SAID}"),
    "loose": re.compile(rf"{_NAMED}(?: [-–—>] |; |(?<=\]) (?![-–—>] )|$){_SAID}"),
}
SENTENCE_IN_LABEL = re.compile(r"\w{5}\. |\w[!?…]+ \w|\w[!…]$")
SENTENCE_END = re.compile(r"[.!?…][\"'”’»)\]]{0,3}$")
AFTER_LEADING_DATE = re.compile(r"[\])]\s?(?:[-–—:] )?|\s?[-–—:|]\s|\t")
HOUR = re.compile(r"\d+(?:[ap]m|h)?")
AFTER_NAME_AND_DATE = re.compile(r"[\])]?(?P<said>: ?.*)?")
LINE_BREAK = re.compile(r"\r\r?\n|[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")
RULE = re.compile(r"[-=_*#~—\s\\]*|&nbsp;")
# A terminal's colours, and byte-order and direction marks.
COLOURS = re.compile(r"\x1b\[[\d;]{0,20}m")
INVISIBLE = re.compile(rf"[\ufeff\u200e\u200f]|{COLOURS.pattern}")


class Line(Struct):
    number: int
    whole: str
    text: str
    """The line without a leading date or time. `whole` has all of it."""
    gap: int
    """How many empty lines and rules stand above it."""
    indented: bool
    width: int
    stamp: Stamp | None = None
    is_heading: bool = False
    """The line has only a date and words such as "Session 3, Tuesday". `text` is then the whole line."""
    is_stamp_unmarked: bool = False
    """Only a space separates the date from the words, so it may be part of their sentence."""
    label: str | None = None
    name: Name = ()
    separator: Separator | None = None
    said: str = ""
    """What follows the label."""
    after_time: bool = False
    """A time opens it, or stands alone on the line above."""
    has_time_column: bool = False
    """It ends in a time that is set off by several spaces or a tab, as only programs write it."""
    after_ending: bool = False
    """The line above said that the recording is over."""


def text_lines(text: str) -> list[str]:
    lines = LINE_BREAK.split(text, MOST_LINES)
    if len(lines) > MOST_LINES:
        raise InputError(f"it has more than {MOST_LINES:,} lines: split it into smaller files.").shown_as(
            "split_file"
        )
    return lines


def read_lines(text: str, start: int = 1) -> Iterator[Line]:
    """Parse the text's lines, skipping those that are empty or hold only a time."""
    gap, after_time, under_name = 1, False, False
    for number, raw in enumerate(text_lines(INVISIBLE.sub("", text)), start):
        tidy = "\t".join(filter(None, (" ".join(cell.split()) for cell in raw.split("\t"))))
        if RULE.fullmatch(tidy) or MARKDOWN_TIME.fullmatch(tidy):
            gap += 1
            continue
        line = Line(number, tidy, tidy, gap, raw[0].isspace(), len(raw.rstrip()), after_time=after_time)
        _take_date(line)
        if not line.is_heading:
            _take_label(line)
        if line.separator == "timed":
            line.has_time_column = bool(TIME_IN_A_COLUMN.search(raw.rstrip()[-LONGEST_HEADING:]))
        elif not line.text and under_name and not gap:
            # Under "Anna  0:05", "3:30" is what she said.
            line.text = tidy
        if line.text:
            yield line
        gap, after_time, under_name = 0 if line.text else max(gap, 1), not line.text, line.has_time_column


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-4:]))


def starts_afresh(line: Line, above: Line | None) -> bool:
    """Whether the line starts a new sentence or paragraph, rather than continuing a wrapped one."""
    return not above or bool(line.gap) or ends_sentence(above.text) or above.is_heading


def usual_gap(lines: Sequence[Line], speakers: Mapping[int, str]) -> int:
    """The median number of empty lines between turns. A wider gap sets a line apart."""
    gaps = sorted([line.gap for line in lines if line.number in speakers][1:])
    return gaps[(len(gaps) - 1) // 2] if gaps else 0


def only_heading_words(text: str) -> bool:
    fillers = layout_words().fillers
    return all(
        HOUR.fullmatch(word) or is_heading_word(word) or word in fillers or word in weekdays()
        for word in words_of(text)
    )


def _take_date(line: Line) -> None:
    found = find_stamp(line.text[:LONGEST_HEADING], line.number)
    if not found:
        return
    stamp, start, end = found
    before, after = line.text[:start], line.text[end:]
    if len(line.text) <= LONGEST_HEADING and only_heading_words(f"{before} {after}"):
        line.stamp, line.is_heading = stamp, True
    elif weekdays().issuperset(words_of(before)):
        mark, rest = AFTER_LEADING_DATE.match(after), after.lstrip()
        label = LABELLED["colon"].match(rest)
        if mark or (label and label["label"][0].isalpha() and _tidy_label(label)):
            line.stamp, line.text = stamp, after[mark.end() if mark else 0 :].lstrip()
        elif after[:1].isspace() and (stamp.clock or not rest[0].islower()):
            line.stamp, line.text, line.is_stamp_unmarked = stamp, rest, True
    elif stamp.clock and (ending := AFTER_NAME_AND_DATE.fullmatch(after)):
        # "Anna (12/03/2024 10:32): I left."
        name = before.rstrip(" \t,([-–—|")
        if ":" not in name and is_capitalised(name) and first_names().intersection(words_of(name)[:1]):
            line.stamp, line.text = stamp, name + (ending["said"] or "")


def _take_label(line: Line) -> None:
    time = LEADING_TIME.match(line.text)
    if line.text.endswith(("]", "#")) and (mark := TRAILING_TIME.search(line.text[-LONGEST_HEADING:])):
        said = line.text.removesuffix(mark[0])
        line.text = said if ends_sentence(said) else line.text
    rest = line.text[time.end() :] if time else line.text
    for separator, pattern in LABELLED.items():
        if (match := pattern.match(rest)) and (label := (time and _sender(match)) or _tidy_label(match)):
            line.label, line.name = label, words_of(label) or (label,)
            line.separator, line.said = separator, match["text"]
            break
    line.after_time = line.after_time or bool(time or (line.stamp and line.stamp.clock))
    # "3:30 is when I wake" keeps its first word.
    if time and not (time["bare"] and rest and "-->" not in time[0]):
        line.text = rest


def _sender(match: re.Match[str]) -> str | None:
    """The name in the "From Anna to Everyone" of Zoom's chat."""
    sender = notices("sender_labels").fullmatch(match["label"]) if match.re is LABELLED["colon"] else None
    return next(filter(None, sender.groups())) if sender and match["label"][0].isupper() else None


def _is_long_name(name: str) -> bool:
    return is_capitalised(name) and not name.isupper()


def _tidy_label(match: re.Match[str]) -> str | None:
    """The label without its markup, or None if it is too long, holds a sentence, or is a day ("12 March")."""
    if match["label"].isalpha() and not match.start("label"):
        return match["label"]
    label = match["label"].replace("*", "").replace("\\", "").strip()
    if label.count("[") > label.count("]"):
        label += "]"
    name = split_aside(label)[0]
    words = words_of(name)
    if SENTENCE_IN_LABEL.search(name) or (len(words) > LONGEST_LABEL_WORDS and not _is_long_name(name)):
        return None
    if any(word in month_numbers() for word in words):
        written = words_of(match.string[: match.end("label")])
        figures = [word for word in written if word[0].isdigit()]
        if figures and all(
            word in figures or word in month_numbers() or word in weekdays() for word in written
        ):
            return None
    return label
