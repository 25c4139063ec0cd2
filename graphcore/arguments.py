"""Checks on what callers pass, made before anything is stored."""

import uuid
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Struct

from graphcore.errors import InputError
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Profile, Role, Turn

LONGEST_TEXT = 20_000
LONGEST_NAME = 200
YEARS = range(1850, 2200)

Shape = TypeVar("Shape")


class _TurnArguments(Struct, forbid_unknown_fields=True):
    text: str
    said_at: datetime | None = None
    turn_id: str | None = None
    session: str | int | None = None
    speaker: str | None = None
    role: Role = "patient"


def shaped(what: str, given: object, shape: type[Shape]) -> Shape:
    try:
        return msgspec.convert(given, shape)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{what} cannot be used: {error}.") from None


def checked_text(what: str, text: object, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {type(text).__name__}.")
    if len(text) > longest:
        raise InputError(f"{what} has {len(text):,} characters; the limit is {longest:,}.")
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InputError(f"{what} is not valid Unicode; check the encoding that it was read with.") from None
    return text


def checked_name(what: str, name: object, longest: int = LONGEST_NAME) -> str:
    text = checked_text(what, name, longest)
    if not text.strip():
        raise InputError(f"{what} is empty.")
    return text


def checked_count(k: object) -> int:
    if not isinstance(k, int) or k < 0:
        raise InputError("k must be a whole number, 0 or more.")
    return k


def check_years(*days: date | None) -> None:
    for day in days:
        if day and day.year not in YEARS:
            raise InputError(f"The year {day.year} is outside {YEARS.start}–{YEARS.stop - 1}.")


def moment(given: datetime | str | None, profile: Profile) -> datetime:
    """In UTC. None is the clock, and a time with no zone is in the patient's."""
    if given is None:
        return datetime.now(UTC)
    time = shaped("The time", given, datetime)
    check_years(time)
    return (time if time.tzinfo else time.replace(tzinfo=ZoneInfo(profile.timezone))).astimezone(UTC)


def new_turn(arguments: Mapping[str, Any], profile: Profile) -> Turn:
    """A turn from the arguments of `add`. Its arrival is set when it is stored."""
    given = shaped("The turn", arguments, _TurnArguments)
    return Turn(
        id=uuid.uuid4().hex if given.turn_id is None else checked_name("The turn's id", given.turn_id),
        text=checked_name("The turn", given.text, LONGEST_TEXT),
        said_at=moment(given.said_at, profile),
        arrival=0,
        role=given.role,
        session=None if given.session is None else checked_name("The session", str(given.session)),
        speaker=None if given.speaker is None else checked_name("The speaker", given.speaker),
        language=profile.language,
    )


def stated_profile(
    language: str | None, timezone: str | None, country: str | None, born: date | str | None
) -> dict[str, Any]:
    """The fields of a profile that the caller gave."""
    stated: dict[str, Any] = {}
    if language is not None:
        stated["language"] = str(language).lower().replace("_", "-").partition("-")[0]
        if stated["language"] not in LANGUAGES:
            raise InputError(f"The language {language!r} is not one of {', '.join(LANGUAGES)}.")
    if timezone is not None:
        try:
            stated["timezone"] = ZoneInfo(str(timezone)).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(f"{timezone!r} is not a time zone; give one such as 'Europe/Rome'.") from None
    if country is not None:
        code = checked_text("The country", country).upper()
        if not (len(code) == 2 and code.isascii() and code.isalpha()):
            raise InputError(f"{country!r} is not a two-letter country code such as 'GB' or 'IT'.")
        stated["country"] = "GB" if code == "UK" else code
    if born is not None:
        stated["born"] = shaped(
            "The date of birth", born.date() if isinstance(born, datetime) else born, date
        )
        check_years(stated["born"])
    return stated
