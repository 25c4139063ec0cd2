"""Milestones: the events that happen once to a person, such as a birth or a wedding, and whose they are."""

from collections.abc import Sequence
from typing import NamedTuple

from graphcore.extract.event_types import EVENT_TYPES, named_type
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation
from graphcore.model.story import Telling

TYPE_NUMBERS = {name: number for number, name in enumerate(EVENT_TYPES)}
"""Each event type's place in `Telling.type_odds`."""
BIRTHS = ("birth", "child_birth", "grandchild_birth")
DEATHS = ("death", "funeral")
PARTINGS = ("divorce", "breakup")
COUPLES = ("meeting_partner", "engagement", "wedding", "divorce")
SPOUSES = ("wife", "husband", "spouse", "partner")
CHILDREN = ("daughter", "son", "child")
PARENTS = ("mother", "father")
ELDERS = (*PARENTS, "grandmother", "grandfather")
"""Concepts of the lexicon."""
LIKELY = 0.3
"""The probability that an event type needs to make a milestone, if a word of the telling names the type."""
SURE = 0.6
"""The same, if no word names it."""


class Milestone(NamedTuple):
    kind: str
    person: str | None
    """An entity's id; None when the words leave it open."""


def is_milestone(event_type: str) -> bool:
    return EVENT_TYPES[event_type].frequency == "once" or event_type in (*BIRTHS, *COUPLES)


def is_partner(concept: str | None, owner: Entity | None) -> bool:
    """Whether the owner's relative is the patient's partner, or their child's other parent: a son's "Dad"."""
    if owner and owner.id == SELF:
        return concept in SPOUSES
    return concept in PARENTS and bool(owner and owner.owner_id == SELF and owner.concept in CHILDREN)


def family_of(event_type: str) -> tuple[str, ...]:
    """The event types that are easily confused with this one, itself included."""
    return next((group for group in (BIRTHS, DEATHS, PARTINGS) if event_type in group), (event_type,))


def is_named(telling: Telling) -> bool:
    """Whether a word of the telling names its event type."""
    return not set(family_of(telling.event_type)).isdisjoint(telling.named_types)


def _has_generic_noun(telling: Telling) -> bool:
    """Whether it has a noun for its event type, though not for a particular event: "a wedding"."""
    return any(named_type(word, telling.language) == telling.event_type for word in telling.keywords)


def milestone_of(
    telling: Telling, certainty: float, core: Relation | None, people: Sequence[Entity]
) -> Milestone | None:
    """The milestone that a telling tells of, if any.

    `certainty` is the probability of its event type, and `people` are those whom it mentions, in order.
    """
    kind = telling.event_type
    plain = len(telling.relation_ids) <= 1
    if not is_milestone(kind) or certainty < (LIKELY if is_named(telling) else SURE):
        return None
    if kind == "wedding" and not is_named(telling) and (not plain or _has_generic_noun(telling)):
        return None  # The classifier takes any celebration for a wedding, and "a wedding" is someone else's.
    subjects, others = (core.subjects, core.others) if core else ((), ())
    own = SELF in subjects
    acting = [person for person in people if person.id in subjects and not own]
    named = core is not None and core.concept in family_of(kind)
    if kind == "birth" and not acting:
        return Milestone("birth", SELF)
    if kind in (*BIRTHS, *DEATHS):
        close = [person for person in people if person.proper_name or person.owner_id]
        close = [person for person in close if kind in DEATHS or person.concept not in (*SPOUSES, *ELDERS)]
        whose = [
            *(acting if named else ()),
            *(person for person in close if person.id in (*subjects, *others)),
            *close,
        ]
        return Milestone("birth" if kind in BIRTHS else kind, whose[0].id if whose else None)
    if named and not (own or acting or SELF in (*others, *telling.entity_ids)):
        return Milestone(kind, None)
    acting = [person for person in acting if person.concept not in SPOUSES or kind not in COUPLES]
    return Milestone(kind, acting[0].id if acting and (named or plain) and SELF not in others else SELF)
