"""A few turns laid out word by word, so that a question or a reply can be aligned with them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.personal import Relation
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors
from graphcore.recall.passages import similarities
from graphcore.recall.terms import Term


class Excerpt:
    """Its columns are the content words of its turns, in order."""

    def __init__(self, graph: Graph, turns: Sequence[Turn]) -> None:
        self.turns = turns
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
        best = np.zeros((len(self.turns), len(scores)), np.float32)
        np.maximum.at(best, self.turn_of, scores.T)
        return best.T
