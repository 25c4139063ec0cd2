"""Finds phrases in a stretch of a turn with no parse, so that a page can do it without loading a model."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache

from graphcore.model.text import fold

_TOKEN = re.compile(r"\d+(?:[.,]\d+)?|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*|[,.;:?!/%–]|(?<![^\W\d_])-")
_SENTENCE = re.compile(r"\S.*?(?:[.?!]+(?=\s|$)|$)", re.MULTILINE)
_fold = lru_cache(maxsize=50_000)(fold)

LONGEST_PHRASE = 5

Pattern = re.Pattern[str]


def compiled(phrases: Iterable[str]) -> Pattern:
    """One pattern for any of the regular expressions. It matches whole tokens of a `Stretch`."""
    return re.compile(rf"(?<!\S)(?:{fold('|'.join(phrases)).replace(chr(39), ' ')})(?:(?<!\S)|(?!\S))")


class Stretch:
    """Some characters of a text, as tokens without case or accents. An apostrophe parts two tokens."""

    def __init__(self, text: str, start: int = 0, end: int | None = None) -> None:
        self.text, self.start, self.end = text, start, len(text) if end is None else end

    @cached_property
    def tokens(self) -> list[str]:
        return list(map(_fold, _TOKEN.findall(self.text, self.start, self.end)))

    @cached_property
    def line(self) -> str:
        return " ".join(self.tokens)

    @property
    def said(self) -> str:
        return self.text[self.start : self.end]

    def has(self, pattern: Pattern) -> bool:
        return pattern.search(self.line) is not None

    def find(self, pattern: Pattern) -> range | None:
        """The places of the tokens of the first match."""
        found = pattern.search(self.line)
        return self.places(*found.span()) if found else None

    def after(self, place: int, pattern: Pattern) -> int | None:
        """The place after a match that begins at that place."""
        found = pattern.match(" ".join(self.tokens[place : place + LONGEST_PHRASE]))
        return place + len(found[0].split()) if found else None

    def precedes(self, place: int, pattern: Pattern) -> bool:
        """Whether a match ends just before that place."""
        starts = range(max(0, place - LONGEST_PHRASE), place)
        return any(pattern.fullmatch(" ".join(self.tokens[start:place])) for start in starts)

    def places(self, start: int, end: int) -> range:
        """The places of the tokens between two offsets in `line`."""
        return range(len(self.line[:start].split()), len(self.line[:end].split()))

    def part(self, first: int, stop: int | None = None) -> "Stretch":
        """The tokens from one place up to another."""
        found = list(_TOKEN.finditer(self.text, self.start, self.end))[first:stop]
        return Stretch(self.text, *((found[0].start(), found[-1].end()) if found else (self.end, self.end)))

    def sentences(self) -> Iterator["Stretch"]:
        return (
            Stretch(self.text, *one.span()) for one in _SENTENCE.finditer(self.text, self.start, self.end)
        )
