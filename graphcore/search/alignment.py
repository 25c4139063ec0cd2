"""Aligns a question or a candidate reply, word by word, with what the patient said.

`WordSequence` lays turns out as columns of words. `clause_stances` reads what the question or reply takes to
be true. `Alignment` uses both to find the turn and the relations that a reply is about.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphcore.extract.clauses import Clause, find_clauses
from graphcore.extract.event_types import EVENT_TYPES, classify
from graphcore.extract.stance import Stance, Stances
from graphcore.extract.tree import Tree
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import LANGUAGES, Language, Parse
from graphcore.model.personal import Relation
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors, unpack
from graphcore.search.index import Scores
from graphcore.search.lookups import Links, resolve_person
from graphcore.search.passages import Term, similarities, terms, word_vectors
from graphcore.search.settings import RankSettings
from graphcore.search.word_lists import phrase_starts_at, word_lists
from graphcore.story.mentions import odds_of
from graphcore.story.numeric.arrays import Rows

_WEIGHT_OF_PART = {"NOUN": 1.0, "PROPN": 1.0, "VERB": 0.8}
_WEIGHT_OF_OTHER_PARTS = 0.4
_WEIGHT_OF_PEOPLE = 0.6
"""A person takes part in many events, so a name says less than a noun about which event is meant."""
_NEARLY_AS_GOOD = 0.8
"""A later word is preferred to the best match if it has at least this share of its score."""
_MOST_TERMS = 128
"""Only the first terms of a very long reply are aligned."""


class WordSequence:
    """A few turns as one sequence of content words. Each word is a column of the arrays returned."""

    def __init__(self, graph: Graph, turns: Sequence[Turn]) -> None:
        self._graph, self.turns = graph, turns
        self._passages = passages = [graph.passages[turn.id] for turn in turns]
        self._lengths = np.array([len(passage.terms) for passage in passages], np.intp)
        self._firsts = np.cumsum(self._lengths) - self._lengths
        self.turn_of = np.repeat(np.arange(len(turns)), self._lengths)
        """For each column, the position of its turn in `turns`."""
        words = [keys for passage in passages for keys in passage.terms]
        self._keys = f" {' '.join(words)} "
        self._ends = np.cumsum(np.fromiter(map(len, words), np.intp, len(words)) + 1)
        """The offset in `_keys` at which each word's keys end."""
        self._signs = b"".join([passage.signs for passage in passages])
        self._clauses: dict[int, list[Relation | None]] = {}

    def relation(self, column: int) -> Relation | None:
        """The relation whose clause contains that word, if any."""
        row = int(self.turn_of[column])
        return self._relations_of(row)[column - int(self._firsts[row])]

    def involving(self, entity_ids: Collection[str]) -> NDArray[np.bool_]:
        """A mask of the words whose relation has one of these entities as a participant."""
        found = np.zeros(len(self.turn_of), np.bool_)
        for entity_id in entity_ids:
            found[self._columns_of_entity.get(entity_id, [])] = True
        return found

    @cached_property
    def _columns_of_entity(self) -> dict[str, list[int]]:
        columns: dict[str, list[int]] = defaultdict(list)
        relations = (relation for row in range(len(self.turns)) for relation in self._relations_of(row))
        for column, relation in enumerate(relations):
            for entity_id in relation.subjects + relation.others if relation else ():
                columns[entity_id].append(column)
        return columns

    @cached_property
    def involving_others(self) -> NDArray[np.bool_]:
        """A mask of the words whose relation involves a person other than the patient."""
        entities = map(self._graph.entities.__getitem__, self._columns_of_entity)
        return self.involving([entity.id for entity in entities if entity.kind == "person"])

    def _relations_of(self, row: int) -> list[Relation | None]:
        """For each word of one turn, the relation whose clause contains it."""
        if row not in self._clauses:
            starts, relations = (
                self._passages[row].starts,
                self._graph.index(ByTurn).relations(self.turns[row].id),
            )
            found: list[Relation | None] = [None] * len(starts)
            # Narrower clauses are written later, so that a word gets its innermost clause.
            for relation in sorted(relations, key=lambda one: (one.start - one.end, -one.order)):
                first, end = bisect_left(starts, relation.start), bisect_left(starts, relation.end)
                found[first:end] = [relation] * (end - first)
            self._clauses[row] = found
        return self._clauses[row]

    @cached_property
    def vectors(self) -> Vectors:
        return unpack(b"".join([passage.vector for passage in self._passages]))

    @cached_property
    def types(self) -> Vectors:
        """For each turn, the square root of its probability of each event type; zeros if it has
        no telling.
        """
        odds = np.zeros((len(self.turns), len(EVENT_TYPES)), np.float32)
        for row, tellings in zip(odds, self._tellings, strict=True):
            for telling in tellings:
                row += odds_of(telling) / len(tellings)
        return np.sqrt(odds)

    @cached_property
    def valences(self) -> list[float]:
        """For each turn, the valence of its most strongly felt telling."""
        return [
            max((telling.valence for telling in tellings), key=abs, default=0.0)
            for tellings in self._tellings
        ]

    @cached_property
    def says_again(self) -> list[bool]:
        """For each turn, whether it has words like "again" or "otra vez"."""
        return [bool(_again_pattern(turn.language).search(fold(turn.text))) for turn in self.turns]

    @cached_property
    def _tellings(self) -> list[list[Telling]]:
        return [self._graph.index(Links).tellings(turn.id) for turn in self.turns]

    def columns(self, term: Term) -> Rows:
        """The columns of the words that share a key with the term."""
        places = []
        for key in term.keys:
            place = -1
            while (place := self._keys.find(f" {key} ", place + 1)) >= 0:
                places.append(place)
        return self._ends.searchsorted(places, side="right")

    def align(self, terms: Sequence[Term], vectors: Vectors) -> Vectors:
        """The similarity of each term (a row) to each word: 1 if they share a key, or else their cosine."""
        similarity = similarities(vectors, self._signs)
        for row, term in zip(similarity, terms, strict=True):
            row[self.columns(term)] = 1
        return similarity

    def best_by_turn(self, scores: Vectors) -> Vectors:
        """Reduce scores with a column for each word to their maximum in each turn."""
        best, has_terms = np.zeros((len(scores), len(self.turns)), np.float32), self._lengths > 0
        best[:, has_terms] = np.maximum.reduceat(scores, self._firsts[has_terms], axis=1)
        return best


