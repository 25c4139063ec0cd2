"""Has the reader find the words that may answer a question.

It reads three times. It skims some windows of the conversation. It then reads each of the likeliest sentences
alone, which is how it best tells whether they are about the question. And it reads those sentences together,
in the order said, to weigh one against another.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcore.language.cores import spread
from graphcore.language.reading import FORMS, QUESTION, YES, Form, score_text
from graphcore.model.text import fold
from graphcore.search.excerpts import Conversation

LONGEST_ANSWER = 12
"""In words."""
SPANS_COMPARED = 60
"""Only so many of the likeliest spans are compared with each other."""
SUBWORDS_GATHERED = 190
"""The longest text that the reader was trained on is about this long."""
SPANS_A_SENTENCE, LEAST_PROBABILITY = 3, 0.15
"""A sentence gives its likeliest span, and a few more if they are at least this likely."""
SAME_ANSWER = 0.5
"""Two spans give the same answer if they share this much of their words, by F1."""

_WORD = re.compile(r"\w+|[$£€%]")


class Span(NamedTuple):
    """Some words of a line, by their character offsets."""

    line: int
    start: int
    end: int
    probability: float
    """That these words, or nearly the same, are the answer, if the text has one."""
    yes: float
    """The probability that they mean yes, if the question asks for a yes or a no."""

    def overlaps(self, other: "Span") -> bool:
        return self.line == other.line and self.start < other.end and other.start < self.end


class Reading(NamedTuple):
    """What the reader made of one text."""

    answered: float
    """The log odds that it holds an answer."""
    form: Form
    spans: list[Span]
    """Different answers, the likeliest first."""

    def probability(self, span: Span) -> float:
        """Of the likeliest answer that overlaps those words."""
        return max((one.probability for one in self.spans if one.overlaps(span)), default=0.0)


class Candidate(NamedTuple):
    """A possible answer, with each of the readings of it."""

    span: Span
    pieces: tuple[int, ...]
    """Those that were read closely."""
    close: Reading
    skimmed: Reading
    gathered: Reading


class Reader:
    def __init__(
        self,
        question: str,
        conversation: Conversation,
        quotable: Collection[int],
        model: str,
        *,
        is_open: bool,
    ) -> None:
        """An answer may come only from the `quotable` lines. `model` is the `reader` setting.

        A question that `is_open`, as one with "what" or "when" is, gets no yes or no.
        """
        self._question, self._conversation, self._model = question, conversation, model
        self._quotable, self._is_open = list(quotable), is_open
        self._read = cache(self._read_once)

    def candidates(self, windows: Sequence[range], likely: Sequence[int], most: int) -> list[Candidate]:
        """Skim the windows, and read closely the `most` best sentences there and the `likely` pieces."""
        skimmed = dict(zip(windows, spread(self._read, map(tuple, windows)), strict=True))
        found = [
            (sigmoid(reading.answered) * span.probability, self._holding(span, window), reading)
            for window, reading in skimmed.items()
            for span in reading.spans[:most]
        ]
        sentences: dict[tuple[int, ...], Reading] = {}
        for _, pieces, reading in sorted(found, key=lambda one: -one[0]):
            if len(sentences) < most:
                sentences.setdefault(self._with_lead_up(pieces), reading)
        for window, reading in skimmed.items():
            for piece in set(likely).intersection(window):
                sentences.setdefault(self._with_lead_up([piece]), reading)
        if not sentences:
            return []
        gathered, *closely = spread(self._read, [self._gathered(sentences), *sentences])
        candidates = [
            Candidate(span, pieces, close, sentences[pieces], gathered)
            for pieces, close in zip(sentences, closely, strict=True)
            for span in close.spans[:SPANS_A_SENTENCE]
            if span is close.spans[0] or span.probability >= LEAST_PROBABILITY
        ]
        candidates.sort(key=lambda one: -sigmoid(one.close.answered) * one.span.probability)
        return [
            one
            for at, one in enumerate(candidates)
            if not any(one.span.overlaps(better.span) for better in candidates[:at])
        ]

    def _holding(self, span: Span, window: range) -> list[int]:
        pieces = self._conversation.pieces
        within = (one for one in window if pieces[one].line == span.line)
        return [one for one in within if pieces[one].start < span.end and span.start < pieces[one].end]

    def _with_lead_up(self, pieces: Sequence[int]) -> tuple[int, ...]:
        """Add the piece before, if it is of the same turn or is the question that they reply to."""
        first = pieces[0]
        if not self._conversation.pieces[first].opens_line:
            return first - 1, *pieces
        return *self._conversation.around(first, 0)[:-1], *pieces

    def _gathered(self, sentences: Iterable[tuple[int, ...]]) -> tuple[int, ...]:
        """The pieces of the first sentences, as many as can be read together."""
        chosen: set[int] = set()
        for more in (chosen.union(pieces) for pieces in sentences):
            length = sum(len(self._conversation.pieces[one].subwords) for one in more)
            chosen.update(more if length <= SUBWORDS_GATHERED else ())
        return tuple(sorted(chosen))

    def _read_once(self, pieces: tuple[int, ...]) -> Reading:
        excerpt = self._conversation.excerpt(self._question, pieces)
        scores = score_text(self._model, excerpt.ids, excerpt.sources)
        of_question = scores.labels[excerpt.sources == QUESTION].mean(axis=0)
        forms = (FORMS[one] for one in np.argsort(-of_question[:YES]))
        form = next(one for one in forms if one != "yes_no" or not self._is_open)
        firsts, further = excerpt.allowed.nonzero()
        odds = np.exp(scores.spans[firsts, further] - scores.spans[firsts, further].max(initial=-1e4))
        # What falls on other lines is not shared out, so an answer that was filtered out leaves none.
        probabilities = odds / odds.sum() * np.isin(excerpt.lines[firsts], self._quotable)
        spans = []
        for one in np.argsort(-probabilities)[: min(SPANS_COMPARED, np.count_nonzero(probabilities))]:
            first, last = firsts[one], firsts[one] + further[one]
            line, start, end = int(excerpt.lines[first]), int(excerpt.starts[first]), int(excerpt.ends[last])
            yes = of_question[YES] + scores.labels[first : last + 1, YES].mean()
            yes += self._conversation.odds_of_yes(line, start, end) if form == "yes_no" else 0
            spans.append(Span(line, start, end, float(probabilities[one]), sigmoid(yes)))
        return Reading(scores.answered, form, list(self._different(spans, form)))

    def words(self, span: Span) -> str:
        return self._conversation.lines[span.line].text[span.start : span.end]

    def _different(self, spans: list[Span], form: Form) -> Iterator[Span]:
        """Group the spans that mostly overlap, and give the one of each that agrees most with the rest."""
        probabilities = np.array([span.probability for span in spans])
        lines, starts, ends = np.array([span[:3] for span in spans]).reshape(-1, 3).T
        touching = (lines[:, None] == lines) & (starts[:, None] < ends) & (starts < ends[:, None])
        words = [_WORD.findall(fold(self.words(span))) for span in spans]
        agreement = _f1(words) * touching
        short = np.array(
            [form == "yes_no" or len(self.words(span).split()) <= LONGEST_ANSWER for span in spans]
        )
        while (merits := agreement @ probabilities * short * (probabilities > 0)).any():
            best = merits.argmax()
            same = agreement[best] >= SAME_ANSWER
            # Any clause that overlaps the best will do for a yes or a no, and each has its say.
            same |= touching[best] & (form == "yes_no")
            yes = np.average([span.yes for span in spans], weights=probabilities * same)
            yield spans[best]._replace(probability=float(probabilities[same].sum()), yes=float(yes))
            probabilities = probabilities * ~(same | touching[best])


def sigmoid(log_odds: float) -> float:
    return float(1 + np.tanh(log_odds / 2)) / 2


def _f1(texts: Sequence[Sequence[str]]) -> NDArray[np.float64]:
    """For each two lists of words, the share that they have in common."""
    vocabulary = sorted({word for words in texts for word in words})
    has = np.array([[word in words for word in vocabulary] for words in texts], np.float64)
    has = has.reshape(len(texts), len(vocabulary))
    sizes = has.sum(axis=1)
    f1: NDArray[np.float64] = 2 * has @ has.T / (sizes[:, None] + sizes).clip(min=1)
    return f1
