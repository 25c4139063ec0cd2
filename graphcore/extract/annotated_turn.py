"""A turn's words with what extraction found in them, addressed by word index."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from operator import itemgetter
from typing import NamedTuple

from graphcore.extract.event_types import EVENT_TYPES, named_type
from graphcore.extract.lexicon.senses import noun_sense, verb_concept
from graphcore.extract.lexicon.vocabulary import contrasts, story_words
from graphcore.extract.tree import CONTENT
from graphcore.model.graph import Graph
from graphcore.model.parse import ROOT, Language, Parse
from graphcore.model.personal import Relation, is_person_or_pet
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors, unpack
from graphcore.time.find import TimeExpression

NOMINAL = ("NOUN", "PROPN")
UNREAL = ("hypothetical", "planned")
ANCHOR_WORDS = 5
ANCHOR_PARTS = ("nsubj", "nmod", "obj", "flat")
COORDINATE = ("conj", "parataxis")


class Meaning(NamedTuple):
    """What a word means out of context."""

    tells: bool
    """It is a content word."""
    term: str
    """The form in which it is compared: see `term_of`."""
    named: str | None
    """The event type that this word alone names, if any."""
    sides: tuple[str, ...]
    """Its place in pairs of opposites such as bought and sold, as "pair:side"."""
    folded: str
    inflected: bool


@lru_cache(maxsize=20_000)
def meaning_of(lemma: str, form: str, upos: str, language: Language) -> Meaning:
    base, folded, known = fold(lemma), fold(form), contrasts(language)
    return Meaning(
        upos in CONTENT and form[0].isalnum() and base not in story_words(language).empty,
        term_of(lemma, form, upos, language),
        named_type(lemma, language) or named_type(form, language),
        tuple(f"{language}{line}:{part}" for line, part in known.get(base) or known.get(folded, [])),
        folded,
        folded != base,
    )


def term_of(lemma: str, form: str, upos: str, language: Language) -> str:
    """The form in which a word is compared, which its synonyms and translations share."""
    sense = noun_sense(lemma, form, language) if upos == "NOUN" else None
    concept = verb_concept(lemma, language) if upos == "VERB" else sense and sense.concept
    return fold(concept or lemma).removeprefix(f"{language}:").replace(" ", "_")


class AnnotatedTurn:
    """A turn's words with their entities, relations and times, from which tellings are built."""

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
        self.words, self.relations = parse.words, relations
        self.meanings = [meaning_of(word.lemma, word.text, word.upos, parse.language) for word in parse.words]
        self.entities = {
            index: found
            for index in sorted(mentions)
            if (found := [graph.entities[key] for key in mentions[index] if key in graph.entities])
        }
        """The entities that each word mentions, by the word's index."""
        self.people = {
            index: people
            for index, found in self.entities.items()
            if (people := [*filter(is_person_or_pet, found)])
        }
        self.relation_at = {relation.word: relation for relation in reversed(relations)}
        self._places_at: dict[int, list[int]] = defaultdict(list)
        for place, relation in enumerate(relations):
            self._places_at[relation.word].append(place)
        self._starts = [word.start for word in parse.words]

        self.times = [time for time in times if time.match.symbol == "TIME"]
        timed = {index for time in self.times for index in range(time.start, time.end)}
        public = (index for time in self.times if time.public_events for index in range(time.start, time.end))
        self.anchors = self._anchors(timed)
        """The words of the events that times count from: "two years after THE FIRE AT THE MILL"."""
        self.elsewhere = self.anchors.union(public)
        """The words that name another event, private or public, only to give a time."""
        self.timing = self.elsewhere | timed
        """All the words that only say when."""
        self.content = {index for index, meaning in enumerate(self.meanings) if meaning.tells} - self.timing
        """The words that say what happened."""

    def at(self, offset: int) -> int:
        """The index of the first word that starts at or after the character offset."""
        return bisect_left(self._starts, offset)

    def sentence_of(self, index: int) -> range:
        sentences = self.parse.sentences
        return range(*sentences[bisect_right(sentences, index, key=itemgetter(1))])

    def folded(self, span: range) -> str:
        return " ".join([meaning.folded for meaning in self.meanings[span.start : span.stop]])

    def named(self, index: int) -> str | None:
        return self.meanings[index].named

    def relations_in(self, span: range) -> list[Relation]:
        """The relations whose predicate is in the span, in order, without those that only give a time."""
        words = (self._places_at.keys() & span) - self.elsewhere
        places = sorted([place for word in words for place in self._places_at[word]])
        return [self.relations[place] for place in places]

    def is_main(self, index: int) -> bool:
        """Whether the word heads a sentence, or a clause coordinated with the head."""
        while self.words[index].dep in COORDINATE and self.words[index].head != ROOT:
            index = self.words[index].head
        return self.words[index].head == ROOT

    @cached_property
    def vectors(self) -> Vectors:
        return unpack(self.parse.vectors)

    @cached_property
    def clause_of(self) -> list[Relation | None]:
        """For each word, the relation of the nearest predicate above it."""
        found: list[Relation | None] = []
        for index in range(len(self.words)):
            while index >= len(found) and index not in self.relation_at:
                index = self.words[index].head
            found.append(found[index] if 0 <= index < len(found) else self.relation_at.get(index))
        return found

    @cached_property
    def clauses(self) -> dict[str, list[int]]:
        """The indexes of each relation's words, by the relation's id."""
        found: dict[str, list[int]] = defaultdict(list)
        for index, relation in enumerate(self.clause_of):
            if relation:
                found[relation.id].append(index)
        return found

    @cached_property
    def frames(self) -> set[int]:
        """The words that govern a hypothetical or planned clause: "afraid" in "I'm afraid I'll be sacked"."""
        unreal = (self.words[relation.word] for relation in self.relations if relation.status in UNREAL)
        return {word.head for word in unreal if word.dep in ("ccomp", "xcomp")}

    @cached_property
    def indefinite(self) -> set[int]:
        """The nouns that have an indefinite article."""
        return {word.head for word in self.words if word.feats.get("Definite") == "Ind"}

    @cached_property
    def people_named(self) -> set[str]:
        """The names of the people who are mentioned by a noun or a name, and not only by a pronoun."""
        nouns = (index for index in self.people if self.words[index].upos in NOMINAL)
        return {person.name for index in nouns for person in self.people[index]}

    def _anchors(self, timed: set[int]) -> set[int]:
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
        # If the anchor is all that was said ("When I got the job."), it is the content.
        rest = (word for index, word in enumerate(self.words) if index not in found and index not in timed)
        return found if found and any(word.upos in ("VERB", "AUX", "NOUN") for word in rest) else set()
