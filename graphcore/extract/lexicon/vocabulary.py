"""Word lists for comparing tellings: empty words, contrasting pairs, and how rare each word is."""

from functools import cache
from math import log

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.model.text import fold


class ThemeWords(Struct, frozen=True, forbid_unknown_fields=True):
    """The names of a topic with one theme. "{}" stands for what makes it particular."""

    name: str
    place: str = ""
    """With a place and its preposition: "Childhood {}"."""
    partner: str = ""
    noun: bool = False
    """Whether a noun may follow the name: "Pastimes: choir"."""


class StoryWords(Struct, frozen=True, forbid_unknown_fields=True):
    empty: frozenset[str]
    """Lemmas that say nothing of which event is meant."""
    again: frozenset[str]
    """Words that mark a new occasion of something told before."""
    since: frozenset[str]
    """Prepositions whose noun is an occasion that is taken as known."""
    contrasts: tuple[tuple[str, ...], ...]
    """Each line's parts exclude each other; within a part, synonyms are joined by "/"."""
    statuses: dict[str, str]
    """How a label marks an event that is not asserted."""
    locatives: frozenset[str]
    """What stands before the name of the place where something happens."""
    in_place: str
    """The preposition that suits any town or country, if the language has one."""
    themes: dict[str, ThemeWords]
    """By the keys of life_themes.toml, and "love_and_family" and "none"."""


@cache
def story_words(language: Language) -> StoryWords:
    return read_data(f"{language}/story", StoryWords)


def says_again(folded: str, language: Language) -> bool:
    """Whether the folded words, with spaces between them, mark a new occasion of an event: "again"."""
    said = f" {folded} ".replace("' ", "'")
    return any(f" {phrase} " in said for phrase in story_words(language).again)


@cache
def contrasts(language: Language) -> dict[str, list[tuple[int, int]]]:
    """For each lemma, its places in `StoryWords.contrasts`: the number of the line and of the part."""
    places: dict[str, list[tuple[int, int]]] = {}
    for line, parts in enumerate(story_words(language).contrasts):
        for part, synonyms in enumerate(parts):
            for lemma in synonyms.split("/"):
                places.setdefault(fold(lemma), []).append((line, part))
    return places


RAREST = 11.0
"""Minus the log of the share of words that an unlisted term makes up."""


class Rarities(dict[str, float]):
    """Each term's rarity: near zero for a word in every other sentence, and one for an unlisted word."""

    def __missing__(self, term: str) -> float:
        return 1.0


@cache
def rarities(language: Language) -> Rarities:
    bands = read_data(f"{language}/frequencies", dict[str, str])
    found = Rarities()
    for per_million, terms in bands.items():
        rarity = (log(1e6 / int(per_million)) - RAREST / 2) / (RAREST / 2)
        found.update(dict.fromkeys(terms.split(), min(1.0, max(0.1, rarity))))
    return found
