"""Day One journals, exported as text or JSON.

All the words are the writer's, and each paragraph is a turn.
"""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Struct

from graphcore.clinic.translations import Problem
from graphcore.extract.lexicon.transcripts import is_heading_word, words_of
from graphcore.importers.lines import INVISIBLE, LONGEST_HEADING, RULE, text_lines
from graphcore.importers.timestamps import Stamp, find_stamp
from graphcore.importers.transcript import Transcript, Utterance
from graphcore.model.validation import shaped

# Above each entry: "<tab>Date:<tab>12 March 2024 at 21:15:02 CET", then the weather and the place.
FIELD = re.compile(r"\s{0,8}(?P<name>[^\W\d_][\w ]{1,20}):\t(?P<value>.*)")
MEDIA = re.compile(r"!\[[^\[\]]{0,200}\]\([^()]{0,500}\)")
MARKDOWN = re.compile(r"^#{1,6} |\\(?=[^\w\s]|_)")


class _Entry(Struct, rename="camel"):
    creation_date: datetime
    text: str = ""
    time_zone: str | None = None


def read_journal_text(text: str) -> Transcript | None:
    """Read Day One's text export. None if the text is something else."""
    opening = text.lstrip("\r\n").partition("\n")[0][:LONGEST_HEADING]
    if not opening.startswith("\t") or not _date(opening, 1):
        return None
    transcript = Transcript()
    stamp, in_fields = None, False
    for number, line in enumerate(text_lines(INVISIBLE.sub("", text)), start=1):
        if date := _date(line, number):
            stamp, in_fields = date, True
        elif line.startswith("\t") and FIELD.fullmatch(line) and not in_fields:
            raise Problem("entry_date", line=number)
        elif in_fields and FIELD.fullmatch(line):
            transcript.titles.append(" ".join(line.split()))
        elif line.strip():
            in_fields = False
            _take_paragraph(line, stamp, number, transcript)
    transcript.titles = list(dict.fromkeys(transcript.titles))
    return transcript


def read_journal_json(content: Any) -> Transcript | None:
    """Read Day One's JSON export. None if the content is something else."""
    listed = content.get("entries") if isinstance(content, dict) else None
    if not (
        listed and isinstance(listed, list) and isinstance(listed[0], dict) and "creationDate" in listed[0]
    ):
        return None
    transcript = Transcript()
    for number, entry in enumerate(shaped("the journal", listed, list[_Entry]), start=1):
        moment = entry.creation_date
        # The time is in UTC, and the entry belongs to the writer's own day.
        with suppress(ZoneInfoNotFoundError, ValueError, OverflowError, OSError):
            moment = moment.astimezone(ZoneInfo(entry.time_zone or "UTC"))
        found = find_stamp(moment.isoformat(), number)
        for line in text_lines(entry.text):
            _take_paragraph(line, found[0] if found else None, number, transcript)
    return transcript


def _date(line: str, number: int) -> Stamp | None:
    field = FIELD.fullmatch(line.rstrip()) if len(line) <= LONGEST_HEADING else None
    if not field or not all(map(is_heading_word, words_of(field["name"]))):
        return None
    found = find_stamp(" ".join(field["value"].split()), number)
    return found[0] if found else None


def _take_paragraph(line: str, stamp: Stamp | None, number: int, transcript: Transcript) -> None:
    words = MARKDOWN.sub("", MEDIA.sub("", line)).strip()
    if not RULE.fullmatch(words):
        transcript.utterances.append(Utterance([words], None, stamp, line=number))
