"""What happens once to a person, and to whom it happened."""

from collections.abc import Sequence
from typing import NamedTuple

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation

BIRTHS = ("birth", "child_birth", "grandchild_birth")
DEATHS = ("death", "funeral")
COUPLES = ("meeting_partner", "engagement", "wedding", "divorce")


class Milestone(NamedTuple):
    kind: str
    person: str | None
    """An entity's id; None when the words leave it open."""


OWN_BIRTH = Milestone("birth", SELF)


def milestone_of(
    event_type: str,
    core: Relation | None,
    subjects: Sequence[Entity],
    others: Sequence[Entity],
    people: Sequence[Entity],
) -> Milestone | None:
    if EVENT_TYPES[event_type].frequency != "once" and event_type not in (*BIRTHS, *COUPLES):
        return None
    own = any(entity.id == SELF for entity in subjects)
    acting = [entity for entity in subjects if entity in people]
    involved = [*acting, *(entity for entity in others if entity in people), *people]
    if event_type == "birth" and own:
        return OWN_BIRTH
    if event_type in BIRTHS:
        return Milestone("birth", involved[0].id if involved else None)
    if event_type in DEATHS:
        return Milestone(event_type, involved[0].id if involved else None)
    return Milestone(event_type, acting[0].id if acting and not own else SELF)