@cache
def _again_pattern(language: Language | None) -> re.Pattern[str]:
    phrases = (
        phrase for spoken in ([language] if language else LANGUAGES) for phrase in word_lists(spoken).again
    )
    return re.compile(rf"\b(?:{'|'.join(map(re.escape, phrases))})\b")


class ClauseStance(NamedTuple):
    clause: Clause
    stance: Stance


def clause_stances(parse: Parse) -> dict[int, ClauseStance]:
    """For each word in a clause, that clause and its stance, by the rules that read a patient's turn."""
    clauses = find_clauses(Tree(parse), set())
    stances = Stances(SELF, _speaker_or_named_subjects, lambda clause: None)
    return {
        node.index: ClauseStance(clause, stances.of(clause)) for clause in clauses for node in clause.words
    }


def _speaker_or_named_subjects(clause: Clause) -> tuple[str, ...]:
    """Treat a pronoun subject as the speaker, so that "you said" is not read as a third party's claim."""
    named = tuple(node.lemma for node in clause.node.kids("nsubj") if node.upos in ("NOUN", "PROPN"))
    return named or (SELF,)


class Alignment:
    """One candidate reply, aligned with a word sequence. `freshness` is the log of each turn's recency."""

    def __init__(
        self, graph: Graph, sequence: WordSequence, reply: Parse, freshness: Scores, settings: RankSettings
    ) -> None:
        self.sequence, self.reply = sequence, reply
        self.news_turn = _most_pressing_turn(sequence, freshness, settings)
        """The position of the turn that is most on the patient's mind."""
        self.stances = clause_stances(reply)
        words = word_lists(reply.language)
        formulas = words.conversational | words.bright | words.sober
        topical = (term for term in terms(reply) if not phrase_starts_at(reply, term.word, formulas))
        self.terms = list(islice(topical, _MOST_TERMS))
        """The reply's terms, without the words that any reply might use."""
        self.people = {
            row: ids
            for row, term in enumerate(self.terms)
            if (ids := resolve_person(graph, reply, term.word)) is not None
        }
        """For each term that means a person, the entities that it may refer to: none for a stranger."""
        parts = (reply.words[term.word].upos for term in self.terms)
        self.weights = np.array(
            [_WEIGHT_OF_PART.get(part, _WEIGHT_OF_OTHER_PARTS) for part in parts], np.float32
        )

        self.weights[list(self.people)] = _WEIGHT_OF_PEOPLE

        cosines = sequence.align(self.terms, word_vectors(reply, [term.word for term in self.terms]))
        self.similarity: Vectors = ((cosines - settings.unlike_words) / (1 - settings.unlike_words)).clip(
            0, 1
        )
        """The similarity, from 0 to 1, of each term (a row) to each word of the sequence (a column)."""
        for row, entity_ids in self.people.items():
            self.similarity[row] = sequence.involving(entity_ids)
            self.similarity[row, sequence.columns(self.terms[row])] = 1

        self.event_type = classify(reply, 0, len(reply.words))
        self._find_subject(settings)
        recency = np.log(self.aboutness) + freshness
        self.subject_turn, self.recency = int(np.argmax(recency)), float(recency.max())
        """The position of the latest turn that the reply is about, and that turn's freshness."""

    def matched_relations(self) -> Iterator[tuple[int, Relation, float]]:
        """For each term that is not a person: its position, the relation that it matches best,
        and how well.
        """
        for row, term in enumerate(self.terms):
            similarity = self.similarity[row] * self.aboutness[self.sequence.turn_of]
            if row not in self.people and similarity.any():
                column = np.flatnonzero(similarity >= _NEARLY_AS_GOOD * similarity.max())[-1]
                if relation := self.sequence.relation(int(column)):
                    yield term.word, relation, float(similarity[column])

    def _find_subject(self, settings: RankSettings) -> None:
        """Set `fit`, `grounded` and `aboutness` from the vectors, the aligned words and the event types."""
        vectors, types = self.sequence.vectors, self.sequence.types
        content = float(self.weights.sum())
        by_meaning = vectors @ unpack(self.reply.vector)[0]
        by_words = self.weights @ self.sequence.best_by_turn(self.similarity) / max(content, 1)
        by_type = types @ np.sqrt(list(self.event_type.probabilities.values()))
        fit = np.average([by_meaning, by_words, by_type], axis=0, weights=settings.meaning_words_type).clip(
            min=1e-3
        )
        self.fit = float(fit.max())
        """How well the reply fits the turn that it fits best, from 0 to 1."""
        assumed = settings.assumed_fit / max(1, content / 2)
        if self.fit < assumed:
            # A reply that names nothing ("That must be hard") is taken to be about the news turn.
            fit[:] = 0
            fit[self.news_turn] = assumed
        self.grounded = min(1.0, float(fit.max()) / settings.full_fit)

        best = int(np.argmax(fit))
        same_thing = (vectors @ vectors[best] + types @ types[best]) / 2
        evidence = fit / fit[best] + same_thing - settings.about_above
        evidence[best + 1 :] += settings.said_again * np.array(self.sequence.says_again[best + 1 :])
        if self.people:
            present = self.sequence.best_by_turn(self.similarity[list(self.people)]).max(axis=0)
            evidence -= settings.person_absent * (present < present[best])
        self.aboutness = 1 / (1 + np.exp(-evidence / settings.about_softness))
        """For each turn, from 0 to 1: whether the reply is about it, or about something that it retells."""


def _most_pressing_turn(sequence: WordSequence, freshness: Scores, settings: RankSettings) -> int:
    """The position of the turn with the most feeling, discounted by its age.

    Yesterday's bad news outweighs today's "just had my tea". Good news counts for less than bad.
    """
    valences = np.array(sequence.valences)
    feeling = np.maximum(-valences, settings.good_news_share * valences) + settings.any_news * (valences != 0)
    return int(np.argmax(np.log(feeling + 1e-3) + settings.news_fading * freshness))
