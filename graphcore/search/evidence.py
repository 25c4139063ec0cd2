"""Chooses what the reader reads: the turns that search finds, and the likeliest stretches of them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.lead_in import LeadIn
from graphcore.model.personal import Excerpt
from graphcore.model.sessions import can_answer
from graphcore.model.truth import Role, Turn
from graphcore.search.excerpts import Conversation, Line, Split
from graphcore.search.lookups import quote
from graphcore.search.passages import EVENT_TYPE, similarities
from graphcore.search.query import Query
from graphcore.search.reader import Span
from graphcore.search.results import Quote
from graphcore.search.settings import AnswerSettings

TURNS_AROUND = 3
"""So many turns on each side of a hit may be read with it."""
MOST_CHARACTERS = 40_000
"""Hits are taken until they hold this much text, which is far more than can be read."""
MATCH_WEIGHT = 8.0
"""Of a piece's likeness to the question, against the logarithm of its turn's place among the hits."""


class Evidence:
    """Some hits with the turns around them, in the order said."""

    def __init__(
        self, graph: Graph, query: Query, hits: Sequence[Turn], roles: Sequence[Role], split: Split
    ) -> None:
        """`hits` are in order of merit. The turns of other `roles` are read as a listener's."""
        self._graph, self._query = graph, query
        self._ranks = {turn.id: rank for rank, turn in enumerate(_within_length(hits))}
        near = {one.id: one for turn_id in self._ranks for one in _exchange(graph, graph.turns[turn_id])}
        self.turns = sorted(near.values(), key=in_time)
        """One for each line of `conversation`."""
        named = len({turn.speaker for turn in self.turns if turn.role in roles}) > 1
        lines = [
            Line(
                turn.text,
                turn.language or graph.profile.language or "en",
                turn.role not in roles,
                graph.local_day(turn.said_at),
                (turn.speaker or "") if named and turn.role in roles else "",
                _follows(graph, before, turn),
            )
            for before, turn in zip([None, *self.turns], self.turns, strict=False)
        ]
        self.conversation = Conversation(lines, split)

    def windows(self, settings: AnswerSettings) -> list[range]:
        """Runs of pieces around those most like the question, as many as there is time to read."""
        pieces = self.conversation.pieces
        windows: list[range] = []
        taken: set[int] = set()
        room = settings.subwords_skimmed
        for piece in self.likeliest:
            if piece not in taken and room > 0:
                windows.append(self.conversation.around(piece, settings.window, taken))
                taken.update(windows[-1])
                room -= sum(len(pieces[one].subwords) for one in windows[-1]) + 2 * len(
                    self._query.parse.words
                )
        return windows

    def quotable_lines(self) -> set[int]:
        """The hits, and the listener's lines that a hit replies to. The agent's echoes are no evidence."""
        lines = self.conversation.lines
        hits = {number for number, turn in enumerate(self.turns) if turn.id in self._ranks}
        asking = (hit - 1 for hit in hits if lines[hit].follows and lines[hit - 1].by_listener)
        return hits | {number for number in asking if not self.turns[number].quotes}

    def place(self, span: Span) -> Excerpt:
        return Excerpt(self.turns[span.line].id, span.start, span.end)

    def is_rejected(self, span: Span) -> bool:
        """Whether a clinician marked those words as false."""
        units = self._graph.index(ByTurn).units(self.turns[span.line].id)
        return any(unit.is_false and unit.start < span.end and span.start < unit.end for unit in units)

    def quote(self, span: Span) -> Quote:
        """Quote the span. If it is in a listener's words, they are the lead-in of the reply to them."""
        said = quote(self._graph, self.place(span))
        if not self.conversation.lines[span.line].by_listener:
            return said
        reply = quote(self._graph, Excerpt(self.turns[span.line + 1].id, 0, 1))
        return replace(reply, lead_in=LeadIn(said.turn_id, said.words, said.role, said.speaker))

    def rank(self, line: int) -> int:
        """The place among the hits, from 0, of a quotable line or else of the reply to it."""
        return next(self._ranks[turn.id] for turn in self.turns[line:] if turn.id in self._ranks)

    @cached_property
    def likeness(self) -> NDArray[np.float64]:
        """For each piece and each term of the question: 1 if it has the term, else the closest cosine."""
        query, pieces = self._query, self.conversation.pieces
        likeness = np.zeros((len(pieces), len(query.terms)))
        for number, piece in enumerate(pieces):
            if passage := self._graph.passages.get(self.turns[piece.line].id):
                first, end = np.searchsorted(passage.starts, (piece.start, piece.end)).tolist()
                size = len(passage.signs) // max(1, len(passage.starts))
                if query.terms and (signs := passage.signs[first * size : end * size]):
                    keys = {key for term in passage.terms[first:end] for key in term.split()}
                    keys -= {key for key in keys if key.startswith(EVENT_TYPE)}
                    has = [not keys.isdisjoint(term.keys) for term in query.terms]
                    likeness[number] = np.maximum(similarities(query.vectors, signs).max(axis=1), has)
        return likeness

    @cached_property
    def likeliest(self) -> list[int]:
        """The hits' pieces, by how well their hit ranks and how many of the question's terms are near."""
        pieces, matches = self.conversation.pieces, self.likeness**2
        # A term counts by how far it stands out here, and also where the piece before has it.
        matches = (matches - matches.sum(axis=0) / max(1, len(pieces))).clip(min=0)
        follows = np.array([piece.follows for piece in pieces]).reshape(-1, 1)
        near = np.maximum(matches, 0.8 * np.roll(matches, 1, axis=0) * follows).sum(axis=1)
        merits = {
            number: MATCH_WEIGHT * near[number] / max(1, len(self._query.terms)) - np.log1p(rank)
            for number, piece in enumerate(pieces)
            if (rank := self._ranks.get(self.turns[piece.line].id)) is not None
        }
        return sorted(merits, key=merits.__getitem__, reverse=True)


def _within_length(turns: Sequence[Turn]) -> Iterator[Turn]:
    before = accumulate((len(turn.text) for turn in turns), initial=0)
    return (turn for turn, length in zip(turns, before, strict=False) if length < MOST_CHARACTERS)


def _exchange(graph: Graph, turn: Turn) -> list[Turn]:
    by_turn = graph.index(ByTurn)
    near = (*by_turn.last_before(turn, TURNS_AROUND), turn, *by_turn.first_after(turn, TURNS_AROUND))
    return [one for one in near if can_answer(one, turn)]


def _follows(graph: Graph, before: Turn | None, turn: Turn) -> bool:
    adjacent = before is not None and before == graph.index(ByTurn).before(turn) and can_answer(before, turn)
    return adjacent and not turn.follows_gap
