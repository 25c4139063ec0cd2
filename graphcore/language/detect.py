"""Tells the three languages apart: naive Bayes over words, backing off to their letter trigrams."""

import math
import re
from functools import cache, lru_cache

from msgspec import Struct

from graphcore.language.conjugation import readings
from graphcore.language.nominals import known_lemma
from graphcore.language.tables import read_table
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold
from graphcore.resources import WEIGHTS

DETECTOR = WEIGHTS / "parser-languages.json.xz"

_WORD = re.compile(r"[^\W\d_]{1,30}")
_ENOUGH, _LONGEST = 600, 30
# The share of words that are new; and, in log odds, the most that a word or a name can say.
_UNSEEN, _MOST_OF_A_WORD, _MOST_OF_A_NAME = 0.1, 7.0, 0.5
# The probability of a word that the counts lack but the tables list.
_LISTED = 5e-6
_LETTERS = 28


class Counts(Struct, frozen=True):
    total: int
    words: dict[str, int]
    letters: dict[str, int]
    """Pairs and triples of letters in distinct words, padded as `padded` does."""


def detect(text: str, hint: Language | None, hint_weight: float) -> Language:
    scores = {language: hint_weight * (language == hint) for language in LANGUAGES}
    for place, word in enumerate(_WORD.findall(text[:_ENOUGH])):
        most = _MOST_OF_A_NAME if place and word.istitle() and len(word) > 1 else _MOST_OF_A_WORD
        for language, odds in zip(LANGUAGES, _odds(fold(word)), strict=True):
            scores[language] += max(odds, -most)
    return max(scores, key=scores.__getitem__)


def plain_words(text: str) -> list[str]:
    return _WORD.findall(fold(text))


def padded(word: str) -> str:
    return f"^^{word}$"


@lru_cache(maxsize=50_000)
def _odds(word: str) -> tuple[float, ...]:
    """Against the likeliest language."""
    probabilities = [_probability(word, _counts()[language]) for language in LANGUAGES]
    if not any(word in _counts()[language].words for language in LANGUAGES):
        probabilities = [
            probability + _LISTED * bool(readings(word, language) or known_lemma(word, "NOUN", language))
            for language, probability in zip(LANGUAGES, probabilities, strict=True)
        ]
    return tuple(math.log(probability / max(probabilities)) for probability in probabilities)


def _probability(word: str, counts: Counts) -> float:
    letters, spelled = padded(word), 1.0
    for at in range(min(len(word), _LONGEST) + 1):
        triple, pair = (counts.letters.get(letters[at : at + size], 0) for size in (3, 2))
        spelled *= (triple + 1) / (pair + _LETTERS)
    return (1 - _UNSEEN) * counts.words.get(word, 0) / counts.total + _UNSEEN * spelled


@cache
def _counts() -> dict[Language, Counts]:
    return read_table(DETECTOR, dict[Language, Counts])
