"""Cuts a conversation into pieces, and joins some of them to a question as the text that the reader reads.

Training uses the same code, so the reader sees the same marks of speaker, day and omission in both.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcore.extract.grammar import has_keyword, is_back_channel
from graphcore.language.reading import LISTENER, LONGEST_SPAN, MARK, QUESTION, SOURCES, TELLER
from graphcore.language.scheme import Integers
from graphcore.language.subwords import CLOSE, OPEN, Subwords
from graphcore.model.parse import Language

LONGEST_QUESTION = 48
SHORTEST_PIECE, LONGEST_PIECE = 8, 32
"""In subwords. A piece is a sentence, or part of a long one, or a few short ones."""
NO_LINE = -1
ODDS_IF_NEGATIVE, ODDS_IF_NOT = -2.8, 1.0
"""In the training set, a clause with a negative word means yes 6% of the time, and one without it 74%."""

_NEW_TURN, _OMISSION = "-", "..."
_BREAKS = (re.compile(r"[.!?…\n]['\"”»)]?\s+$"), re.compile(r"[,;:—–-]\s+$"), re.compile(r"\s$"))
"""What may stand before a piece, from best to worst."""
_SIGNS = "$£€%"

Split = Callable[[str], Subwords]


class Line(NamedTuple):
    """A turn, with what the reader is told about it."""

    text: str
    language: Language
    by_listener: bool
    """It is the clinician's or the agent's, and so tells a fact only if the patient confirms it."""
    day: date | None = None
    speaker: str = ""
    """A name, where several people tell facts."""
    follows: bool = True
    """It was said directly after the line before."""


class Piece(NamedTuple):
    line: int
    subwords: Subwords
    opens_line: bool
    follows: bool
    """Nothing but a listener's noises lies between it and the piece before."""

    @property
    def start(self) -> int:
        return int(self.subwords.starts[0])

    @property
    def end(self) -> int:
        return int(self.subwords.ends[-1])


class ReaderText(NamedTuple):
    """A question and some pieces. Each array has an entry for each subword."""

    ids: Integers
    sources: Integers
    lines: Integers
    starts: Integers
    """The character offset in the line. So is `ends`."""
    ends: Integers
    allowed: NDArray[np.bool_]
    """As [first subword, further subwords]: the spans of whole words that lie within one line."""

    def last_subwords(self) -> Integers:
        """The last subword of each span, in the shape of `allowed`."""
        return _last_subwords(len(self.ids))


