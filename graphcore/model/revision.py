"""What reading a turn changed and looked up, so that an edit need not read every later turn again.

`pipeline/replay.py` explains how the two records are used.
"""

from collections.abc import Iterable
from zlib import crc32

from msgspec import Struct

from graphcore.model.personal import Entity, Relation


class Revision(Struct, frozen=True, gc=False):
    """An entity or a relation as it was before a turn changed it. With neither, the turn made the entity."""

    id: str
    turn_id: str
    step: int
    """Counts the turns in the order in which they were read."""
    target: str
    entity: Entity | None = None
    relation: Relation | None = None


class Lookups(Struct, frozen=True, gc=False):
    """The keys under which the graph was consulted while a turn was read: names, entity ids and so on."""

    id: str
    """The turn's id."""
    codes: tuple[int, ...]
    """From `lookup_codes`, sorted."""
    ties: tuple[str, ...] = ()
    """Entities that the turn showed to be one person, and that are still apart. See `Profile.ties`."""


def lookup_codes(keys: Iterable[str]) -> set[int]:
    """Hash the keys to keep the record small. A collision only makes a turn be read again needlessly."""
    return {crc32(key.encode()) for key in keys}
