"""The life story: tellings merged into events, and events grouped into topics."""

from typing import Literal

from msgspec import Struct

from graphcore.model.time import When


class Telling(Struct, frozen=True):
    """A run of units about one episode."""

    id: str
    turn_id: str
    start: int
    end: int
    relation_ids: tuple[str, ...]
    """The core relation first."""
    event_type: str
    valence: float
    """From -1, distressing, to 1, happy."""
    vector: bytes


class Event(Struct, frozen=True):
    id: str
    telling_ids: tuple[str, ...]
    """The most reliable telling first."""
    summary: str
    topic_id: str
    position: float
    """Sorts the timeline."""
    event_type: str
    valence: float
    when: When | None = None
    pinned: bool = False
    do_not_raise: bool = False


class Topic(Struct, frozen=True):
    id: str
    label: str
    position: float
    """Sorts the trunk."""


class Doubt(Struct, frozen=True):
    """A merge or a date that waits for a clinician's review."""

    id: str
    kind: Literal["merge", "date"]
    event_ids: tuple[str, ...]
    reason: str
