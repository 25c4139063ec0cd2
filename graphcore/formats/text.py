"""Text files: a "Name: text" transcript, or the patient's own prose."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise, takewhile

from graphcore.errors import InputError
from graphcore.formats.labels import Name, is_field, speakers_by_line
from graphcore.formats.lines import LONGEST_HEADING, Line, only_heading_words, read_lines
from graphcore.formats.speakers import is_called
from graphcore.formats.stamps import Stamp, find_stamp
from graphcore.formats.transcript import ImportOptions, Transcript, Utterance
from graphcore.formats.words import layout_words, role_named, words_of

LONGEST_TITLES = 400
"""More characters than this above the first speaker may be prose that quotes somebody."""
SHORTEST_WRAPPED = 40
"""In prose, a shorter line was ended by its writer, not by the margin."""
MOST_NAMESAKES = 10

SENTENCE_END = re.compile(r"[.!?…][\"'”’»)\]]{0,3}$")
FOOTER = re.compile(r"Transcribed by (?:https?://)?\w+\.(?:ai|com|io)/?", re.IGNORECASE)
HEADING_MARKS = ("# ", "##", "==", "--", "**")


def read_text(text: str, options: ImportOptions) -> Transcript:
    lines = list(read_lines(text))
    footers = [lines.pop().text] if lines and FOOTER.fullmatch(lines[-1].text) else []
    transcript = _transcript(lines, options)
    transcript.titles += footers
    return transcript


def _transcript(lines: Sequence[Line], options: ImportOptions) -> Transcript:
    speakers = {} if options.plain else speakers_by_line(lines, options)
    _keep_true_headings(lines, min(speakers, default=0))
    if not speakers:
        return _prose(lines)
    above = list(takewhile(lambda line: line.number not in speakers, lines))
    if not options.speakers and sum(len(line.text) for line in above if not is_field(line)) > LONGEST_TITLES:
        raise InputError(
            f"the first speaker is on line {min(speakers)}, below a long text: give --speaker NAME to leave "
            "that text out, or --plain if all the words are the patient's."
        )
    return _dialogue(lines, speakers)


def take_titles(text: str, transcript: Transcript, start: int = 1) -> Stamp | None:
    """Take what stands above a table, cues or a chat. The stamp is that of a heading among it."""
    stamp = None
    for line in read_lines(text, start):
        if line.is_heading:
            stamp = line.stamp
        else:
            _take_title(line, transcript)
    return stamp


def _keep_true_headings(lines: Sequence[Line], first_spoken: int) -> None:
    """A date that the margin put on a line of its own ("I was born on / 3 May 1950") dates no session."""
    for before, line in pairwise(lines):
        if line.is_heading and line.number > first_spoken and not (line.after_gap or before.is_heading):
            titled = (
                line.text.startswith(HEADING_MARKS) or _has_heading_word(line) or _has_heading_word(before)
            )
            if not (titled or ends_sentence(before.text)):
                line.is_heading, line.stamp = False, None


def _prose(lines: Sequence[Line]) -> Transcript:
    """A turn a paragraph. Only what is surely a heading is left out: any other line may be a disclosure."""
    transcript = Transcript()
    stamp: Stamp | None = None
    wrapped = False
    for line in lines:
        stamp = line.stamp or stamp
        if line.is_heading:
            wrapped = False
        elif not wrapped and _is_bare_title(line):
            transcript.titles.append(line.text)
        else:
            if line.after_gap or line.stamp or not wrapped:
                transcript.utterances.append(Utterance([], None, stamp))
            transcript.utterances[-1].parts.append(line.text)
            wrapped = len(line.text) >= SHORTEST_WRAPPED and not ends_sentence(line.text)
    return transcript


def _dialogue(lines: Sequence[Line], speakers: Mapping[int, str]) -> Transcript:
    transcript = Transcript()
    utterances = transcript.utterances
    names: dict[Name, list[str]] = {}
    for name in dict.fromkeys(speakers.values()):
        names.setdefault(words_of(name)[:1], []).append(name)
    stamp: Stamp | None = None
    in_header = True
    for line in lines:
        stamp = line.stamp or stamp
        speaker = speakers.get(line.number)
        if line.is_heading:
            in_header = True
        elif speaker and not (in_header and _take_cast(line, names, transcript)):
            utterances.append(Utterance([line.said], speaker, stamp))
            in_header = False
        elif speaker or not utterances or (in_header and is_field(line)):
            _take_title(line, transcript)
        elif line.after_gap and (title_stamp := _title_stamp(line)) and not ends_sentence(line.text):
            stamp, in_header = title_stamp, True
        elif line.after_gap and _is_bare_title(line):
            transcript.titles.append(line.text)
        elif in_header or line.stamp:
            utterances.append(Utterance([line.text], utterances[-1].speaker, stamp))
            in_header = False
        else:
            utterances[-1].parts.append(line.text)
    return transcript


def _take_cast(line: Line, by_first_word: Mapping[Name, list[str]], transcript: Transcript) -> bool:
    """Whether the line is one like "Patient: Anna Rossi", above a dialogue in which Anna speaks.

    "Therapist: Hello Anna" is a greeting, so the name must come first.
    """
    role = role_named(str(line.label))
    if not role or ends_sentence(line.text) or len(line.said) > LONGEST_HEADING:
        return False
    names = by_first_word.get(words_of(line.said)[:1], [])[:MOST_NAMESAKES]
    meant = [name for name in names if words_of(name) != line.name and is_called(name, line.said)]
    transcript.cast.update(dict.fromkeys(meant, role))
    return bool(meant)


def _take_title(line: Line, transcript: Transcript) -> None:
    transcript.titles.append(line.text)
    if stamp := _title_stamp(line):
        transcript.title_stamps.append(stamp)


def _title_stamp(line: Line) -> Stamp | None:
    """The date of "Interview with Anna, 12 March 2024", and not of "Date of birth: 3 May 1950"."""
    if not _has_heading_word(line) or layout_words().other_dates.intersection(words_of(line.text)):
        return None
    found = find_stamp(line.text, line.number)
    return found[0] if found else None


def _has_heading_word(line: Line) -> bool:
    return len(line.text) <= LONGEST_HEADING and not layout_words().headings.isdisjoint(words_of(line.text))


def _is_bare_title(line: Line) -> bool:
    """Such as "Session 4" or "Page 2 of 3"."""
    return not ends_sentence(line.text) and _has_heading_word(line) and only_heading_words(line.text)


def ends_sentence(text: str) -> bool:
    return bool(SENTENCE_END.search(text[-4:]))