class Conversation:
    """Some lines in the order said, cut into pieces."""

    def __init__(self, lines: Sequence[Line], split: Split) -> None:
        self.lines, self._split = lines, split

    @cached_property
    def pieces(self) -> list[Piece]:
        """Noises such as "mm-hm" are left out, except for a "yeah" with which the patient answers."""
        pieces: list[Piece] = []
        follows = False
        for number, line in enumerate(self.lines):
            follows &= line.follows
            answers = follows and not line.by_listener and self.lines[pieces[-1].line].by_listener
            if answers or not is_back_channel(line.text, line.language):
                for place, subwords in enumerate(_cut(line.text, self._split(line.text))):
                    pieces.append(Piece(number, subwords, place == 0, follows))
                    follows = True
        return pieces

    def around(self, piece: int, length: int, taken: Iterable[int] = ()) -> range:
        """A piece and its neighbours, up to about `length` subwords, stopping at those that are `taken`.

        It grows backwards first, where the subject is named. A reply always has its question.
        """
        pieces, barred = self.pieces, set(taken)
        first = piece - self._is_reply(piece)
        end = piece + 1
        room = length - sum(len(one.subwords) for one in pieces[first:end])
        while True:
            sides = [(piece - first, first - 1, first), (end - piece, end, end)]
            fitting = [
                (distance, one)
                for distance, one, joint in sides
                if 0 <= one < len(pieces) and pieces[joint].follows
                if one not in barred and len(pieces[one].subwords) <= room
            ]
            if not fitting:
                return range(first, end)
            added = min(fitting)[1]
            first, end = min(first, added), max(end, added + 1)
            room -= len(pieces[added].subwords)

    def excerpt(self, question: str, chosen: Iterable[int]) -> ReaderText:
        """Join the chosen pieces, in the order said, to the question."""
        numbers = sorted(set(chosen))
        days = sorted({self.lines[self.pieces[one].line].day or date.min for one in numbers}, reverse=True)
        opening = np.array([OPEN, *self._split(question).ids[:LONGEST_QUESTION], CLOSE, CLOSE])
        parts = [_unquotable(opening, QUESTION)]
        for before, number in zip([None, *numbers], numbers, strict=False):
            piece = self.pieces[number]
            line, subwords = self.lines[piece.line], piece.subwords
            if mark := self._mark(before, number, dated=len(days) > 1):
                parts.append(_unquotable(self._split(mark).ids, MARK))
            age = 1 + days.index(line.day or date.min) if len(days) > 1 else 0
            source = LISTENER if line.by_listener else min(TELLER + age, SOURCES - 1)
            columns = subwords.ids, source, piece.line
            parts.append(np.array(np.broadcast_arrays(*columns, *_word_edges(line.text, subwords))))
        parts.append(_unquotable(np.array([CLOSE]), MARK))
        ids, sources, lines, starts, ends, opens, closes = np.concatenate(parts, axis=1)
        lasts = _last_subwords(len(ids))
        stretches = np.cumsum(np.diff(lines, prepend=NO_LINE) != 0)
        allowed = (opens[:, None] & closes[lasts] > 0) & (stretches[:, None] == stretches[lasts])
        return ReaderText(ids, sources, lines, starts, ends, allowed)

    def odds_of_yes(self, line: int, start: int, end: int) -> float:
        """The log odds that a clause means yes, by its grammar alone. The reader adds what it has learned."""
        said = self.lines[line]
        return (
            ODDS_IF_NEGATIVE if has_keyword("negative", said.text[start:end], said.language) else ODDS_IF_NOT
        )

    def _is_reply(self, number: int) -> bool:
        piece = self.pieces[number]
        return (
            piece.follows
            and not self.lines[piece.line].by_listener
            and self.lines[self.pieces[number - 1].line].by_listener
        )

    def _mark(self, before: int | None, number: int, *, dated: bool) -> str:
        piece = self.pieces[number]
        line = self.lines[piece.line]
        earlier = None if before is None else self.lines[self.pieces[before].line]
        skips = earlier is not None and not (before == number - 1 and piece.follows)
        speaker = f"{line.speaker}:" if line.speaker and earlier is not line else ""
        if dated and line.day and (earlier is None or earlier.day != line.day):
            return f"({line.day:%B %Y}) {speaker}".strip()
        turn = speaker or _NEW_TURN * (piece.opens_line and earlier is not None)
        return f"{_OMISSION * skips} {turn}".strip()


def _cut(text: str, subwords: Subwords) -> Iterable[Subwords]:
    starts = subwords.starts.tolist()
    first = 0
    while first < len(starts):
        places = range(first + SHORTEST_PIECE, min(first + LONGEST_PIECE, len(starts) - SHORTEST_PIECE // 2))
        sentence, clause, word = (
            [one for one in places if pattern.search(text[max(0, starts[one] - 4) : starts[one]])]
            for pattern in _BREAKS
        )
        whole = [len(starts)] if len(starts) - first <= LONGEST_PIECE else []
        end = [*sentence, *whole, *clause[-1:], *word[-1:], first + LONGEST_PIECE][0]
        yield subwords[first:end]
        first = end


def _word_edges(text: str, subwords: Subwords) -> Integers:
    """Four rows: each subword's start and end, and whether it starts a word and whether it ends one.

    The offsets leave out any punctuation that is part of a subword, as the full stop of "2019." is.
    """

    def in_word(place: int) -> bool:
        return 0 <= place < len(text) and (text[place].isalnum() or text[place] in _SIGNS)

    edges = []
    for start, end in zip(subwords.starts.tolist(), subwords.ends.tolist(), strict=True):
        if letters := list(filter(in_word, range(start, end))):
            first, last = letters[0], letters[-1]
            edges.append((first, last + 1, not in_word(first - 1), not in_word(last + 1)))
        else:
            edges.append((start, end, False, False))
    return np.array(edges, dtype=np.int64).T


def _unquotable(ids: Integers, source: int) -> Integers:
    return np.array(np.broadcast_arrays(ids, source, NO_LINE, 0, 0, 0, 0))


def _last_subwords(length: int) -> Integers:
    lasts: Integers = np.minimum(np.arange(length)[:, None] + np.arange(LONGEST_SPAN), length - 1)
    return lasts
