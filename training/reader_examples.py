"""Draws the reader's training texts: a question, with pieces of a conversation that answer it or do not."""

import json
import lzma
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import log
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcore.language.reading import FORMS
from graphcore.model.truth import SOURCES_OF_FACT
from graphcore.search.excerpts import Conversation, Line, ReaderText, Split
from training.histories import History, LabelledClaim, Place, Question

WINDOWS = (0, 30, 45, 60, 90)
"""In subwords: the lengths to which a piece that is read alone is grown."""
SHORT_WINDOWS = (0, 0, 0, 30, 45)
"""The same for one that is read with others."""
GATHERED, GATHERED_IF_CHANGED = 0.4, 0.95
"""The share of answers that are read with distracting pieces from elsewhere."""
NEGATIVES = 0.45
"""For each question that has an answer, so many texts are drawn that lack it."""
NEAR_OVERLAP = 0.5
"""A span with this F1 against a labelled one is nearly right."""


class Verdict(NamedTuple):
    """A yes or a no, with the subwords of the clause that settles it."""

    yes: bool
    clause: NDArray[np.bool_]
    odds_by_grammar: float


class Example(NamedTuple):
    excerpt: ReaderText
    exact: NDArray[np.bool_]
    """As [item, first subword, further subwords]: the right spans. A list has several items, and a text with
    no answer has none."""
    near: NDArray[np.bool_]
    form: int | None
    verdict: Verdict | None
    claims: list[tuple[NDArray[np.bool_], LabelledClaim]]
    """The claims in the text, whatever the question, each with the subwords of its value or amount."""


def wikipedia(data: Path) -> Iterator[History]:
    """The public questions on paragraphs of Wikipedia, each paragraph as one turn."""
    with lzma.open(data / "questions" / "wikipedia.jsonl.xz", "rt", encoding="utf-8") as lines:
        for number, row in enumerate(map(json.loads, lines)):
            questions = [
                Question(one["text"], "span", "", [Place(0, one["start"], one["start"] + len(one["answer"]))])
                for one in row["questions"]
                if one["answer"]
            ]
            yield History(
                f"wikipedia/{number}", row["lang"], [("patient", row["context"])], [], [], questions
            )


def conversation_of(history: History, split: Split) -> Conversation:
    days: Sequence[date | None] = history.days or [None] * len(history.turns)
    return Conversation(
        [
            Line(text, history.language, role not in SOURCES_OF_FACT, day, follows=day == days[number - 1])
            for number, ((role, text), day) in enumerate(zip(history.turns, days, strict=True))
        ],
        split,
    )


def draw_wikipedia(histories: Iterable[History], split: Split, random: Random) -> Iterator[Example]:
    """Short texts, which teach what an answer's edges look like at little cost."""
    for history in histories:
        drawer = _Drawer(history, split, random)
        for question in history.questions:
            answering = drawer.holding(question.places)
            yield from drawer.example(question, drawer.grown(answering, (0, 45)))
            if random.random() < NEGATIVES / 3:
                yield from drawer.example(question, drawer.distractors(question, answering, 1))


def draw_conversations(histories: Iterable[History], split: Split, random: Random) -> Iterator[Example]:
    for history in histories:
        drawer = _Drawer(history, split, random)
        for question in history.questions:
            yield from drawer.unanswered(question) if question.kind == "none" else drawer.answered(question)


