"""The life story: tellings merged into events, and events grouped into topics."""

from typing import Literal, get_args

from msgspec import Struct
from msgspec.structs import force_setattr

from graphcore.model.parse import Language
from graphcore.model.personal import Status
from graphcore.model.time import When

Element = Literal["trigger", "time", "place", "agent", "patient"]
ELEMENTS: tuple[Element, ...] = get_args(Element)

STORIES = "stories"
"""The first word of a session's name if each of its turns was written as a story, and so is an event."""

Dated = Literal["told", "derived", "guessed", "unknown"]
"""Where an event's date comes from.

`told`: it was said or corrected. `derived`: it follows from another date. `guessed`: the year is an estimate.
`unknown`: only the event's place in the order is estimated.
"""


class Telling(Struct, frozen=True, gc=False):
    """A run of units within a turn, about one subject: an account of an event, or a remark."""

    id: str
    turn_id: str
    start: int
    end: int
    relation_ids: tuple[str, ...]
    """The core relation first. A fragment with no predicate has none."""
    event_type: str
    valence: float
    """From -1, distressing, to 1, happy."""
    vector: bytes
    rank: int = 0
    """Its place among its turn's tellings: the main one is 0."""
    summary: str = ""
    type_odds: bytes = b""
    """The probability of every event type, in the ontology's order, as float16."""
    entity_ids: tuple[str, ...] = ()
    """The entities that it mentions, in order, without those that only give its time."""
    terms: tuple[str, ...] = ()
    """Its content words in order, as they are compared."""
    nouns: tuple[str, ...] = ()
    """The terms that are nouns or names."""
    anchor_terms: tuple[str, ...] = ()
    """The terms and entities of the event that its time counts from: "two years after the fire"."""
    keywords: tuple[str, ...] = ()
    """The nouns and names of what it asserts, as a topic's label would show them."""
    elements: tuple[str, ...] = ()
    """The words of each of `ELEMENTS`; empty where it was not told."""
    element_codes: tuple[int, ...] = ()
    """The part of speech and the entity type of each told element (LSH-GEFR eq. 1), in turn."""
    element_vectors: bytes = b""
    """One packed row for each told element."""
    language: Language = "en"
    contrasts: tuple[str, ...] = ()
    """The sides that its words take in pairs such as bought and sold, as "pair:side"."""
    when: When | None = None
    """Its time, read apart from its relations, for a fragment that has none: "Summer 1976."."""
    borrowed_time: str = ""
    """The words of an opening time that has nothing in the turn to count from: "after ten years there"."""
    asides: tuple[str, ...] = ()
    """The words of its times that date something else: "where my mother had been born IN 1910"."""
    named_types: tuple[str, ...] = ()
    """The event types that its words name outright."""
    again: bool = False
    """It says that this is a new occasion of something."""
    continues: str | None = None
    """The earlier turn's telling with which it makes one account, as when a listener's "mm-hm" cuts in."""
    is_remark: bool = False
    """It tells of a habit, a state or a fear, and so is in no event. Replies and the brief still read it."""
    recalls: tuple[str, ...] = ()
    """If it only presupposes an occasion ("since I fell"): that one's term, then its participants' ids."""
    title: str = ""
    """One short clause of it that stands alone. Empty if it has none, or is a remark."""


class Event(Struct, frozen=True, gc=False):
    """Something that happened in the patient's life, merged from its tellings."""

    id: str
    telling_ids: tuple[str, ...]
    """The most reliable telling first."""
    summary: str
    topic_id: str
    position: float
    """The key that sorts the timeline: the year, told or estimated, with its fraction."""
    event_type: str
    valence: float
    when: When | None = None
    pinned: bool = False
    do_not_raise: bool = False
    status: Status = "happened"
    dated: Dated = "unknown"
    people: tuple[str, ...] = ()
    """The ids of the entities that take part, other than the patient."""
    elements: tuple[str, ...] = ()
    """The words of each of `ELEMENTS` that most tellings agree on."""
    other_times: tuple[str, ...] = ()
    """The times told that conflict with `when`, as said."""
    other_places: tuple[str, ...] = ()
    pattern: str | None = None
    """A key shared by separate events that are the same thing happening again."""
    title: str = ""
    """A short clause that stands alone, for a heading or a list. A `rename` replaces it and the summary."""

    def __post_init__(self) -> None:
        # An event that the last release stored has no title until its graph is derived again.
        if not self.title:
            force_setattr(self, "title", self.summary)


class Topic(Struct, frozen=True, gc=False):
    """A branch of the life-story tree: a group of related events."""

    id: str
    label: str
    """As "period: name"."""
    position: float
    """The key that sorts the topics in time."""
    name: str = ""
    """The label without its period."""
    first_year: int | None = None
    last_year: int | None = None
    named: bool = False
    """A clinician gave the name."""
    do_not_raise: bool = False
    theme: str = ""
    """Its key in data/life_themes.toml. Empty if no theme fits its events."""


class Doubt(Struct, frozen=True, gc=False):
    """A merge or a date that waits for a clinician's review."""

    id: str
    kind: Literal["merge", "date"]
    event_ids: tuple[str, ...]
    reason: str
    probability: float = 0.0
    """For a merge: that the two are one event."""


class StoryBasis(Struct, frozen=True, gc=False):
    """The costly results of the last consolidation, before any correction. Corrections are applied over it.

    A patient has one. Its fields are packed arrays, which know a telling by its row in the order told.
    """

    id: str
    neighbours: bytes
    """The rows of each telling's nearest tellings."""
    correlations: bytes
    """With those neighbours."""
    pairs: bytes
    """The pairs of tellings that may be one event, likeliest first."""
    probabilities: bytes
    """Of each pair."""
    events: bytes
    """The number of each telling's event."""
    topics: bytes
    """The number of each telling's topic."""
