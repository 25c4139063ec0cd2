"""First names, titles and places, known even when typed in lower case."""

from functools import cache, lru_cache

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.extract.lexicon.people import people
from graphcore.extract.lexicon.table import Sense, key, table
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Gender
from graphcore.model.text import fold


class _Gendered(Struct, frozen=True):
    feminine: list[str]
    masculine: list[str]
    either: list[str]

    def genders(self) -> dict[str, Gender | None]:
        groups: dict[Gender | None, list[str]] = {
            "Fem": self.feminine,
            "Masc": self.masculine,
            None: self.either,
        }
        return {key(word): gender for gender, words in groups.items() for word in words}


class _Names(_Gendered, frozen=True):
    titles: _Gendered
    common_words: list[str]
    towns: list[str]
    places: dict[str, list[str]]


@lru_cache(maxsize=20_000)
def name_sense(name: str, language: Language) -> Sense | None:
    """A person or a place. A name that is both is the person: `place_sense` gives the other reading."""
    if sense := _first_names(language).get(key(name)) or place_sense(name, language):
        return sense
    first_word = key(name).partition(" ")[0]
    return _first_names(language).get(first_word)


def place_sense(name: str, language: Language) -> Sense | None:
    if sense := _places(language).get(key(name)):
        return sense
    entry = table(language).places.get(key(name))
    return Sense(entry[0], "place", ambiguous=entry[1]) if entry else None


@cache
def titles(language: Language) -> dict[str, Gender | None]:
    """The titles that stand before a name, without their full stop, and the gender that each gives."""
    return read_data(f"{language}/names", _Names).titles.genders()


@lru_cache(maxsize=20_000)
def name_words(name: str) -> tuple[str, ...]:
    """The folded words of a name, without its title in any language: ("okafor",) for "Mrs. Okafor"."""
    first, *rest = fold(name).split() or [""]
    is_titled = rest and any(first.rstrip(".") in titles(language) for language in LANGUAGES)
    return tuple(rest) if is_titled else (first, *rest)


def has_title(name: str) -> bool:
    return len(name_words(name)) < len(name.split())


def is_short_for(short: str, full: str, *, of_a_person: bool) -> bool:
    """Whether one name is the start of another, or a person's surname: "Helen" or "Mrs Okafor"."""
    part, whole = name_words(short), name_words(full)
    if part == whole[: len(part)]:
        return True
    is_first_name = not has_title(short) and any(part[0] in _first_names(one) for one in LANGUAGES)
    return of_a_person and not is_first_name and part in (whole[1 : 1 + len(part)], whole[-len(part) :])


@cache
def _first_names(language: Language) -> dict[str, Sense]:
    return {
        name: Sense(name, "person", gender, ambiguous=_is_word(name, source, language))
        for source, data in _own_last(language)
        for name, gender in data.genders().items()
    }


@cache
def _places(language: Language) -> dict[str, Sense]:
    senses = {}
    for source, data in _own_last(language):
        for concept, names in ({key(town): [town] for town in data.towns} | data.places).items():
            for name in map(key, names):
                senses[name] = Sense(concept, "place", ambiguous=_is_word(name, source, language))
    return senses


def _own_last(language: Language) -> list[tuple[Language, _Names]]:
    """Every language's names, the speaker's last so that they win: Andrea is a man only in Italian."""
    order = sorted(LANGUAGES, key=lambda other: other == language)
    return [(source, read_data(f"{source}/names", _Names)) for source in order]


def _is_word(name: str, source: Language, language: Language) -> bool:
    """Whether a name is also a common word.

    WordNet lists "john" as one, so it is asked only about foreign names.
    """
    if name in _common_words(language):
        return True
    words = table(language)
    return source != language and (
        name in words.nouns or name in words.verbs or name in people(language, False)
    )


@cache
def _common_words(language: Language) -> frozenset[str]:
    return frozenset(map(key, read_data(f"{language}/names", _Names).common_words))
