"""Splits words into the tokens of the time grammar, which are the same whichever parser cut the words."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence, Set
from functools import lru_cache

from msgspec import Struct

from graphcore.model.parse import Word
from graphcore.model.text import fold

_PIECE = re.compile(
    r"""
      [0-9]{1,4}([./-])[0-9]{1,2}\1[0-9]{1,4}(?![0-9])  # 3/4/1975
    | [0-9]+(?:[.:/][0-9]+|,[0-9]{1,3}(?![0-9]))*       # 1975, 10:30, 2,000
    | [^\W\d_]+
    | (?<![0-9])'(?=[0-9]{2}(?![0-9]))                  # the apostrophe of '62, and no other
    | (?<![a-z])- | -(?![a-z])                          # a hyphen, unless it only joins two words
    | [^\s'-]
    """,
    re.VERBOSE,
)
_folded = lru_cache(maxsize=8192)(fold)


class Token(Struct, frozen=True):
    text: str
    word: int
    """The word that it starts in."""
    last_word: int


def phrase_tokens(phrase: str, contractions: Mapping[str, tuple[str, ...]]) -> tuple[str, ...]:
    pieces = (piece[0] for piece in _PIECE.finditer(fold(phrase)))
    return tuple(text for piece in pieces for text in contractions.get(piece, (piece,)))


def tokenize(words: Sequence[Word], contractions: Mapping[str, tuple[str, ...]]) -> list[Token]:
    """Split the words into folded tokens, with contractions expanded: "nel '62" gives in, il, ' and 62."""
    text, starts = _join(words, [_folded(word.text).replace("–", "-") for word in words])
    tokens = []
    for piece in _PIECE.finditer(text):
        first, last = bisect_right(starts, piece.start()) - 1, bisect_right(starts, piece.end() - 1) - 1
        for part in contractions.get(piece[0], (piece[0],)):
            tokens.append(Token(part, first, last))
    return tokens


def without_hesitation(tokens: list[Token], words: Sequence[Word], hesitations: Set[str]) -> list[Token]:
    """Leave out what is said between a preposition or an article and its noun: "in, um, in 1974"."""
    forms, skipped = [_folded(word.text) for word in words], set[int]()
    for index, word in enumerate(words):
        if word.upos not in ("ADP", "DET") or index in skipped:
            continue
        end = index + 1
        while step := next((n for n in (2, 1) if " ".join(forms[end : end + n]) in hesitations), 0) or (
            forms[end : end + 1] in ([","], [forms[index]])
        ):
            end += step
        if set(forms[index + 1 : end]) != {","}:
            skipped.update(range(index + 1, end))
    return [token for token in tokens if token.word not in skipped] if skipped else tokens


def as_said(words: Sequence[Word]) -> str:
    return _join(words, [word.text for word in words])[0]


def _join(words: Sequence[Word], texts: Sequence[str]) -> tuple[str, list[int]]:
    """The texts spaced as the words were, and where each starts."""
    pieces, starts, length = [], [], 0
    for index, text in enumerate(texts):
        gap = " " if index and words[index].start != words[index - 1].end else ""
        pieces.append(gap + text)
        starts.append(length + len(gap))
        length += len(gap) + len(text)
    return "".join(pieces), starts
