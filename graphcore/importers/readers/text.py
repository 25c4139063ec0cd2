"""Text files: a transcript with speakers' names, or the patient's own prose.

It also decides which dates in a text say when it was spoken, and which are part of what somebody recalls.
"""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date

from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import first_names, is_capitalised, role_named, words_of
from graphcore.importers.dialogue_layout import read_dialogue
from graphcore.importers.lines import (
    SHORTEST_WRAPPED,
    Line,
    ends_sentence,
    read_lines,
    starts_afresh,
    usual_gap,
)
from graphcore.importers.speaker_labels import is_field, names_a_person, speakers_by_line
from graphcore.importers.speakers import NO_NAMES, WHO_SPEAKS
from graphcore.importers.timestamps import Stamp
from graphcore.importers.titles import (
    has_heading_word,
    heads_notes,
    is_bare_title,
    is_full_name_field,
    reads_as_speech,
    stated_name,
    title_stamp,
    without_notices,
)
from graphcore.importers.transcript import ImportOptions, Transcript, Utterance
from graphcore.model.transcript import Doubt

LONGEST_TITLES = 400
"""More characters than this above the first speaker may be prose that quotes somebody."""
QUESTION_SHARE = 0.25
"""Lines that open with a dash are a dialogue, not a list, if this share of them are questions."""
NAMED_SHARE = 0.3
"""Prose is doubted if the same few names open this share of its lines."""

OPENING_NAME = re.compile(r"(?P<mark>\W{0,3})(?P<name>[^\W\d_]{2,30})")

MOST_DAYS_BACK = 366
"""A date that is earlier than the one above by more than this is probably one that somebody recalls."""
HEADING_MARKS = ("# ", "##", "==", "--", "**")


def read_text(text: str, options: ImportOptions) -> Transcript:
    transcript = Transcript()
    lines = without_notices(read_lines(text), transcript)
    speakers = {} if options.plain else speakers_by_line(lines, options)
    keep_spoken_dates(lines, speakers, options.day, transcript)
    if not speakers:
        if not options.plain:
            _check_one_writer(lines, transcript)
        _read_prose(lines, transcript)
        return transcript
    first = min(speakers)
    above = sum(len(line.text) for line in lines if line.number < first and not is_field(line))
    if above > LONGEST_TITLES and not options.speakers:
        raise InputError(
            f"the first speaker is on line {first}, after a long text with no speaker: give --speaker "
            "NAME if it is a dialogue, or --plain if all the words are the patient's."
        ).shown_as("late_speaker", line=first)
    read_dialogue(lines, speakers, options, transcript)
    return transcript


def _check_one_writer(lines: Sequence[Line], transcript: Transcript) -> None:
    """Refuse or report text that seems to have several speakers, since prose is all given to the patient."""
    dashed = [line for line in lines if line.text.startswith(("-", "–", "—"))]
    questions = sum(line.text.endswith("?") for line in dashed)
    if 2 * len(dashed) > len(lines) and questions > 1 and questions >= QUESTION_SHARE * len(dashed):
        raise InputError(NO_NAMES.format(line=dashed[1].number)).shown_as("no_speakers")
    named = Counter(name for line in lines if (name := _opening_name(line)))
    recurring = [count for count in named.values() if count > 1]
    if len(recurring) > 1 and sum(recurring) >= NAMED_SHARE * len(lines):
        raise InputError(
            f"the same names open many of its lines, so it looks like a dialogue, {WHO_SPEAKS}"
        ).shown_as("no_speakers")
    for line in lines:
        if heads_notes(line) and role_named(str(line.label)) == "clinician":
            raise InputError(
                f"line {line.number} starts a clinician's notes, and nothing marks which words are the "
                "patient's: remove the notes, or give --plain if all the words are the patient's."
            ).shown_as("notes_in_file", line=line.number)
        if line.separator == "colon" and is_capitalised(str(line.label)) and names_a_person(line):
            transcript.doubts.append(Doubt(line.number, line.whole, "kept_as_words"))


def _opening_name(line: Line) -> str | None:
    """The first name or title that opens the line, if it is set off by marks or the line is no sentence."""
    opening = OPENING_NAME.match(line.text)
    if not opening or not opening["name"][0].isupper():
        return None
    is_set_off = opening["mark"] or (len(line.text) < SHORTEST_WRAPPED and not ends_sentence(line.text))
    is_name = first_names().intersection(words_of(opening["name"])) or role_named(opening["name"])
    return opening["name"] if is_set_off and is_name else None


