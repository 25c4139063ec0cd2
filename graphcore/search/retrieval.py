"""Searches a patient's turns, by a weighted sum of lexical, dense, graph and time signals.

Cheap signals are computed for every turn, and choose a shortlist. The shortlist is then reranked by comparing
word vectors. Each signal is an array over turns, roughly from 0 to 1.

A turn's subject is often named in the turns around it ("How was the wedding?" "We danced all night"), so each
term is looked for there too, at a discount.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import partial, reduce
from itertools import accumulate
from operator import iadd
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphcore.language.blas import one_thread
from graphcore.model.graph import Graph
from graphcore.model.lead_in import lead_in
from graphcore.model.parse import Parse
from graphcore.model.recall import Passage
from graphcore.search.index import (
    NO_ROW,
    ROLES,
    Mask,
    RowNumbers,
    Scores,
    SearchIndex,
    filter_mask,
    ordinals,
    period_overlap,
    turns_mentioning,
)
from graphcore.search.lookups import Links
from graphcore.search.passages import similarities
from graphcore.search.query import Query, parse_query
from graphcore.search.results import EventName, Filters, Hit
from graphcore.search.settings import RecallSettings
from graphcore.time.settings import TimeSettings


@one_thread()
def search(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    k: int,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
    time_settings: TimeSettings,
) -> list[Hit]:
    """Return the best `k` turns. A blank query returns the latest that pass the filters."""
    index = graph.index(SearchIndex)
    parsed = parse_query(graph, parse, now, time_settings) if parse and query.strip() else None
    if parsed:
        rows, signals = shortlist(graph, parsed, max(k, settings.shortlist), filters, settings)
        rows, scores = _top_k(index, rows, _weighted_sum(signals, settings), k)
    else:
        rows = np.flatnonzero(filter_mask(graph, filters))
        rows, scores = _top_k(index, rows, np.zeros(len(rows)), k)
    passages = [index.passages[row] for row in rows.tolist()]
    return list(map(partial(_hit, graph), passages, scores.tolist(), _best_offsets(parsed, passages)))


def shortlist(
    graph: Graph,
    query: Query,
    length: int,
    filters: Filters,
    settings: RecallSettings,
    *,
    rerank: bool = True,
) -> tuple[RowNumbers, dict[str, Scores]]:
    """The rows of the best `length` turns by the first-stage signals, and each signal's values for them.

    With `rerank`, the second-stage signals are included.
    """
    passes = filter_mask(graph, filters)
    if not (passes.any() and (query.terms or query.period or query.speakers)):
        return np.zeros(0, np.intp), {}
    scorer = Signals(graph, query, settings)
    rows, first_stage = np.flatnonzero(passes & scorer.candidates()), scorer.first_stage()
    first_guess = _weighted_sum(first_stage, settings) + settings.stand_in * (
        first_stage["words"] + first_stage["meaning"]
    )
    rows, _ = _top_k(graph.index(SearchIndex), rows, first_guess[rows], length)
    if not len(rows):
        return rows, {}
    signals = {name: signal[rows] for name, signal in first_stage.items()}
    if rerank:
        signals |= scorer.second_stage(rows)
    return rows, signals


def _weighted_sum(signals: dict[str, Scores], settings: RecallSettings) -> Scores:
    """Add up the weighted signals one by one: a matrix product could round two equal turns differently."""
    weighted = [getattr(settings.weights, name) * signal for name, signal in signals.items()]
    fused: Scores = reduce(iadd, weighted) if weighted else np.zeros(0)
    return fused


def _top_k(index: SearchIndex, rows: RowNumbers, scores: Scores, k: int) -> tuple[RowNumbers, Scores]:
    """The best `k` rows and their scores. Ties go to the latest turn, whatever the order of the index."""
    if 0 < k < len(rows):
        kept = scores >= np.partition(scores, -k)[-k]
        rows, scores = rows[kept], scores[kept]
    turns = index.turns.all.take(rows)
    order = np.lexsort((turns["arrival"], turns["second"], scores))[::-1][:k]
    return rows[order], scores[order]


def _best_offsets(query: Query | None, passages: Sequence[Passage]) -> list[int]:
    """For each turn, the character offset of the word that is most like a term of the query."""
    if not (query and query.terms):
        return [0] * len(passages)
    best = similarities(query.vectors, b"".join([passage.signs for passage in passages])).max(axis=0)
    ends = accumulate(len(passage.terms) for passage in passages)
    return [
        passage.starts[best[end - len(passage.terms) : end].argmax()] if passage.terms else 0
        for passage, end in zip(passages, ends, strict=True)
    ]


def _hit(graph: Graph, passage: Passage, score: float, focus: int) -> Hit:
    turn = graph.turns[passage.id]
    events = tuple(EventName(event.id, event.summary) for event in graph.index(Links).events(turn.id))
    return Hit(
        turn.id,
        turn.text,
        turn.said_at,
        turn.session,
        turn.speaker,
        turn.role,
        score,
        events,
        focus,
        turn.unread_languages,
        lead_in(graph, turn.id),
    )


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
        self._meaning = index.vectors.products(query.vector[None])[0].astype(np.float64)
        self._speaker = self._said_by(query.speakers)
        self._period = self._in_period()

    def candidates(self) -> Mask:
        """The turns that may be hits: those that match the query in some way, and the replies to them.

        No other turn is returned, however few hits there are.
        """
        has_terms = self._turns["length"] > 0
        own = self._matched.any(axis=0) | (self._meaning >= self._settings.least_meaning) & has_terms
        before, voices = self._turns["before"], self._turns["speaker"] * len(ROLES) + self._turns["role"]
        replies = _take_rows(own, before) & (voices != voices.take(before))
        relevant: Mask = own | replies | self._speaker | (self._period >= 0.5)
        return relevant

    def first_stage(self) -> dict[str, Scores]:
        """The signals that are cheap enough to compute for every turn."""
        relations, dated = self._index.relations.all, np.zeros(len(self._turns))
        dated[relations["row"][relations["first"] <= relations["last"]]] = 1
        return {
            "words": self._nearby().sum(axis=0) + self._settings.own_words * self._words.sum(axis=0),
            "meaning": self._meaning,
            "speaker": self._speaker.astype(np.float64),
            "first_named": self._said_by(self._query.speakers[:1]).astype(np.float64),
            "period": self._period,
            "dated": dated,
            "dated_for_when": dated * (self._query.question_type == "when"),
            "novelty": np.log1p(self._turns["first_words"]),
        }

    def second_stage(self, rows: RowNumbers) -> dict[str, Scores]:
        """The signals that compare the query word by word with these turns and their neighbours."""
        window = np.array([rows, *self._neighbours(rows)])
        read, places = np.unique(window, return_inverse=True)
        in_statements, in_questions = self._closest_words(read)
        places = places.reshape(window.shape)
        nearby = np.maximum(in_statements, in_questions)[:, places].max(axis=1)
        answered = np.maximum(in_statements[:, places[0]], in_questions[:, places[1]])

        weights = self._idf(np.array([np.count_nonzero(term) for term in self._matched], np.intp))
        weights /= weights.sum() or 1
        sessions = self._turns["session"][rows]
        in_session = np.zeros(sessions.max() + 1)
        np.maximum.at(in_session, sessions, weights @ nearby**2)
        return {
            "tokens": weights @ answered,
            "tokens_nearby": weights @ (nearby / nearby.max(axis=1, keepdims=True).clip(min=1e-6)) ** 2,
            "tokens_in_session": in_session[sessions],
        }

    def _said_by(self, speakers: Sequence[int]) -> Mask:
        named = np.zeros(len(self._index.speakers), np.bool_)
        named[list(speakers)] = True
        return named.take(self._turns["speaker"])

    def _neighbours(self, rows: RowNumbers) -> list[RowNumbers]:
        """The rows of each turn's neighbours in its session: one before, one after, two before, two after."""
        steps = self._turns["before"], self._turns["after"]
        nearest = [step[rows] for step in steps]
        further = (
            np.where(near == NO_ROW, NO_ROW, step[near]) for near, step in zip(nearest, steps, strict=True)
        )
        return [*nearest, *further]

    def _nearby(self) -> Scores:
        """For each term and turn, the best of the turn's own BM25 score and its neighbours'
        discounted ones.
        """
        # The extra column absorbs the scores given to NO_ROW, which is -1.
        nearby = np.zeros((len(self._words), len(self._turns) + 1))
        nearby[:, :-1] = self._words
        terms, rows = np.divmod(np.flatnonzero(self._matched), len(self._turns))
        scores, (before, after, two_before, two_after) = self._words[terms, rows], self._neighbours(rows)
        # A match passes its "turn before" share to the turn after it, and so on.
        shares = zip((after, before, two_after, two_before), self._settings.neighbour_shares, strict=True)
        for neighbours, share in shares:
            nearby[terms, neighbours] = np.maximum(nearby[terms, neighbours], share * scores)
        return nearby[:, :-1]

    def _bm25(self) -> Scores:
        """For each term and turn, the BM25 score of the term's best key, as a share of the
        query's maximum.
        """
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

    def _closest_words(self, rows: RowNumbers) -> tuple[Scores, Scores]:
        """For each term and turn, the cosine of the closest word in a statement, and in a question."""
        present = np.flatnonzero(rows != NO_ROW)
        passages = [self._index.passages[row] for row in rows[present].tolist()]
        lengths = self._turns["length"][rows[present]]
        starts, has_terms = np.cumsum(lengths) - lengths, lengths > 0
        cosines = similarities(self._query.vectors, b"".join([passage.signs for passage in passages]))
        is_in_question = np.zeros(lengths.sum(), np.bool_)
        placed = zip(starts.tolist(), passages, strict=True)
        is_in_question[[start + word for start, passage in placed for word in passage.asked]] = True

        in_statements, in_questions = np.zeros((2, len(cosines), len(rows)))
        for best, chosen in ((in_statements, ~is_in_question), (in_questions, is_in_question)):
            best[:, present[has_terms]] = np.maximum.reduceat(cosines * chosen, starts[has_terms], axis=1)
        return np.maximum(
            in_statements, self._settings.linked_share * _take_rows(self._linked, rows)
        ), np.maximum(in_questions, 0)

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
