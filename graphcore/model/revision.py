"""What a turn changed of earlier turns' records."""

from msgspec import Struct

from graphcore.model.personal import Entity, Relation


class Revision(Struct, frozen=True, gc=False):
    """An entity or a relation as it was before a turn was read. With neither, the turn made the entity."""

    id: str
    turn_id: str
    step: int
    """Counts the turns as they were read."""
    target: str
    entity: Entity | None = None
    relation: Relation | None = None
