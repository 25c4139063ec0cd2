"""Checks on what callers pass, made before anything is stored."""

import re
import uuid
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any, TypeVar, overload
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Struct

from graphcore.errors import InputError
from graphcore.model.claims import ENTERED_FIELDS
from graphcore.model.ids import SELF, kind_of
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import CHOICES, GOAL_STATES, NO_GOAL, PERSON_KINDS, Correction, Profile, Role, Turn

LONGEST_TEXT = 20_000
LONGEST_NAME = 200
LARGEST_FILE_MB = 50
LONGEST_SHOWN = 80
YEARS = range(1850, 2200)

_PLACE = re.compile(r" - at `\$[\w.\[\]]*`\Z")

Shape = TypeVar("Shape")


class _TurnArguments(Struct, forbid_unknown_fields=True):
    text: str
    said_at: datetime | None = None
    turn_id: str | None = None
    session: str | int | None = None
    speaker: str | None = None
    role: Role = "patient"
    role_presumed: bool = False


@overload
def shaped(what: str, given: object, shape: type[Shape]) -> Shape: ...
@overload
def shaped(what: str, given: object, shape: object) -> Any: ...
def shaped(what: str, given: object, shape: Any) -> Any:
    """Convert the input to that type, or raise an InputError that names `what` and quotes no value."""
    try:
        return msgspec.convert(given, shape)
    except UnicodeError:
        raise _not_unicode(what) from None
    except msgspec.ValidationError as error:
        raise InputError(f"{what} cannot be used: {_without_values(str(error), shape)}.").shown_as(
            "wrong_shape"
        ) from None


def _without_values(message: str, shape: type) -> str:
    """Remove the input that msgspec quotes in its message, since it may be a patient's words."""
    place = found[0] if (found := _PLACE.search(message)) else ""
    if message.startswith(("Invalid enum value", "Invalid value")):
        return f"Not one of the allowed values{place}"
    if message.startswith("Object contains unknown field"):
        fields = ", ".join(getattr(shape, "__struct_fields__", ()))
        return f"Unknown field; the fields are {fields}" if fields and not place else f"Unknown field{place}"
    return message


def shown(name: object) -> str:
    """Quote an id or a setting for a message. Anything that looks like someone's words becomes "…"."""
    text = str(name)
    return repr(text) if len(text) <= LONGEST_SHOWN and len(text.split()) <= 1 else "'…'"


def _not_unicode(what: str) -> InputError:
    return InputError(f"{what} is not valid Unicode; check the encoding that it was read with.").shown_as(
        "not_unicode"
    )


def checked_text(what: str, text: object, longest: int = LONGEST_TEXT) -> str:
    if not isinstance(text, str):
        raise InputError(f"{what} must be text, not {type(text).__name__}.").shown_as("wrong_shape")
    if len(text) > longest:
        raise InputError(
            f"{what} has {len(text):,} characters; the limit is {longest:,}. Shorten it."
        ).shown_as("text_too_long", length=len(text), longest=longest)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise _not_unicode(what) from None
    return text


def checked_name(what: str, name: object, longest: int = LONGEST_NAME) -> str:
    text = checked_text(what, name, longest)
    if not text.strip():
        raise InputError(f"{what} is empty.").shown_as("empty_field")
    return text


def checked_count(k: object) -> int:
    if not isinstance(k, int) or k < 0:
        raise InputError("k must be a whole number, 0 or more.").shown_as("wrong_shape")
    return k


def check_years(*days: date | None) -> None:
    for day in days:
        if day and day.year not in YEARS:
            raise InputError(
                f"The year {day.year} is outside {YEARS.start}–{YEARS.stop - 1}. Check the date."
            ).shown_as("bad_year", year=day.year, first=YEARS.start, last=YEARS.stop - 1)


def checked_correction(given: Correction | Mapping[str, Any]) -> Correction:
    """Check all that does not depend on the graph, in a new correction or in an export's."""
    # A struct's own fields are not checked when it is made.
    fields = msgspec.structs.asdict(given) if isinstance(given, Correction) else given
    correction = shaped("The correction", fields, Correction)
    check_years(correction.first, correction.last)
    for text in (*correction.targets, correction.name or "", correction.by or ""):
        checked_text("A text in the correction", text)
    if correction.kind in PERSON_KINDS:
        _check_about_person(correction)
    if correction.kind == "progress" and correction.name not in (*GOAL_STATES, NO_GOAL):
        raise InputError(
            f"A progress correction's name must be {', '.join(GOAL_STATES)} or {NO_GOAL}."
        ).shown_as("invalid_field")
    if (allowed := CHOICES.get(correction.kind)) and correction.name not in allowed:
        raise InputError(
            f"The name of a {correction.kind} correction must be one of {', '.join(allowed)}."
        ).shown_as("invalid_field")
    if correction.through and not correction.through.tzinfo:
        raise InputError("A time in the correction has no time zone.").shown_as("damaged_export")
    return correction


