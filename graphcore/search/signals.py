"""The signals by which search scores a turn. Each is an array over turns, roughly from 0 to 1.

A thought is often spread over several turns ("How was the wedding?" "Lovely" "We danced all night"), so each
term is also looked for in the question that a turn answers, and in the turns around it.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcore.model.graph import Graph
from graphcore.search.expected_answer import likeness_to_questions
from graphcore.search.index import (
    NO_ROW,
    ROLES,
    Mask,
    RowNumbers,
    Scores,
    SearchIndex,
    ordinals,
    period_overlap,
    turns_mentioning,
)
from graphcore.search.passages import similarities
from graphcore.search.query import Query
from graphcore.search.settings import RecallSettings

NEAR, AROUND = 2, 10
"""Word vectors are compared in so many turns on either side, and keys are looked up in so many."""
OPENING = 3
"""News is told early in a session. That signal has halved after so many turns."""
SENTENCE_TERMS = 6
"""A turn with so many terms says something, even if it gave no relation."""


class Signals:
    """Computes the signals for one query. Their names are the fields of `SearchWeights`."""

    def __init__(self, graph: Graph, query: Query, settings: RecallSettings) -> None:
        self._index = index = graph.index(SearchIndex)
        self._query, self._settings = query, settings
        self._turns = index.turns.all
        self._linked = np.zeros((len(query.terms), len(self._turns)), np.bool_)
        """For each term (a row), the turns that refer to it by a pronoun, an alias or an event's type."""
        for term, linked in zip(query.terms, self._linked, strict=True):
            linked |= index.of_type(term.keys)
            if term.word in query.people:
                linked |= turns_mentioning(graph, query.people[term.word])
        self._words = self._bm25()
        self._matched = self._words > 0
        cosines = index.vectors.products(np.array([query.vector, query.expected]))
        self._meaning, self._answer = cosines.astype(np.float64)
        self._speaker = self._said_by(query.speakers)
        self._period = self._in_period()
        self._importance = np.zeros(len(self._turns))
        np.maximum.at(self._importance, index.relations.all["row"], index.relations.all["importance"])
        self._voices = self._turns["speaker"] * len(ROLES) + self._turns["role"]

    def matches(self) -> Mask:
        """The turns that have something to do with the query, and the replies to them.

        If a question about a life matches any turn, all are kept: its answer may be a few words of a long
        turn about something else.
        """
        query = self._query
        about_a_life = (
            query.in_real_words and likeness_to_questions(query.vector) >= self._settings.about_a_life
        )
        own = self._matched.any(axis=0) | self._close_in_meaning(about_a_life)
        if about_a_life and query.is_question and own.any():
            return np.ones_like(own)
        before = self._turns["before"]
        replies = _take_rows(own, before) & (self._voices != self._voices.take(before))
        relevant: Mask = own | replies | self._speaker | (self._period >= 0.5)
        return relevant

    def first_stage(self) -> dict[str, Scores]:
        """The signals that are cheap enough to compute for every turn."""
        relations = self._index.relations.all
        dated = np.zeros(len(self._turns))
        dated[relations["row"][relations["first"] <= relations["last"]]] = 1
        signals = {
            "words": self._nearby().sum(axis=0) + self._settings.own_words * self._words.sum(axis=0),
            "meaning": self._meaning,
            "speaker": self._speaker.astype(np.float64),
            "first_named": self._said_by(self._query.speakers[:1]).astype(np.float64),
            "period": self._period,
            "dated": dated,
            "dated_for_when": dated * (self._query.question_type == "when"),
            "novelty": np.log1p(self._turns["first_words"]),
        }
        return signals | self._for_questions(
            answer=self._answer, importance=self._importance, first_person=self._turns["first_person"]
        )

    def second_stage(self, rows: RowNumbers) -> dict[str, Scores]:
        """The signals that read these turns with their neighbours, and compare them word by word."""
        before, after = self._steps(rows, "before", AROUND), self._steps(rows, "after", AROUND)
        # The other speaker's last turn may be several back, since people answer in a run of short messages.
        prompts = before[(self._voices[before] != self._voices[rows]).argmax(axis=0), np.arange(len(rows))]
        window = np.array([rows, prompts, *before[:NEAR], *after[:NEAR]])
        read, places = np.unique(window, return_inverse=True)
        places = places.reshape(window.shape)
        own, prompt, previous = places[:3]
        in_statements, in_questions, answers = self._closest_words(read)
        anywhere = np.maximum(in_statements, in_questions)
        nearby = anywhere[:, places].max(axis=1)

        weights = self._idf(np.array([np.count_nonzero(term) for term in self._matched], np.intp))
        weights /= weights.sum() or 1
        sessions = self._turns["session"][rows]
        in_session = np.zeros(sessions.max() + 1)
        np.maximum.at(in_session, sessions, weights @ nearby**2)
        fading = self._settings.fading ** np.arange(1, AROUND + 1)[:, None]
        around = (fading * _take_rows(self._words, np.array([before, after]))).max(axis=(1, 2))
        signals = {
            "words_around": np.maximum(around, self._words[:, rows]).sum(axis=0),
            "tokens": weights @ np.maximum(in_statements[:, own], in_questions[:, prompt]),
            "tokens_continued": weights @ np.maximum(in_statements[:, own], anywhere[:, previous]),
            "tokens_nearby": weights @ (nearby / nearby.max(axis=1, keepdims=True).clip(min=1e-6)) ** 2,
            "tokens_in_session": in_session[sessions],
        }
        earlier_turns = (before != NO_ROW).sum(axis=0)
        return signals | self._for_questions(
            answer_word=answers[own], opening=1 / (1 + earlier_turns / OPENING)
        )

    def _for_questions(self, **signals: NDArray[Any]) -> dict[str, Scores]:
        """These signals say how likely a turn is to hold an answer, so they are zero for mere keywords."""
        share = float(self._query.is_question)
        return {name: share * signal.astype(np.float64) for name, signal in signals.items()}

    def _close_in_meaning(self, about_a_life: bool) -> Mask:
        """The turns that match by their vectors alone.

        In a long history some turn is a little like anything, and "oh" or "lol" is much like gibberish. So
        a slight likeness counts only for a query in real words that is about a life.
        """
        query, settings, lengths = self._query, self._settings, self._turns["length"]
        if about_a_life:
            slightly: Mask = np.maximum(self._meaning, self._answer) >= settings.least_meaning
            return slightly & (lengths > 0)
        says_something = (self._importance > 0) | (lengths >= SENTENCE_TERMS)
        clearly: Mask = (self._meaning >= settings.clear_meaning) & says_something
        surely: Mask = self._meaning >= settings.same_meaning
        return clearly | surely if query.in_real_words else clearly & surely

    def _said_by(self, speakers: Sequence[int]) -> Mask:
        named = np.zeros(len(self._index.speakers), np.bool_)
        named[list(speakers)] = True
        return named.take(self._turns["speaker"])

    def _steps(self, rows: RowNumbers, direction: str, count: int) -> RowNumbers:
        """The rows that are 1 to `count` turns "before" or "after" each of these, in its session."""
        neighbour, steps = self._turns[direction], [rows]
        for _ in range(count):
            steps.append(np.where(steps[-1] == NO_ROW, NO_ROW, neighbour[steps[-1]]))
        return np.array(steps[1:])

    def _nearby(self) -> Scores:
        """For each term and turn, the best of its own BM25 score and its neighbours' discounted ones."""
        # The extra column absorbs the scores given to NO_ROW, which is -1.
        nearby = np.zeros((len(self._words), len(self._turns) + 1))
        nearby[:, :-1] = self._words
        terms, rows = np.divmod(np.flatnonzero(self._matched), len(self._turns))
        scores = self._words[terms, rows]
        (before, two_before), (after, two_after) = (
            self._steps(rows, "before", 2),
            self._steps(rows, "after", 2),
        )
        # A match passes its "turn before" share to the turn after it, and so on.
        shares = zip((after, before, two_after, two_before), self._settings.neighbour_shares, strict=True)
        for neighbours, share in shares:
            nearby[terms, neighbours] = np.maximum(nearby[terms, neighbours], share * scores)
        return nearby[:, :-1]

    def _bm25(self) -> Scores:
        """For each term and turn, the BM25 score of the term's best key, as a share of the maximum."""
        settings, lengths = self._settings, self._turns["length"]
        b = settings.length_discount
        damping = settings.saturation * (1 - b + b * lengths / max(1, lengths.mean()))
        scores = np.zeros(self._linked.shape)
        for term, linked, score in zip(self._query.terms, self._linked, scores, strict=True):
            if len(rows := linked.nonzero()[0]):
                score[rows] = self._idf(len(rows)) * settings.linked_share / (1 + damping[rows])
            for posting in filter(None, map(self._index.postings.get, term.keys)):
                uses = np.bincount(np.array(posting))
                rows = (uses > 0).nonzero()[0]
                saturated = uses[rows] / (uses[rows] + damping[rows])
                score[rows] = np.maximum(score[rows], self._idf(len(rows)) * saturated)
        scores /= scores.max(axis=1).sum() or 1
        return scores

    def _idf(self, turns_with_it: int | RowNumbers) -> Scores:
        """Inverse document frequency, smoothed so that a word that no turn has does not outweigh the rest."""
        rarity: Scores = np.log1p((len(self._turns) - turns_with_it + 0.5) / (turns_with_it + 2))
        return rarity

    def _closest_words(self, rows: RowNumbers) -> tuple[Scores, Scores, Scores]:
        """For each term and turn, the cosine of the closest word in a statement, and in a question.

        The third array has, for each turn, that of its statements' closest word to the expected answer.
        """
        present = np.flatnonzero(rows != NO_ROW)
        passages = [self._index.passages[row] for row in rows[present].tolist()]
        lengths = self._turns["length"][rows[present]]
        starts, has_terms = np.cumsum(lengths) - lengths, lengths > 0
        wanted = np.vstack([self._query.vectors, self._query.expected])
        cosines = similarities(wanted, b"".join([passage.signs for passage in passages]))
        is_in_question = np.zeros(lengths.sum(), np.bool_)
        placed = zip(starts.tolist(), passages, strict=True)
        is_in_question[[start + word for start, passage in placed for word in passage.asked]] = True

        in_statements, in_questions = np.zeros((2, len(cosines), len(rows)))
        for best, chosen in ((in_statements, ~is_in_question), (in_questions, is_in_question)):
            best[:, present[has_terms]] = np.maximum.reduceat(cosines * chosen, starts[has_terms], axis=1)
        linked = self._settings.linked_share * _take_rows(self._linked, rows)
        return np.maximum(in_statements[:-1], linked), np.maximum(in_questions[:-1], 0), in_statements[-1]

    def _in_period(self) -> Scores:
        """How well each turn fits the query's period: it was said then or soon after, or it tells of then."""
        days = self._turns["day"]
        if self._query.period is None:
            return np.zeros(len(days))
        first, last = ordinals(*self._query.period)
        said = np.exp2(-np.maximum(days - last, 0) / self._settings.period_slack_days) * (days >= first)
        either: Scores = np.maximum(said, period_overlap(self._index, first, last))
        return either


def _take_rows(scores: NDArray[Any], rows: RowNumbers) -> NDArray[Any]:
    """The scores at those rows, with zero for NO_ROW."""
    taken: NDArray[Any] = scores.take(rows, axis=-1) * (rows != NO_ROW)
    return taken
