"""Event mentions: each telling joined with its turn, relations, people and time, ready to be compared."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, datetime

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES, EventType
from graphcore.extract.lexicon.senses import verb_concept
from graphcore.extract.milestones import Milestone, milestone_of
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation, Status, is_person_or_pet
from graphcore.model.sessions import is_story
from graphcore.model.story import Telling
from graphcore.model.time import OWN_BIRTH, When, is_aside
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors
from graphcore.story.corrections import corrected_remarks
from graphcore.story.entered import NOTHING_ENTERED, Entered, entered_for
from graphcore.time.years import bounds, width, year_of

BRIEF_CHARACTERS = 95
"""A telling up to this long is a plain statement, in which every word counts."""
OPENING = 4
"""How many of a telling's first terms are taken to say what it is about."""
LONG_CHARACTERS = 400
"""A telling at least this long is a narrative, which strays to other people and other days."""


class EventMention(Struct, frozen=True, gc=False):
    """A telling with everything about it that the story's rules compare."""

    telling: Telling
    turn: Turn
    day: date
    """The day on which it was told, in the patient's time zone."""
    relations: tuple[Relation, ...]
    status: Status
    when: When | None
    action: str
    """The core predicate's concept."""
    subjects: tuple[Entity, ...]
    others: tuple[Entity, ...]
    """With `subjects`, the participants of the core relation."""
    people: tuple[Entity, ...]
    """Everyone who is mentioned, except the patient."""
    milestone: Milestone | None
    terms: frozenset[str]
    odds: Vectors
    """The probability of each event type."""
    certainty: float
    """The probability of its likeliest event type."""
    brief: bool
    """Whether it is a plain statement: see `BRIEF_CHARACTERS`."""
    entered: Entered = NOTHING_ENTERED
    """What a carer gave it. A date that they gave is its `when`."""
    gist: bytes = b""
    """If its turn is a long narrative, the vector of all of that turn."""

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
        """Whether it describes the present or the future, and not a past event."""
        if self.core and self.core.tense != "past" and self.status in ("planned", "hypothetical"):
            return True
        if not self.core or self.core.tense == "past" or self.milestone:
            return False
        # Anecdotes are often told in the present tense.
        return self.brief or self.core.habitual


def read_mention(graph: Graph, telling: Telling) -> EventMention:
    """Join a telling with its turn, relations and entities."""
    turn = graph.turns[telling.turn_id]
    relations = tuple([graph.relations[key] for key in telling.relation_ids if key in graph.relations])
    core = relations[0] if relations else None
    told = {key: graph.entities[key] for key in (SELF, *telling.entity_ids) if key in graph.entities}
    people = tuple(filter(is_person_or_pet, told.values()))
    odds = odds_of(telling)
    certainty = float(odds[odds.argmax()])
    milestone = milestone_of(telling, certainty, core, people)
    day, brief = graph.local_day(turn.said_at), telling.end - telling.start <= BRIEF_CHARACTERS
    entered = entered_for(graph, telling.id)
    told_time = time_of(telling, relations, day, brief=brief, own_birth=milestone == ("birth", SELF))
    return EventMention(
        telling=telling,
        turn=turn,
        day=day,
        relations=relations,
        status=core.status if core else "happened",
        when=entered.when
        or (None if is_story(turn) and _is_some_past_day(told_time, core, day) else told_time),
        action=action_of(core) if core else "",
        subjects=tuple([told[key] for key in core.subjects if key in told]) if core else (),
        others=tuple([told[key] for key in core.others if key in told]) if core else (),
        people=people,
        milestone=milestone,
        terms=frozenset(telling.terms).union([person.id for person in people]),
        odds=odds,
        certainty=certainty,
        brief=brief,
        entered=entered,
        gist=graph.passages[turn.id].vector
        if len(turn.text) >= LONG_CHARACTERS and turn.id in graph.passages
        else b"",
    )


def _is_some_past_day(when: When | None, core: Relation | None, day: date) -> bool:
    """Whether "at Easter" or "on a Sunday" was read as the last one. In a life story it may be any."""
    is_past = core is None or core.status != "planned"
    return bool(when and when.floating and is_past and bounds(when)[1] > year_of(day) - 1)


