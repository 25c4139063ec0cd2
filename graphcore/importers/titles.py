"""The lines of a text that nobody said: titles, fields, headings of notes, and programs' notices."""

import re
from collections.abc import Iterable

from graphcore.extract.lexicon.transcripts import (
    first_names,
    is_capitalised,
    is_heading_word,
    layout_words,
    notices,
    role_named,
    words_of,
)
from graphcore.importers.lines import (
    LONGEST_HEADING,
    LONGEST_LABEL_WORDS,
    SHORTEST_WRAPPED,
    Line,
    ends_sentence,
    only_heading_words,
    read_lines,
)
from graphcore.importers.speaker_labels import is_field
from graphcore.importers.timestamps import Stamp, find_stamp
from graphcore.importers.transcript import Transcript
from graphcore.model.transcript import Doubt
from graphcore.model.truth import Role

LONGEST_NOTICE = 300
LONGEST_TITLE_WORDS = 12
SHORTEST_SPEECH_WORDS = 3
AFTER_NAME = re.compile(r"[,(;|\t]| [-–—] ")


def take_titles(text: str, transcript: Transcript, start: int = 1) -> Stamp | None:
    """Record the lines above a table, subtitles or a chat as titles, and return a heading's date, if any."""
    stamp = None
    for line in read_lines(text, start):
        if line.is_heading:
            stamp = line.stamp
        else:
            take_title(line, transcript)
    return stamp


def take_title(line: Line, transcript: Transcript) -> None:
    """Leave the line out, but keep the session's date or the patient's name if it states one."""
    take_undated_title(line, transcript)
    if stamp := title_stamp(line):
        transcript.title_stamps.append(stamp)


def take_undated_title(line: Line, transcript: Transcript) -> None:
    """Like `take_title`, but ignore any date in the line."""
    if reads_as_speech(line):
        transcript.doubts.append(Doubt(line.number, line.whole, "left_out"))
    transcript.titles.append(line.whole if line.stamp else line.text)
    if (stated := stated_name(line)) and stated[0] == "patient":
        transcript.names.append(stated[1])


def take_margins(margins: str, transcript: Transcript) -> None:
    """List a document's page headers and footers as left out. A date in them may be that of its printing."""
    outside = Transcript()
    for line in read_lines(margins):
        take_undated_title(line, outside)
    transcript.titles += dict.fromkeys(outside.titles)
    transcript.names += outside.names


def without_notices(lines: Iterable[Line], transcript: Transcript) -> list[Line]:
    """The lines without notices such as "Anna stopped transcription", which are recorded as titles."""
    kept: list[Line] = []
    ended = is_wrapped = False
    for line in lines:
        is_turn = line.separator == "colon" and line.said and len(line.name) == 1
        bare = "" if is_turn or len(line.text) > LONGEST_NOTICE else line.text.strip("#*_[]()-= ")
        is_ending = bool(notices("endings").fullmatch(bare))
        is_rest = is_wrapped and not line.gap and not line.label
        if is_ending or is_rest or notices("meeting_notices").fullmatch(bare):
            transcript.titles.append(line.text)
            ended = ended or is_ending
            is_wrapped = len(bare) > 2 * SHORTEST_WRAPPED and not ends_sentence(bare)
        else:
            line.after_ending, ended, is_wrapped = ended, False, False
            kept.append(line)
    return kept


def stated_name(line: Line) -> tuple[Role, str] | None:
    """The role and the name in a field such as "Client: Anna Rossi, 54" or "Name: Anna Rossi"."""
    if line.separator not in ("colon", "tab") or len(line.said) > LONGEST_HEADING:
        return None
    known = layout_words()
    title = [word for word in line.name if word not in known.name_fields]
    role = role_named(" ".join(title)) if title else "patient"
    name = AFTER_NAME.split(line.said)[0].strip("*_ ")
    words = words_of(name)
    if not role or not 0 < len(words) <= LONGEST_LABEL_WORDS or (not title and not is_field(line)):
        return None
    is_remark = known.greetings.intersection(words[:1]) or re.search(r"[?!…]", line.said)
    is_name = is_capitalised(name) or (name.islower() and words[0] in first_names() and len(words) == 2)
    return (role, name) if is_name and not is_remark else None


def is_full_name_field(line: Line) -> bool:
    """Whether it is one such as "Client: Anna Rossi", which nobody would say."""
    stated = stated_name(line)
    return bool(stated and " " in stated[1] and not stated[1].isupper() and not ends_sentence(line.text))


def reads_as_speech(line: Line) -> bool:
    """Whether a line that stands where titles do may be somebody's words."""
    known = layout_words()
    text = line.said if is_field(line) else line.text
    words = words_of(text[:LONGEST_NOTICE])
    # "Mia Vale" is a name, though "mia" is a pronoun too.
    is_personal = known.first_person.intersection(words) and not text.istitle()
    if is_personal and len(words) >= SHORTEST_SPEECH_WORDS:
        return True
    is_formal = any(is_heading_word(word) or word in known.fields | known.other_dates for word in words)
    if is_field(line) or (is_formal and len(words) <= LONGEST_TITLE_WORDS):
        return False
    is_list = 3 * text.count(",") >= len(words)
    is_running_text = len(words) > LONGEST_TITLE_WORDS or (text.islower() and " " in text)
    return (ends_sentence(text) and not is_capitalised(text)) or (is_running_text and not is_list)


def heads_notes(line: Line) -> bool:
    """Whether the label is one such as "Therapist's notes", "Note cliniche" or "Summary"."""
    known, label = layout_words(), line.label or ""
    if known.notes.isdisjoint(line.name) or label[0].islower() or ends_sentence(label):
        return False
    if line.separator == "loose" and line.said:
        return False
    lists = (known.notes, known.qualifiers, known.fillers, known.sessions, known.patients, known.clinicians)
    return (
        is_capitalised(label)
        or all(
            word == "s" or word in first_names() or any(word in listed for listed in lists)
            for word in line.name
        )
        or role_named(label) == "clinician"
    )


def title_stamp(line: Line) -> Stamp | None:
    """The date of "Interview with Anna, 12 March 2024", and not of "Date of birth: 3 May 1950"."""
    if not has_heading_word(line) or layout_words().other_dates.intersection(words_of(line.text)):
        return None
    if line.stamp:
        return line.stamp
    found = find_stamp(line.text, line.number)
    return found[0] if found else None


def is_bare_title(line: Line) -> bool:
    """Whether it is one such as "Session 4" or "Page 2 of 3"."""
    return not ends_sentence(line.text) and has_heading_word(line) and only_heading_words(line.text)


def has_heading_word(line: Line) -> bool:
    return len(line.text) <= LONGEST_HEADING and any(map(is_heading_word, words_of(line.text)))
