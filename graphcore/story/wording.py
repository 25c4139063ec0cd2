"""A turn's words with what extraction found in them, addressed by word index."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

from graphcore.extract.event_types import EVENT_TYPES, named_type
from graphcore.extract.time.find import TimeExpression
from graphcore.model.graph import Graph
from graphcore.model.parse import ROOT, Parse
from graphcore.model.personal import Entity, Relation
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import unpack
from graphcore.story.vocabulary import story_words

CONTENT = ("NOUN", "PROPN", "VERB", "ADJ", "NUM")
ANCHOR_WORDS = 5
ANCHOR_PARTS = ("nsubj", "nmod", "obj", "flat")
COORDINATE = ("conj", "parataxis")


class Wording:
    def __init__(
        self,
        graph: Graph,
        turn: Turn,
        parse: Parse,
        relations: Sequence[Relation],
        mentions: Mapping[int, Sequence[str]],
        times: Sequence[TimeExpression],
    ) -> None:
        self.graph, self.turn, self.parse, self.mentions = graph, turn, parse, mentions
        self.words = parse.words
        self.vectors = unpack(parse.vectors)
        self.relation_at = {relation.word: relation for relation in reversed(relations)}
        self.relations = relations
        self.times = [time for time in times if time.match.symbol == "TIME"]
        self._starts = [word.start for word in parse.words]

    def at(self, offset: int) -> int:
        """The first word from that character on."""
        return bisect_left(self._starts, offset)

    def entities(self, index: int) -> list[Entity]:
        return [
            self.graph.entities[key] for key in self.mentions.get(index, ()) if key in self.graph.entities
        ]

    def named(self, index: int) -> str | None:
        """The event type that this word settles alone."""
        word, language = self.words[index], self.parse.language
        return named_type(word.lemma, language) or named_type(word.text, language)

    @cached_property
    def clause_of(self) -> list[Relation | None]:
        """For each word, the relation of the nearest predicate above it."""
        found: list[Relation | None] = []
        for index in range(len(self.words)):
            while index != ROOT and index not in self.relation_at:
                index = self.words[index].head
            found.append(self.relation_at.get(index))
        return found

    def is_main(self, index: int) -> bool:
        """The word heads a sentence, or a clause coordinated with its head."""
        while self.words[index].dep in COORDINATE and self.words[index].head != ROOT:
            index = self.words[index].head
        return self.words[index].head == ROOT

    @cached_property
    def anchors(self) -> list[int]:
        """The words of the events that times count from: "two years after THE FIRE AT THE MILL"."""
        found: set[int] = set()
        for time in self.times:
            anchor = time.anchor_word
            if anchor is None:
                continue
            clause = self.relation_at.get(anchor)
            if (
                "length" in dict(time.match.walk())
                or self.named(anchor)
                or (clause and clause.concept in EVENT_TYPES)
            ):
                after = range(anchor + 1, min(len(self.words), anchor + ANCHOR_WORDS))
                below = (index for index in after if self.words[index].head == anchor)
                found.update(
                    range(time.end, anchor + 1),
                    (index for index in below if self.words[index].dep in ANCHOR_PARTS),
                )
        # "When I got the job." has nothing else to date.
        rest = (
            index
            for index, word in enumerate(self.words)
            if word.upos in ("VERB", "AUX", "NOUN") and index not in found
        )
        return (
            sorted(found)
            if any(not any(time.start <= index < time.end for time in self.times) for index in rest)
            else []
        )

    @cached_property
    def elsewhere(self) -> frozenset[int]:
        """The words that name another event, private or public, only to give a time."""
        public = (index for time in self.times if time.public_events for index in range(time.start, time.end))
        return frozenset((*self.anchors, *public))

    @cached_property
    def timing(self) -> frozenset[int]:
        """All the words that only say when."""
        return self.elsewhere.union(*(range(time.start, time.end) for time in self.times))

    @cached_property
    def content(self) -> frozenset[int]:
        """The words that say what happened."""
        return frozenset(filter(self.tells, range(len(self.words)))).difference(self.timing)

    def tells(self, index: int) -> bool:
        word = self.words[index]
        empty = story_words(self.parse.language).empty
        return word.upos in CONTENT and word.text[0].isalnum() and fold(word.lemma) not in empty
