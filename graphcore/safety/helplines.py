"""Emergency numbers and helplines, by country, and which of them fit each kind of risk."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from graphcore.data.files import read_data
from graphcore.errors import InputError
from graphcore.model.parse import Language
from graphcore.model.truth import RiskKind

Text = Annotated[str, Meta(min_length=1)]
Wording = Text | Annotated[dict[Language, Text], Meta(min_length=1)]
"""One text for every language, or a table of texts by language."""
Audience = Literal["distress", "suicide", "abuse", "women", "men", "children", "elders"]
"""Whom a line is for. `abuse` is for anyone who is abused; `women` and `men` are abuse lines too."""

AUDIENCES: dict[RiskKind, tuple[Audience, ...]] = {
    "harm_done": ("suicide", "distress"),
    "suicide": ("suicide", "distress"),
    "self_harm": ("suicide", "distress"),
    "abuse": ("abuse", "women", "men", "elders"),
    "threat": ("distress",),
    "person_at_risk": ("children", "elders", "suicide", "distress"),
}


class Helpline(Struct, frozen=True, forbid_unknown_fields=True):
    number: Text
    audience: Audience = msgspec.field(name="for")
    name: Text | None = None
    area: Wording | None = None
    """The part of the country that it serves, if not all."""
    note: Wording | None = None
    sources: tuple[str, ...] = ()


class Helplines(Struct, frozen=True, forbid_unknown_fields=True):
    emergency: Wording
    sources: tuple[str, ...] = ()
    """Those of the emergency number."""
    lines: tuple[Helpline, ...] = ()
    crisis: Wording | None = None
    """A clinic's own words for a line, given as they stand for any risk but abuse."""
    abuse: Wording | None = None
    """The same, for abuse."""

    def fitting(self, kind: RiskKind) -> list[Helpline]:
        """The lines for this risk: those for abuse, children and older people before the general ones."""
        lines = (line for line in self.lines if line.audience in AUDIENCES[kind])
        return sorted(lines, key=lambda line: line.audience in AUDIENCES["suicide"])

    def serve_everyone(self, kind: RiskKind) -> bool:
        """Whether anyone with this risk has a line to call, whatever their gender, age or region."""
        if kind == "abuse":
            national = (line for line in self.fitting(kind) if line.area is None)
            return bool(self.abuse) or any(line.audience == "abuse" for line in national)
        return kind in ("suicide", "self_harm") and bool(self.crisis or self.fitting(kind))


@cache
def read_helplines(own_file: str | None) -> dict[str, Helplines]:
    """The shipped numbers, with a clinic's own in place of them for the countries that it lists."""
    shipped = read_data("helplines", dict[str, Helplines])
    if own_file is None:
        return shipped
    try:
        own = msgspec.convert(tomllib.loads(Path(own_file).read_text(encoding="utf-8")), dict[str, Helplines])
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot use the helplines file {own_file}: {error}") from error
    # A patient's "UK" is stored as "GB".
    return shipped | {"GB" if code.upper() == "UK" else code.upper(): lines for code, lines in own.items()}


def missing_numbers_warning(country: str | None, own_file: str | None) -> str | None:
    """The warning that a patient's country has no help numbers, or None if it has some."""
    known = read_helplines(own_file)
    if country in known:
        return None
    cause = (
        f"Lifeweave has no emergency or helpline numbers for {country}" if country else "No country is set"
    )
    return (
        f"{cause}, so in a crisis this patient is told only to call their local emergency number and to look "
        f"at findahelpline.com. There are numbers for {', '.join(sorted(known))}. To add a country, name a "
        "file of your own as `helplines` under [safety] in the settings: see docs/helplines.md."
    )


def in_language(wording: Wording, language: Language) -> str:
    """The wording in that language, or else in any other, so that a number is always given."""
    return wording if isinstance(wording, str) else wording.get(language) or next(iter(wording.values()))