def _check_about_person(correction: Correction) -> None:
    kind, first, last = correction.kind, correction.first, correction.last
    if len(correction.targets) > 1 or any(kind_of(one) != "entity" for one in correction.targets):
        raise InputError(
            f"A {kind} correction is about one person. Choose just one, or 'self' for the patient."
        ).shown_as("one_person")
    if kind == "claim" and correction.field not in ENTERED_FIELDS:
        raise InputError(
            f"A claim's field must be one of {', '.join(ENTERED_FIELDS)}. For a birth or a death, make a "
            "born or a died correction."
        ).shown_as("choose_field")
    if what := {"claim": "The claim's value", "role": "The role", "define": "The meaning"}.get(kind):
        checked_name(what, correction.name or "")
    if kind == "define" and not any(map(str.isalnum, checked_name("The word", correction.word or ""))):
        raise InputError("The word has no letters or figures. Type it as the patient says it.").shown_as(
            "no_letters"
        )
    checked_text("The amount", correction.amount or "", LONGEST_NAME)
    if kind == "relative":
        checked_name("The kin term", correction.word or "")
        checked_text("The name", correction.name or "", LONGEST_NAME)
        checked_text("The illness", correction.illness or "", LONGEST_NAME)
    if kind == "born" and not (first or last):
        raise InputError(
            "No date was given. Give the day of birth, or its first and last possible day."
        ).shown_as("no_date")
    if first and last and first > last:
        raise InputError("The first day is after the last day. Check both dates.").shown_as("days_swapped")


def new_correction(given: Correction | Mapping[str, Any]) -> Correction:
    """Check a new correction. A value that its kind would ignore is refused, not dropped.

    A claim, a birth or a meaning with no target is the patient's. A lone day of birth or death is exact.
    """
    correction = checked_correction(given)
    kind, day = correction.kind, correction.first or correction.last
    named = ("rename", "retheme", "claim", "role", "define", "progress", "relative", *CHOICES)
    if correction.name and kind not in named:
        raise InputError(
            f"A {kind} correction takes no name. To change a name, make a rename correction."
        ).shown_as("bad_request")
    is_couple = kind == "tie" and correction.name in ("married", "partners", "separated", "divorced")
    if day and kind == "tie" and not is_couple:
        raise InputError("Only a couple's tie takes a date. Leave it out.").shown_as("undated_tie")
    if day and not is_couple and kind not in ("redate", "claim", "born", "died", "relative"):
        raise InputError(
            f"A {kind} correction takes no date. To change a date, make a redate correction."
        ).shown_as("bad_request")
    if (correction.field or correction.amount) and kind != "claim":
        raise InputError(
            f"A {kind} correction takes no field or amount. Only a claim correction does."
        ).shown_as("bad_request")
    if correction.word and kind not in ("define", "relative"):
        raise InputError(f"A {kind} correction takes no word. Only define and relative do.").shown_as(
            "bad_request"
        )
    if (correction.died or correction.illness) and kind != "relative":
        raise InputError(f"A {kind} correction takes no death or illness. Only relative does.").shown_as(
            "bad_request"
        )
    if kind == "tie" and [*map(kind_of, dict.fromkeys(correction.targets))] != ["entity", "entity"]:
        raise InputError(
            "A tie is between two different people. Choose both; the patient is 'self'."
        ).shown_as("two_people")
    if kind in ("claim", "born", "define", "sex", "relative"):
        correction = msgspec.structs.replace(correction, targets=correction.targets or (SELF,))
    if kind in ("born", "died", "tie"):
        correction = msgspec.structs.replace(correction, first=day, last=correction.last or day)
    return correction


def moment(given: datetime | str | None, profile: Profile) -> datetime:
    """The given time in UTC, or the present if None. A time with no zone is taken to be in the patient's."""
    if given is None:
        return datetime.now(UTC)
    time = shaped("The time", given, datetime)
    check_years(time)
    return (time if time.tzinfo else time.replace(tzinfo=ZoneInfo(profile.timezone))).astimezone(UTC)


def new_turn(arguments: Mapping[str, Any], profile: Profile, not_before: datetime | None = None) -> Turn:
    """A turn from the arguments of `add`. Its arrival is set when it is stored.

    A turn with no time is dated now, or `not_before` if another machine's faster clock has passed that.
    """
    given = shaped("The turn", arguments, _TurnArguments)
    said_at = moment(given.said_at, profile)
    return Turn(
        id=uuid.uuid4().hex if given.turn_id is None else checked_name("The turn's id", given.turn_id),
        text=checked_name("The turn", given.text, LONGEST_TEXT),
        said_at=said_at if given.said_at else max(said_at, not_before or said_at),
        arrival=0,
        role=given.role,
        role_presumed=given.role_presumed,
        session=None if given.session is None else checked_name("The session", str(given.session)),
        speaker=None if given.speaker is None else checked_name("The speaker", given.speaker),
    )


def stated_profile(
    language: str | None, timezone: str | None, country: str | None, born: date | str | None
) -> dict[str, Any]:
    """The fields of a profile that the caller gave. None leaves a field as it is, and "" clears it."""
    clearable = {"language": language, "country": country, "born": born}
    stated: dict[str, Any] = {name: None for name, value in clearable.items() if value == ""}
    if language not in (None, ""):
        stated["language"] = str(language).lower().replace("_", "-").partition("-")[0]
        if stated["language"] not in LANGUAGES:
            raise InputError(
                f"The language {shown(language)} is not one of {', '.join(LANGUAGES)}."
            ).shown_as("bad_request")
    if timezone is not None:
        try:
            stated["timezone"] = ZoneInfo(str(timezone)).key
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise InputError(
                f"{shown(timezone)} is not a time zone; give one such as 'Europe/Rome'."
            ).shown_as("bad_zone") from None
    if country not in (None, ""):
        code = checked_text("The country", country).upper()
        if not (len(code) == 2 and code.isascii() and code.isalpha()):
            raise InputError(
                f"{shown(country)} is not a two-letter country code such as 'GB' or 'IT'."
            ).shown_as("bad_country")
        stated["country"] = "GB" if code == "UK" else code
    if born not in (None, ""):
        stated["born"] = shaped(
            "The date of birth", born.date() if isinstance(born, datetime) else born, date
        )
        check_years(stated["born"])
    return stated
