"""Retypes a labelled session as a worse speaker and a worse transcriber would have left it.

In sessions that were written, the facts are better phrased than the talk around them. A tagger would learn
from that to pass over any clause that stumbles.
"""

import re
from random import Random

from msgspec.structs import replace

from graphcore.model.parse import Language
from graphcore.model.text import fold
from training.histories import Place
from training.word_labels import Conversation

FILLERS: dict[Language, list[str]] = {
    "en": [
        "um",
        "uh",
        "er",
        "like",
        "you know",
        "kind of",
        "sort of",
        "I mean",
        "just",
        "actually",
        "really",
        "I guess",
        "well",
    ],
    "it": [
        "eh",
        "ehm",
        "mh",
        "cioè",
        "diciamo",
        "comunque",
        "insomma",
        "appunto",
        "ecco",
        "tipo",
        "proprio",
        "un po'",
        "xx",
        "poi",
    ],
    "es": [
        "eh",
        "este",
        "pues",
        "o sea",
        "bueno",
        "como",
        "no sé",
        "digamos",
        "así",
        "la verdad",
        "ya",
        "no",
        "entonces",
        "un poco",
    ],
}
_WORD = re.compile(r"\S+")
_MARKS = re.compile(r"[.,;:!?¿¡\"“”…]")


class Transcriber:
    """One session's habits of speech and of typing, drawn at random."""

    def __init__(self, language: Language, random: Random) -> None:
        self._random, self._fillers = random, FILLERS[language]
        self._stumbles = random.uniform(0.03, 0.16)
        self._mishears = random.choice((0.0, 0.03, 0.08))
        self._punctuation = random.choice(("kept", "none", "random"))
        self._cut_mark = random.choice(("-", "~", "--", ""))

    def retyped(self, word: str) -> tuple[str, str]:
        """Return what is said before the word, such as a filler or a false start, and the word as typed."""
        random = self._random
        if self._punctuation == "none":
            word = _MARKS.sub("", word).lower()
        elif self._punctuation == "random":
            if random.random() < 0.5:
                word = _MARKS.sub("", word)
            if random.random() < 0.08:
                word += random.choice((",", " ,", ".", " ."))
        if random.random() < self._mishears:
            word = self._misheard(word)
        return self._stumble(_MARKS.sub("", word)) if random.random() < self._stumbles else "", word

    def _stumble(self, word: str) -> str:
        random = self._random
        comma = "," if self._punctuation == "kept" else ""
        filler = random.choice(self._fillers) + comma
        cut = word[: random.randint(1, 3)] + self._cut_mark
        return random.choice((filler, filler, word if len(word) < 5 else filler, cut)) + " "

    def _misheard(self, word: str) -> str:
        if len(word) < 4:
            return self._random.choice(("", fold(word), word.title()))
        place = self._random.randrange(1, len(word))
        return self._random.choice((fold(word), word.title(), word[:place] + word[place + 1 :]))


def disfluent(conversation: Conversation, random: Random) -> Conversation:
    """Return a copy with hesitations and slips, and with its labels' offsets moved to match."""
    session = conversation.session
    transcriber = Transcriber(session.language, random)
    turns, moves = [], []
    for role, text in session.turns:
        typed, places = "", []
        for word in _WORD.finditer(text):
            before, written = transcriber.retyped(word[0])
            if written:
                typed += before
                places.append((word, len(typed), len(typed) + len(written)))
                typed += written + " "
        turns.append((role, typed.rstrip()))
        moves.append(places)

    def moved(turn: int, start: int, end: int) -> Place:
        """An empty place if its words were lost."""
        inside = [(a, b) for word, a, b in moves[turn] if word.start() < end and word.end() > start] or [
            (0, 0)
        ]
        first, last = inside[0][0], inside[-1][1]
        return Place(turn, first, first + len(turns[turn][1][first:last].rstrip(".,;:!? ")))

    facts = [replace(one, **moved(one.turn, one.start, one.end)._asdict()) for one in session.facts]
    claims = conversation.claims and [
        replace(
            one,
            words=moved(*one.words),
            named_at=one.named_at and moved(*one.named_at),
            amounts=[moved(*place) for place in one.amounts],
        )
        for one in conversation.claims
    ]
    return conversation._replace(session=replace(session, turns=turns, facts=facts), claims=claims)
