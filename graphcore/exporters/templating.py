"""The Jinja environment that the book and the web pages are rendered with."""

import os
from datetime import date, datetime
from functools import partial
from pathlib import Path
from types import CodeType

from babel.dates import format_date, format_skeleton
from jinja2 import BytecodeCache, Environment, FileSystemLoader, StrictUndefined
from jinja2.bccache import Bucket

from graphcore.clinic.media import content_type
from graphcore.clinic.translations import words
from graphcore.model.parse import Language

TEMPLATES = Path(__file__).parent / "templates"
LOCALES: dict[Language, str] = {"en": "en_GB", "it": "it", "es": "es"}


class _SharedBytecode(BytecodeCache):
    """Lets the environments of all languages share compiled templates, which are the same in each."""

    def __init__(self) -> None:
        self._code: dict[str, CodeType | None] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.code = self._code.get(bucket.key)

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.code


_bytecode = _SharedBytecode()


def template_environment(language: Language, *more_folders: Path) -> Environment:
    """A Jinja environment that escapes every value. Its templates find the translated texts under `t`."""
    environment = Environment(
        loader=FileSystemLoader([*more_folders, TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        bytecode_cache=_bytecode,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(t=words(language), language=language)
    environment.filters.update(
        period=lambda event: time_in_words(language, event.time),
        in_words=partial(time_in_words, language),
        is_video=lambda file: content_type(file).startswith("video"),
        is_on_disk=os.path.isfile,
    )
    return environment


def time_in_words(language: Language, time: str, *, long: bool = False) -> str:
    """A time's label in words: "~1985" becomes "about 1985". With `long`, months are spelt out."""
    said = words(language)["time"]
    match time.replace("–", " – ").replace("-", " ").replace("~", "~ ").split():
        case ["?"]:
            return said["unknown"]
        case ["~", year]:
            return said["about"].format(year=year)
        case ["–", year]:
            return said["until"].format(year=year)
        case [year, "–"]:
            return said["since"].format(year=year)
        case [year, month]:
            skeleton = "yMMMM" if long else "yMMM"
            return format_skeleton(skeleton, datetime(int(year), int(month), 1), locale=LOCALES[language])
        case [_, month, _] if month != "–":
            return format_date(date.fromisoformat(time), "long" if long else "medium", LOCALES[language])
    return time