class _Drawer:
    def __init__(self, history: History, split: Split, random: Random) -> None:
        self._history, self._split, self._random = history, split, random
        self._talk = conversation_of(history, split)
        self._subwords = [set(piece.subwords.ids.tolist()) for piece in self._talk.pieces]
        self._counts = Counter(one for subwords in self._subwords for one in subwords)
        self._with_claims = set(self.holding([claim.words for claim in history.claims]))
        self._by_opening: dict[str, set[int]] = defaultdict(set)
        """The pieces that answer the questions with each first word: those for "when" hold a time."""
        for question in history.questions:
            if question.kind == "span":
                self._by_opening[_first_word(question)].update(self.holding(question.places))

    def answered(self, question: Question) -> Iterator[Example]:
        random, several = self._random, question.kind in ("list", "count")
        answering = self.holding(question.places)
        shown = answering if several else self.holding([random.choice(question.places)])
        # A short history is about what was said on other days, so its pieces are mostly read together.
        gathered = GATHERED_IF_CHANGED if question.time else 2 * GATHERED if self._history.days else GATHERED
        if several or random.random() < gathered:
            others = self.distractors(
                question, answering, random.randint(1 + bool(question.time), 4) - several
            )
            yield from self.example(question, self.grown([*shown, *others], SHORT_WINDOWS))
        else:
            yield from self.example(question, self.grown(shown[:1], WINDOWS[1:]) | set(shown))
        # A value that was later replaced is the right answer for all that its own piece shows.
        if not self._history.days and not question.time and random.random() < NEGATIVES:
            elsewhere = self.grown(self.distractors(question, answering, 1), WINDOWS[1:])
            yield from self.example(question, elsewhere - set(answering))

    def unanswered(self, question: Question) -> Iterator[Example]:
        random = self._random
        misleading = self._likeliest(question, self.holding(question.places), 1)
        if random.random() < (2 * GATHERED if self._history.days else GATHERED):
            others = self.distractors(question, misleading, random.randint(1, 3))
            yield from self.example(question, self.grown([*misleading, *others], SHORT_WINDOWS))
        else:
            yield from self.example(
                question, self.grown(misleading or self.distractors(question, [], 1), WINDOWS[1:])
            )

    def holding(self, places: Sequence[Place]) -> list[int]:
        return [
            number
            for number, piece in enumerate(self._talk.pieces)
            if any(
                piece.line == one.turn and piece.start < one.end and one.start < piece.end for one in places
            )
        ]

    def distractors(self, question: Question, besides: Sequence[int], count: int) -> list[int]:
        others = [number for number in range(len(self._subwords)) if number not in besides]
        return self._likeliest(question, others, count)

    def grown(self, pieces: Iterable[int], lengths: Sequence[int]) -> set[int]:
        return {one for piece in pieces for one in self._talk.around(piece, self._random.choice(lengths))}

    def example(self, question: Question, pieces: Iterable[int]) -> Iterator[Example]:
        """Nothing if there is no text, or if only part of an answer is in it."""
        excerpt = self._talk.excerpt(question.text, pieces)
        places = [] if question.kind == "none" else question.places
        overlaps = np.array([_overlaps(excerpt, one) for one in places]).reshape(-1, *excerpt.allowed.shape)
        best = overlaps.max(axis=(1, 2), keepdims=True)
        shown = best.ravel() >= NEAR_OVERLAP
        if not excerpt.allowed.any() or (best.any() and not shown.any()):
            return
        exact, near = (overlaps == best)[shown], (overlaps >= NEAR_OVERLAP)[shown]
        if question.kind not in ("list", "count") and shown.any():
            exact, near = exact.any(axis=0, keepdims=True), near.any(axis=0, keepdims=True)
        claims = [
            (subwords, claim)
            for claim in self._history.claims
            for one in (claim.words, *claim.amounts)
            if (subwords := _subwords(excerpt, one)).any()
        ]
        verdict = None
        if question.kind in ("yes", "no") and shown.any():
            clause = places[shown.argmax()]
            verdict = Verdict(
                question.kind == "yes", _subwords(excerpt, clause), self._talk.odds_of_yes(*clause)
            )
        form = {"yes": "yes_no", "no": "yes_no"}.get(question.kind, question.kind)
        yield Example(excerpt, exact, near, FORMS.index(form) if form in FORMS else None, verdict, claims)

    def _likeliest(self, question: Question, pieces: Sequence[int], count: int) -> list[int]:
        """Those that share rare subwords with the question, or hold the kind of thing that it asks for."""
        asked = set(self._split(question.text).ids.tolist())
        same_type = self._by_opening[_first_word(question)]

        def score(piece: int) -> float:
            shared = sum(
                log(len(self._subwords) / self._counts[one]) for one in asked & self._subwords[piece]
            )
            return (
                shared
                + 2 * (piece in self._with_claims)
                + 3 * (piece in same_type)
                + self._random.expovariate(0.5)
            )

        return sorted(pieces, key=score, reverse=True)[:count]


def _first_word(question: Question) -> str:
    return question.text.lower().lstrip("¿").partition(" ")[0]


def _subwords(text: ReaderText, place: Place) -> NDArray[np.bool_]:
    within: NDArray[np.bool_] = (
        (text.lines == place.turn) & (text.starts < place.end) & (place.start < text.ends)
    )
    return within


def _overlaps(excerpt: ReaderText, place: Place) -> NDArray[np.float64]:
    """The F1, in characters, of each allowed span against the labelled words."""
    starts, ends = excerpt.starts[:, None], excerpt.ends[excerpt.last_subwords()]
    shared = (np.minimum(ends, place.end) - np.maximum(starts, place.start)).clip(min=0)
    f1 = 2 * shared / (ends - starts + place.end - place.start).clip(min=1)
    return np.where(excerpt.allowed & (excerpt.lines == place.turn)[:, None], f1, 0.0)
