"""A few turns laid out word by word, so that a question or a reply can be aligned with them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Relation
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors, unpack
from graphcore.recall.links import Links
from graphcore.recall.passages import similarities
from graphcore.recall.terms import Term
from graphcore.recall.wording import wording


class Excerpt:
    """Its columns are the content words of its turns, in order."""

    def __init__(self, graph: Graph, turns: Sequence[Turn]) -> None:
        self._graph, self.turns = graph, turns
        self.relations: list[Relation | None] = []
        """The relation whose clause holds each word."""
        self._columns_of_key: dict[str, list[int]] = defaultdict(list)
        passages = [graph.passages[turn.id] for turn in turns]
        for passage in passages:
            told = graph.index(ByTurn).relations(passage.id)
            narrowest_first = sorted(told, key=lambda relation: relation.end - relation.start)
            for keys, start in zip(passage.terms, passage.starts, strict=True):
                for key in keys.split():
                    self._columns_of_key[key].append(len(self.relations))
                self.relations.append(next((r for r in narrowest_first if r.start <= start < r.end), None))
        self.turn_of = np.repeat(np.arange(len(turns)), [len(passage.terms) for passage in passages])
        self._signs = b"".join(passage.signs for passage in passages)

    @cached_property
    def vectors(self) -> Vectors:
        return unpack(b"".join(self._graph.passages[turn.id].vector for turn in self.turns))

    @cached_property
    def types(self) -> Vectors:
        """For each turn, the square roots of its odds of each type of event; zeros if it told nothing."""
        odds = np.zeros((len(self.turns), len(EVENT_TYPES)), np.float32)
        for row, tellings in zip(odds, self._tellings, strict=True):
            for telling in tellings:
                row += np.frombuffer(telling.type_odds, "<f2") / len(tellings)
        return np.sqrt(odds)

    @cached_property
    def valences(self) -> list[float]:
        """For each turn, that of the telling that it feels most strongly about."""
        return [max((told.valence for told in tellings), key=abs, default=0.0) for tellings in self._tellings]

    @cached_property
    def says_again(self) -> list[bool]:
        """For each turn, whether it has words like "again" or "otra vez"."""
        return [bool(_again(turn.language).search(fold(turn.text))) for turn in self.turns]

    @cached_property
    def _tellings(self) -> list[list[Telling]]:
        return [self._graph.index(Links).tellings(turn.id) for turn in self.turns]

    def columns(self, term: Term) -> list[int]:
        """The words that share a key with it."""
        return [column for key in term.keys for column in self._columns_of_key.get(key, ())]

    def align(self, terms: Sequence[Term], vectors: Vectors) -> Vectors:
        """One row a term: 1 for a word that shares a key with it, else their cosine."""
        alike = similarities(vectors, self._signs)
        for row, term in zip(alike, terms, strict=True):
            row[self.columns(term)] = 1
        return alike

    def best_by_turn(self, scores: Vectors) -> Vectors:
        """From one column a word to one a turn."""
        lengths = np.bincount(self.turn_of, minlength=len(self.turns))
        best = np.zeros((len(scores), len(self.turns)), np.float32)
        best[:, lengths > 0] = np.maximum.reduceat(
            scores, (np.cumsum(lengths) - lengths)[lengths > 0], axis=1
        )
        return best


@cache
def _again(language: Language | None) -> re.Pattern[str]:
    phrases = (
        phrase for spoken in ([language] if language else LANGUAGES) for phrase in wording(spoken).again
    )
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, phrases))})\b")