def read_mentions(graph: Graph) -> list[EventMention]:
    """Return the mentions of all the patient's tellings, in the order told."""
    return _without_floating_times([read_mention(graph, telling) for telling in in_told_order(graph)])


LONG_AGO_YEARS = 5.0
LOOKING_BACK = 0.75
"""A session looks back if this share of its dated tellings, and two at least, are of long ago."""


def _without_floating_times(mentions: Sequence[EventMention]) -> list[EventMention]:
    """Take away a time such as "on the Sunday" in a session that looks back: it is not last Sunday."""
    long_ago: dict[str | date, list[bool]] = defaultdict(list)
    for mention in mentions:
        if (when := mention.when) and not when.floating and (when.days or when.anchor == OWN_BIRTH):
            is_old = not when.days or bounds(when)[1] < year_of(mention.day) - LONG_AGO_YEARS
            long_ago[mention.turn.session or mention.day].append(is_old)
    looking_back = {key for key, old in long_ago.items() if sum(old) >= max(2, LOOKING_BACK * len(old))}
    return [
        replace(one, when=None)
        if one.when
        and one.when.floating
        and not one.current
        and (one.turn.session or one.day) in looking_back
        else one
        for one in mentions
    ]


def in_told_order(graph: Graph) -> list[Telling]:
    """The tellings that the story is made of."""
    corrected = corrected_remarks(graph)
    tellings = (told for told in graph.tellings.values() if not told.is_remark or told.id in corrected)
    return sorted(tellings, key=lambda told: (*in_time(graph.turns[told.turn_id]), told.start))


def odds_of(telling: Telling) -> Vectors:
    """Unpack the probability of each event type."""
    return np.frombuffer(telling.type_odds, dtype="<f2").astype(np.float32)


def action_of(relation: Relation) -> str:
    """The concept of the relation's verb, which is the same for synonyms and translations."""
    return (verb_concept(relation.lemma, relation.language) or relation.lemma).removeprefix(
        f"{relation.language}:"
    )


PASSING_DAYS = 20
"""A time within this many days of its anchor only orders the steps of one story."""
YOUNGEST = 5.0
"""In years. A date of one's own birth that is more recent than this is taken for a birthday."""


def time_of(
    telling: Telling, relations: Sequence[Relation], day: date, *, brief: bool, own_birth: bool
) -> When | None:
    """Choose which of the times in a telling is the time of its event.

    The core relation's time is preferred, and then the narrowest of the others. Times that belong to
    something else, such as a plan or another person's age, are left out.
    """
    core = relations[0] if relations else None

    def usable(when: When) -> bool:
        kind, _, whose = (when.anchor or "").partition(":")
        # A whole new anecdote does not count from the date of the one before it.
        borrowed = not brief and when.words == telling.borrowed_time != ""
        strangers_age = (
            when.source != "linked"
            and when.anchor not in (None, OWN_BIRTH)
            and whose not in telling.entity_ids
            and not (core and when is core.when)
        )
        # "When I got there" orders the steps of a story, and seldom names an event of the life.
        passing = when.anchor is not None and kind not in EVENT_TYPES and not is_counted(when)
        birthday = own_birth and bounds(when)[0] > year_of(day) - YOUNGEST
        slip = when is telling.when and any(one.corrected_in for one in relations)
        return not (
            borrowed or strangers_age or passing or birthday or slip or is_aside(when, telling.asides)
        )

    told = [other.when for other in relations if core and other.tense in (core.tense, "past")]
    times = [when for when in (*told, telling.when) if when and usable(when)]
    when = min(
        times, key=lambda one: (one.doubtful, core is None or one is not core.when, width(one)), default=None
    )
    if when and when.anchor and core and core.tense == "past" and bounds(when)[0] > year_of(day):
        return replace(when, first=None, last=None)  # The past cannot lie ahead: the anchor's date is wrong.
    return when


def is_counted(when: When | None) -> bool:
    """Whether the time is a stated interval before or after another event: "two years after the fire"."""
    if (
        when is None
        or when.source != "linked"
        or when.days_after_first is None
        or when.days_after_last is None
    ):
        return False
    return when.days_after_first > PASSING_DAYS or when.days_after_last < -PASSING_DAYS
