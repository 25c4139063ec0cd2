"""Recognises intents ("goodbye", "recall") and signs of tone ("worry", "irony") by named patterns.

The patterns are in data/LANGUAGE/listening.toml, with the few facts of grammar and calendar that replies
need. The English file explains the notation.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.model.personal import Gender, Unit
from graphcore.model.text import fold

PatternName = Literal[
    "greeting", "goodbye", "thanks", "how_are_you", "yes", "no", "unsure", "nothing", "fine", "okay",
    "software", "readers", "help", "advice", "medical", "why", "complaint", "unclear", "mistaken",
    "recall", "recall_all", "keep", "as_well",
    "never_mind", "drop", "never_raise", "wrong", "amends", "rename", "denied_time",
    "reminisce", "present", "alone", "bad", "good", "harsh", "contrast", "unrepeatable",
    "hearsay", "mild", "worry", "laughter", "stuck", "rhetorical",
    "missing", "name", "irony", "what_if", "reason", "baby", "lasted", "others_words", "misnamed",
    "ailment", "attending",
]  # fmt: skip

_CLAUSE_START = r"(?:\A|(?<=[.!?,;¿¡\n]))\s{0,3}(?:(?:<filler>),? ){0,4}"
_CLAUSE_END = r"(?: (?:<tail>)){0,2}(?=\s{0,3}(?:[^\w\s']|\n|\Z))"
_TURN_START = r"\A\W{0,6}(?:(?:<filler>)\W{1,4}){0,4}"
_TURN_END = r"(?:,? (?:<tail>)){0,2}\W*\Z"
_WHOLE_WORD = re.compile(r"(?<![\w\\<\[\])*])[a-z]+(?![\w*?\[])")
_SLOTS = {
    "subject": r"(?P<subject>[^.!?\n]{1,200})",
    "right": r"(?P<right>[a-z][a-z-]{1,30})",
    "wrong": r"(?P<wrong>[a-z][a-z-]{1,30})",
}


class SecondPerson(Struct, frozen=True, forbid_unknown_fields=True):
    """How a language turns "I" and "my" into "you" and "your"."""

    pronouns: dict[str, str]
    possessives: dict[str, str]
    agreeing: dict[str, str]
    plural: frozenset[str]
    unsure: str
    your: dict[Gender, str]
    your_kin: dict[Gender, str]
    kin_with_article: frozenset[str]
    plural_countries: tuple[str, ...] | None = None
    """The countries that use the `plural` forms. None means all."""


class Calendar(Struct, frozen=True, forbid_unknown_fields=True):
    """The words for days and dates in a reply."""

    today: str
    yesterday: str
    weekdays: tuple[str, ...]
    days_ago: str
    weeks_ago: str
    long_ago: str
    date: str
    months: tuple[str, ...]
    ordinals: tuple[str, ...]


class DialogueData(Struct, frozen=True, forbid_unknown_fields=True):
    """The contents of one language's listening.toml."""

    confirmation: str
    quotation: str
    numbers: dict[str, int]
    terms: dict[str, str]
    shorthand: dict[str, str]
    heard: dict[PatternName, list[str]]
    second_person: SecondPerson
    calendar: Calendar


def dialogue_data(language: Language) -> DialogueData:
    return read_data(f"{language}/listening", DialogueData)


def compiled_patterns(language: Language) -> dict[PatternName, list[re.Pattern[str]]]:
    return {name: _patterns(name, language) for name in dialogue_data(language).heard}


@cache
def _patterns(name: PatternName, language: Language) -> list[re.Pattern[str]]:
    data = dialogue_data(language)
    return [_compiled(pattern, data) for pattern in data.heard[name]]


def fold_keeping_offsets(text: str) -> str:
    """Remove case and accents letter by letter, so that a match has the same offsets in the original."""
    return "".join(map(_fold_letter, text))


@lru_cache(maxsize=1024)
def _fold_letter(letter: str) -> str:
    return fold(letter)[:1] or "'"


def find_pattern(name: PatternName, folded_text: str, language: Language) -> re.Match[str] | None:
    """The first match of the named pattern in a text that `fold_keeping_offsets` has folded."""
    return next(filter(None, (pattern.search(folded_text) for pattern in _patterns(name, language))), None)


def with_goodbye(units: Sequence[Unit], text: str, language: Language) -> list[Unit]:
    """A turn's units, with the act `goodbye` on the one in which the speaker takes leave, if any.

    It is called once, as the turn is read. The reply and the export both use the stored act.
    """
    found = find_pattern("goodbye", fold_keeping_offsets(text), language)
    return [
        replace(unit, act="goodbye") if found and unit.start < found.end() <= unit.end else unit
        for unit in units
    ]


class PatternMatcher:
    """Matches patterns against one text, and caches each result."""

    def __init__(self, text: str, language: Language) -> None:
        self.folded, self._language = fold_keeping_offsets(text), language
        self._found: dict[PatternName, re.Match[str] | None] = {}

    def find(self, name: PatternName) -> re.Match[str] | None:
        if name not in self._found:
            self._found[name] = find_pattern(name, self.folded, self._language)
        return self._found[name]


def _compiled(pattern: str, data: DialogueData) -> re.Pattern[str]:
    """Compile a pattern of listening.toml, expanding its anchors and its <terms>."""
    start = _TURN_START if pattern.startswith("^^") else _CLAUSE_START if pattern.startswith("^") else ""
    end = _TURN_END if pattern.endswith("$$") else _CLAUSE_END if pattern.endswith("$") else ""
    source = re.sub(
        r"<(\w+)>",
        lambda term: _SLOTS.get(term[1]) or _source(data.terms[term[1]], data),
        rf"{start}\b{_source(pattern.strip('^$'), data)}\b{end}",
    )
    return re.compile(source.replace(" ", r"(?:\s{1,3})"))


def _source(notation: str, data: DialogueData) -> str:
    """Translate the notation into a regular expression that also accepts shorthand, such as "u" for "you"."""

    def with_shorthand(word: re.Match[str]) -> str:
        return f"(?:{word[0]}|{data.shorthand[word[0]]})" if word[0] in data.shorthand else word[0]

    source = _WHOLE_WORD.sub(with_shorthand, fold(notation))
    # An apostrophe may be left out, or typed as a space.
    return "(?:" + source.replace("*", "[a-z]{0,12}").replace("'", r"['\s]{0,2}") + ")"