def _read_prose(lines: Sequence[Line], transcript: Transcript) -> None:
    """Make each paragraph a turn. Only sure headings are left out, as any other line may disclose a risk."""
    stamp: Stamp | None = None
    wrapped = False
    for line in lines:
        stamp = line.stamp or stamp
        if line.is_heading:
            wrapped = False
        elif not wrapped and is_bare_title(line):
            transcript.titles.append(line.text)
        else:
            if line.gap or line.stamp or not wrapped:
                transcript.utterances.append(Utterance([], None, stamp, line=line.number))
            transcript.utterances[-1].parts.append(line.text)
            wrapped = len(line.text) >= SHORTEST_WRAPPED and not ends_sentence(line.text)


def keep_spoken_dates(
    lines: Sequence[Line], speakers: Mapping[int, str], day: date | None, transcript: Transcript
) -> None:
    """Turn each recalled date back into words, so that it dates nothing.

    `speakers` is empty for prose, and `day` is the date that the user gave.
    """
    dates = _Dates(lines, speakers)
    has_begun = False
    for above, line, below in zip([None, *lines], lines, [*lines[1:], None], strict=False):
        if line.stamp and line.number not in speakers:
            if not (above and has_begun):
                is_date = dates.opens_the_file(line)
            elif not line.is_heading:
                is_date = dates.opens_an_entry(line, line.stamp)
            else:
                is_date = dates.heads_a_session(above, line, below, line.stamp)
                if is_date and not dates.is_sure_heading(above, line, line.stamp, day):
                    transcript.doubts.append(Doubt(line.number, line.whole, "date_as_heading"))
            if not is_date:
                if has_begun or not speakers:
                    transcript.doubts.append(Doubt(line.number, line.whole, "date_as_words"))
                line.is_heading, line.stamp, line.text = False, None, line.whole
                line.label, line.name, line.separator = None, (), None
        if stamp := line.stamp or (None if has_begun else title_stamp(line)):
            dates.latest = max(stamp.readings.values(), default=dates.latest)
            dates.is_latest_bare = not has_heading_word(line)
        has_begun = has_begun or _is_said(line, speakers)


def _is_said(line: Line, speakers: Mapping[int, str]) -> bool:
    if speakers:
        return line.number in speakers and not stated_name(line)
    is_title = has_heading_word(line) or (is_capitalised(line.text) and not ends_sentence(line.text))
    return not line.is_heading and (reads_as_speech(line) or not is_title)


class _Dates:
    """How the file writes its dates, and the latest of them so far."""

    def __init__(self, lines: Sequence[Line], speakers: Mapping[int, str]) -> None:
        self.speakers, self.gap = speakers, usual_gap(lines, speakers)
        self.count = sum(bool(line.stamp) for line in lines)
        self.dates_each_turn = 2 * sum(bool(line.stamp) for line in lines if line.number in speakers) > len(
            speakers
        )
        self.latest: date | None = None
        self.is_latest_bare = False
        """It had no word such as "Date" or "Session" beside it."""

    def opens_the_file(self, line: Line) -> bool:
        """Whether a date above all speech dates the file.

        In "3 May 1990 I left" it does only if others do too.
        """
        if not line.is_stamp_unmarked:
            return True
        return not self.speakers and (self.count > 1 or bool(line.stamp and line.stamp.clock))

    def opens_an_entry(self, line: Line, stamp: Stamp) -> bool:
        """Whether a date in front of words with no speaker says when they were written."""
        if self.speakers:
            return self.dates_each_turn
        return bool(stamp.clock) or (
            _is_recent(stamp, self.latest) if self.latest else not line.is_stamp_unmarked
        )

    def heads_a_session(self, above: Line, line: Line, below: Line | None, stamp: Stamp) -> bool:
        """Whether a date alone on its line, after somebody has spoken, starts a new session."""
        if above.number in self.speakers and not above.said:
            return False
        if _is_titled(above, line):
            return True
        if not below or not starts_afresh(line, above) or (ends_sentence(line.text) and not line.gap):
            return False
        if self.speakers and below.number not in self.speakers and reads_as_speech(below):
            return False
        if self._stands_apart(line) and (self.speakers or not self.latest):
            return True
        return (self.is_latest_bare or self._stands_apart(line)) and _is_recent(stamp, self.latest)

    def is_sure_heading(self, above: Line, line: Line, stamp: Stamp, day: date | None) -> bool:
        reference = self.latest or day
        is_near = not reference or _is_recent(stamp, reference)
        return _is_titled(above, line) or (self._stands_apart(line) and is_near)

    def _stands_apart(self, line: Line) -> bool:
        return line.gap > self.gap and not ends_sentence(line.text)


def _is_titled(above: Line, line: Line) -> bool:
    is_under_title = above.is_heading or is_bare_title(above) or is_full_name_field(above)
    return is_under_title or line.text.startswith(HEADING_MARKS) or has_heading_word(line)


def _is_recent(stamp: Stamp, latest: date | None) -> bool:
    """Whether the date is not long before the latest one. An invalid date passes, so that it is reported."""
    days = stamp.readings.values()
    return not days or (latest is not None and (latest - max(days)).days <= MOST_DAYS_BACK)
