"""Words an answer: what was said without its hesitations, a date in ISO form, or a person with their role."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from graphcore.extract.tree import Node, Tree
from graphcore.extract.wording import without_repeats
from graphcore.language.analyser import Analyser
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.personal import Excerpt, Relation, Tense, is_person_or_pet
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.search.lookups import Links, PeopleIndex, describe_entity
from graphcore.search.passages import FUNCTION_WORDS
from graphcore.search.reader import LONGEST_ANSWER
from graphcore.time.find import TimeExpression, find_times
from graphcore.time.resolve import resolve
from graphcore.time.settings import TimeSettings
from graphcore.time.years import interval_label

CHARACTERS_AROUND = 80
"""So much of the turn on each side of an answer is parsed with it."""


class Item(NamedTuple):
    """An answer, or one part of a list."""

    text: str
    entity_id: str | None = None
    days: tuple[date | None, date | None] | None = None


class AnswerWords:
    """The words that the reader found, parsed with those around them."""

    def __init__(self, graph: Graph, place: Excerpt, analyser: Analyser) -> None:
        self._graph, self._place, self._analyser = graph, place, analyser
        self._turn = graph.turns[place.turn_id]
        self._offset = self._turn.text.rfind(" ", 0, max(0, place.start - CHARACTERS_AROUND)) + 1

    @cached_property
    def _tree(self) -> Tree:
        text = self._turn.text[self._offset : self._place.end + CHARACTERS_AROUND]
        return Tree(self._analyser.parse(text, self._turn.language or self._graph.profile.language or "en"))

    @cached_property
    def _words(self) -> list[Node]:
        start, end = self._place.start - self._offset, self._place.end - self._offset
        return [one for one in self._tree.nodes if one.word.start < end and start < one.word.end]

    @property
    def verbatim(self) -> str:
        return self._turn.text[self._place.start : self._place.end]

    def times(self, settings: TimeSettings) -> list[TimeExpression]:
        """The time expressions that overlap the words."""
        places, found = {word.index for word in self._words}, find_times(self._tree.parse, settings)
        return [one for one in found if not places.isdisjoint(range(one.start, one.end))]

    @property
    def has_number(self) -> bool:
        return any(word.upos == "NUM" for word in self._words)

    def is_frequency(self, settings: TimeSettings) -> bool:
        """Whether they can answer "how often", as "on Sundays", "three times" and "hardly ever" do."""
        if times := self.times(settings):
            return any(one.habitual or one.match.symbol != "TIME" for one in times)
        tags = {word.upos for word in self._words}
        return "NUM" in tags or tags.isdisjoint(("VERB", "NOUN", "PROPN"))

    def as_said(self) -> Item:
        """Without fillers and stutters, unless there is nothing else."""
        fluent = without_repeats([word for word in self._words if not _is_hesitation(word)])
        present = set(fluent)
        kept = [
            word
            for word in fluent
            if word.upos != "PUNCT" or self._tree.nodes[word.index - 1] in present or word is fluent[0]
        ]
        return Item(self._tree.said(kept).strip(" ,;:-–—") or self._tree.said(self._words))

    def as_person(self, language: Language) -> Item:
        """As "Anna (sister)", if the words are only a name or a role of someone in the graph."""
        graph, said = self._graph, self.as_said()
        here = graph.index(Links).entities(self._turn.id)
        named = [
            {one.id for one in graph.index(PeopleIndex).find(word.word.text, word.lemma, self._tree.language)}
            for word in self._words
            if word.upos not in FUNCTION_WORDS and not _is_hesitation(word)
        ]
        people = [graph.entities[one] for one in here.intersection(*named)] if named else []
        if len(people) != 1 or not is_person_or_pet(person := people[0]):
            return said
        text = describe_entity(graph, person, language, with_death=False) if person.proper_name else said.text
        return Item(text, person.id)

    def as_date(self, asks_of_past: bool, settings: TimeSettings) -> Item:
        """As "2026-02-11 (last Wednesday)". Words that give no date stay as they were said."""
        said, when = self.as_said(), self._when(asks_of_past, settings)
        if not (when and when.days):
            return said
        label = interval_label(when)
        spelt_out = label[:4] in re.findall(r"\d{4}", said.text) and _is_calendar_unit(*when.days)
        return Item(
            label if spelt_out or when.source == "corrected" else f"{label} ({said.text})", days=when.days
        )

    def _when(self, asks_of_past: bool, settings: TimeSettings) -> When | None:
        """The graph's date for these words if it has one, since it knows ages, anchors and corrections."""
        graph, times = self._graph, self.times(settings)
        relations = relations_at(graph, self._place)
        for relation in relations:
            if (when := time_of(graph, relation)) and when.source == "corrected":
                return when
            if relation.when and any(fold(one.words) in fold(relation.when.words) for one in times):
                return relation.when
        # "On Tuesday" is the last or the next, as the question or its clause has it, or else is not dated.
        told: set[Tense] = {one.tense for one in relations if one.tense != "present"}
        tenses: set[Tense] = {"past"} if asks_of_past else told or {"past", "future"}
        own, day = [one for one in times if one.anchor_word is None], graph.local_day(self._turn.said_at)
        readings = {resolve(own, day, tense, graph.profile.country, None) for tense in tenses}
        return readings.pop() if len(readings) == 1 else None


def joined(items: Iterable[str]) -> str:
    """Join the items of an answer. If they do not all fit, it ends in "…"."""
    texts = list(dict.fromkeys(items))
    lengths = list(accumulate(len(text.split()) for text in texts))
    if lengths[-1] <= LONGEST_ANSWER:
        return "; ".join(texts)
    fitting = [text for text, length in zip(texts, lengths, strict=True) if length <= LONGEST_ANSWER]
    return ("; ".join(fitting) or " ".join(texts[0].split()[:LONGEST_ANSWER])) + "…"


def relations_at(graph: Graph, place: Excerpt) -> list[Relation]:
    """The relations whose clauses overlap those words."""
    relations = graph.index(ByTurn).relations(place.turn_id)
    return [one for one in relations if one.start < place.end and place.start < one.end]


def time_of(graph: Graph, relation: Relation) -> When | None:
    """When a relation happened. An event's main relation takes the event's date, which may be corrected."""
    links = graph.index(Links)
    telling, event = links.telling_of(relation), links.event_of(relation)
    is_core = telling and telling.relation_ids[0] == relation.id
    return event.when if is_core and event and event.when and event.when.days else relation.when


def _is_hesitation(word: Node) -> bool:
    """A word that denies or names something stays, whatever the parser took it for."""
    return (word.broken or word.upos == "INTJ") and "negation" not in word.cues


def _is_calendar_unit(first: date | None, last: date | None) -> bool:
    """Whether the days are one day, one whole month or one whole year, so that a label says all."""
    if not (first and last) or first == last:
        return bool(first and last)
    months = (first.month, last.month)
    whole = first.day == 1 and (last + timedelta(days=1)).day == 1 and first.year == last.year
    return whole and (first.month == last.month or months == (1, 12))
