"""Emergency numbers and helplines, by country."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from graphcore.errors import InputError
from graphcore.model.parse import Language
from graphcore.resources import read_data

Text = Annotated[str, Meta(min_length=1)]
Line = Text | Annotated[dict[Language, Text], Meta(min_length=1)]


class Helplines(Struct, frozen=True, forbid_unknown_fields=True):
    emergency: Text
    crisis: Line | None = None
    abuse: Line | None = None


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
    return shipped | {country.upper(): lines for country, lines in own.items()}


def in_language(line: Line, language: Language) -> str:
    """A number in another language is better than none."""
    return line if isinstance(line, str) else line.get(language) or next(iter(line.values()))
