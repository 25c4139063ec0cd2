"""A telling read together with its relations and entities: all that the story's rules compare."""

from datetime import date, datetime

import numpy as np
from msgspec import Struct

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

TYPE_NUMBERS = {name: number for number, name in enumerate(EVENT_TYPES)}
BRIEF_CHARACTERS = 95
OPENING = 4
LONG_CHARACTERS = 400
"""A telling so long is a narrative, which strays to other people and other days."""


class Account(Struct, frozen=True, gc=False):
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
    certainty: float
    """The probability of its likeliest type."""
    brief: bool
    """It is a plain statement, in which every word counts."""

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
    relations = tuple([graph.relations[key] for key in telling.relation_ids if key in graph.relations])
    core = relations[0] if relations else None
    told = {key: graph.entities[key] for key in (SELF, *telling.entity_ids) if key in graph.entities}
    people = tuple(filter(is_person, told.values()))
    odds = odds_of(telling)
    certainty = float(odds[odds.argmax()])
    milestone = milestone_of(telling, certainty, core, people)
    day, brief = graph.local_day(turn.said_at), telling.end - telling.start <= BRIEF_CHARACTERS
    return Account(
        telling=telling,
        turn=turn,
        day=day,
        relations=relations,
        status=core.status if core else "happened",
        when=time_of(telling, relations, day, brief=brief, own_birth=milestone == ("birth", SELF)),
        action=action_of(core) if core else "",
        subjects=tuple([told[key] for key in core.subjects if key in told]) if core else (),
        others=tuple([told[key] for key in core.others if key in told]) if core else (),
        people=people,
        milestone=milestone,
        terms=frozenset(telling.terms).union([person.id for person in people]),
        odds=odds,
        certainty=certainty,
        brief=brief,
    )


def read_accounts(graph: Graph) -> list[Account]:
    """In the order told."""
    return sorted((read_account(graph, told) for told in graph.tellings.values()), key=lambda a: a.order)


def odds_of(telling: Telling) -> Vectors:
    """The probability of every event type."""
    return np.frombuffer(telling.type_odds, dtype="<f2").astype(np.float32)


def action_of(relation: Relation) -> str:
    return (verb_concept(relation.lemma, relation.language) or relation.lemma).removeprefix(
        f"{relation.language}:"
    )


def is_person(entity: Entity) -> bool:
    return entity.id != SELF and entity.kind in ("person", "animal")
