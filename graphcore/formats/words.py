"""The words of a transcript's layout. A file may mix languages, so all are read as one."""

import re
import unicodedata
from functools import cache
from typing import Literal

from msgspec import Struct

from graphcore.extract.lexicon.people import people
from graphcore.model.parse import LANGUAGES
from graphcore.model.text import fold
from graphcore.model.truth import Role
from graphcore.resources import read_data

SHORTEST_ABBREVIATION = 3


class LayoutWords(Struct, frozen=True):
    patients: frozenset[str]
    clinicians: frozenset[str]
    agents: frozenset[str]
    patient_initials: frozenset[str]
    clinician_initials: frozenset[str]
    headings: frozenset[str]
    columns: frozenset[str]
    other_dates: frozenset[str]
    fillers: frozenset[str]
    prose: frozenset[str]
    name_particles: frozenset[str]
    chat_notices: frozenset[str]
    meeting_notices: frozenset[str]


class ColumnWords(Struct, frozen=True):
    """Where a header has words of two kinds, as "Message date" does, the first kind wins."""

    patient: list[str]
    date: list[str]
    time: list[str]
    role: list[str]
    speaker: list[str]
    text: list[str]
    session: list[str]


class _TableWords(Struct, frozen=True):
    headers: ColumnWords


Notices = Literal["chat_notices", "meeting_notices"]


class _Calendar(Struct, frozen=True, rename="upper"):
    """The names by their numbers."""

    month: dict[str, list[str]]
    weekday: dict[str, list[str]]


class _TimeWords(Struct, frozen=True):
    values: _Calendar


@cache
def layout_words() -> LayoutWords:
    languages = [read_data(f"{language}/transcripts", LayoutWords) for language in LANGUAGES]
    return LayoutWords(
        *(
            frozenset().union(*(getattr(one, name) for one in languages))
            for name in LayoutWords.__struct_fields__
        )
    )


@cache
def column_words() -> list[tuple[str, str]]:
    """Each kind of column with a name for it."""
    languages = [read_data(f"{language}/transcripts", _TableWords).headers for language in LANGUAGES]
    kinds = ColumnWords.__struct_fields__
    return [(kind, name) for kind in kinds for headers in languages for name in getattr(headers, kind)]


def without_notices(line: str, kind: Notices) -> str:
    """Without what the program wrote, such as "<Media omitted>"."""
    return _notices(kind).sub("", line)


@cache
def _notices(kind: Notices) -> re.Pattern[str]:
    return re.compile("|".join(sorted(getattr(layout_words(), kind))), re.IGNORECASE)


@cache
def month_numbers() -> dict[str, int]:
    return {
        short: int(number)
        for calendar in _calendars()
        for number, names in calendar.month.items()
        for short in _abbreviations(names)
    }


@cache
def weekdays() -> frozenset[str]:
    names = [name for calendar in _calendars() for names in calendar.weekday.values() for name in names]
    return frozenset(_abbreviations(names))


def words_of(text: str) -> tuple[str, ...]:
    """Names are compared in this form, so that "DR. PÉREZ" is "Dr Perez"."""
    return tuple(re.findall(r"[^\W_]+", fold(unicodedata.normalize("NFKC", text))))


def is_person_word(word: str) -> bool:
    return bool(role_named(word)) or any(word in people(language, False) for language in LANGUAGES)


def role_named(label: str) -> Role | None:
    """The role that a speaker's label states: "Client", "Dr Rossi", "Anna (patient)"."""
    words = words_of(label)
    known = layout_words()
    roles: dict[Role, frozenset[str]] = {
        "clinician": known.clinicians,
        "agent": known.agents,
        "patient": known.patients,
    }
    # "Patient's mother" and "Madre del paziente" are not the patient.
    bracketed = words_of(label.partition("(")[2])
    for role, names in roles.items():
        if names.intersection(words) and (role != "patient" or _only_a_title(bracketed or words, names)):
            return role
    return None


def _only_a_title(words: tuple[str, ...], titles: frozenset[str]) -> bool:
    return all(word in titles or word in layout_words().fillers or word.isdigit() for word in words)


def _calendars() -> list[_Calendar]:
    return [read_data(f"{language}/time", _TimeWords).values for language in LANGUAGES]


def _abbreviations(names: list[str]) -> list[str]:
    return [
        name[:length] for name in map(fold, names) for length in range(SHORTEST_ABBREVIATION, len(name) + 1)
    ]
