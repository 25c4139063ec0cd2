"""A telling read together with its relations and entities: all that the story's rules compare."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES, EventType
from graphcore.extract.lexicon.senses import verb_concept
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation, Status
from graphcore.model.story import Telling
from graphcore.model.time import When
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors
from graphcore.story.milestones import Milestone, milestone_of
from graphcore.story.times import time_of

BRIEF_CHARACTERS = 95
"""A telling so short is a plain statement, in which every word counts."""
OPENING = 4
LONG_CHARACTERS = 400
"""A telling so long is a narrative, which strays to other people and other days."""


@dataclass(frozen=True, slots=True)
class Account:
    telling: Telling
    turn: Turn
    day: date
    """The patient's day when it was told."""
    relations: tuple[Relation, ...]
    status: Status
    when: When | None
    action: str
    """The core predicate's concept."""
    subjects: tuple[Entity, ...]
    others: tuple[Entity, ...]
    """The core relation's participants."""
    people: tuple[Entity, ...]
    """All who are mentioned, but for the patient."""
    milestone: Milestone | None
    terms: frozenset[str]
    odds: Vectors

    @property
    def core(self) -> Relation | None:
        return self.relations[0] if self.relations else None

    @property
    def kind(self) -> EventType:
        return EVENT_TYPES[self.telling.event_type]

    @property
    def order(self) -> tuple[datetime, int, int]:
        return self.turn.said_at, self.turn.arrival, self.telling.start

    @property
    def opening(self) -> tuple[str, ...]:
        """The terms and people that it starts with, which usually say what it is about."""
        return (*self.telling.terms[:OPENING], *(person.id for person in self.people[:2]))

    @property
    def brief(self) -> bool:
        return is_brief(self.telling)

    @property
    def long(self) -> bool:
        return self.telling.end - self.telling.start >= LONG_CHARACTERS

    @property
    def current(self) -> bool:
        """It tells of how things are, or of what is to come."""
        if self.core and self.core.tense != "past" and self.status in ("planned", "hypothetical"):
            return True
        if not self.core or self.core.tense == "past" or self.milestone:
            return False
        # Anecdotes are often told in the present tense.
        return self.brief or self.core.habitual


def read_account(graph: Graph, telling: Telling) -> Account:
    turn = graph.turns[telling.turn_id]
    relations = tuple(graph.relations[key] for key in telling.relation_ids if key in graph.relations)
    core = relations[0] if relations else None
    told = {SELF, *telling.entity_ids}
    subjects = _entities(graph, filter(told.__contains__, core.subjects if core else ()))
    others = _entities(graph, filter(told.__contains__, core.others if core else ()))
    people = tuple(filter(is_person, _entities(graph, telling.entity_ids)))
    odds = np.frombuffer(telling.type_odds, dtype="<f2").astype(np.float32)
    milestone = milestone_of(telling, float(odds.max()), core, people)
    day, brief = graph.local_day(turn.said_at), is_brief(telling)
    return Account(
        telling=telling,
        turn=turn,
        day=day,
        relations=relations,
        status=core.status if core else "happened",
        when=time_of(telling, relations, day, brief=brief, own_birth=milestone == Milestone("birth", SELF)),
        action=action_of(core) if core else "",
        subjects=subjects,
        others=others,
        people=people,
        milestone=milestone,
        terms=frozenset((*telling.terms, *(person.id for person in people))),
        odds=odds,
    )


def read_accounts(graph: Graph) -> list[Account]:
    """In the order told."""
    return sorted((read_account(graph, told) for told in graph.tellings.values()), key=lambda a: a.order)


def is_brief(telling: Telling) -> bool:
    return telling.end - telling.start <= BRIEF_CHARACTERS


def action_of(relation: Relation) -> str:
    return (verb_concept(relation.lemma, relation.language) or relation.lemma).removeprefix(
        f"{relation.language}:"
    )


def is_person(entity: Entity) -> bool:
    return entity.id != SELF and entity.kind in ("person", "animal")


def _entities(graph: Graph, ids: Iterable[str]) -> tuple[Entity, ...]:
    return tuple(graph.entities[key] for key in ids if key in graph.entities)
