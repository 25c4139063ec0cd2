"""The life story as a carer reads it. Nothing here loads a model."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter

from msgspec import Struct

from graphcore.extract.event_types import event_words
from graphcore.extract.lexicon.vocabulary import story_words
from graphcore.model.graph import Graph, Record
from graphcore.model.lead_in import LeadIn, lead_in
from graphcore.model.personal import Status
from graphcore.model.sessions import is_story
from graphcore.model.story import ELEMENTS, Dated, Doubt, Event, Telling
from graphcore.model.time import When
from graphcore.time.years import day_of, interval_label

RECURRING = 3
"""At least this many events of one kind make a pattern."""

in_order = attrgetter("position", "id")


class TellingView(Struct, frozen=True):
    id: str
    turn_id: str
    text: str
    said_at: datetime
    role: str
    speaker: str | None
    lead_in: LeadIn | None = None


class EventView(Struct, frozen=True):
    id: str
    label: str
    """As "time: summary". A guessed year is marked "~", and what did not happen says so."""
    time: str
    summary: str
    when: When | None
    dated: Dated
    guessed: bool
    """The position is an estimate."""
    status: Status
    event_type: str
    valence: float
    topic_id: str
    times_told: int
    tellings: list[TellingView]
    """The most reliable first."""
    people: list[str]
    elements: dict[str, str]
    other_times: tuple[str, ...]
    other_places: tuple[str, ...]
    pinned: bool
    do_not_raise: bool
    entered: bool = False
    """It was entered as a story. It is then shown as it stands, with no mark of its `status`."""
    title: str = ""
    """A short clause that stands alone."""


class TopicView(Struct, frozen=True):
    id: str
    label: str
    events: list[EventView]
    do_not_raise: bool
    name: str = ""
    """The label without its period."""
    theme: str = ""
    """Its key in data/life_themes.toml. Empty if no theme fits its events."""


class Pattern(Struct, frozen=True):
    """Separate events that are recurrences of one thing, such as quarrels with a sister."""

    label: str
    event_type: str
    event_ids: list[str]


class Tree(Struct, frozen=True):
    topics: list[TopicView]
    """In order of time."""
    patterns: list[Pattern]
    """The most frequent first."""


class DoubtView(Struct, frozen=True):
    id: str
    kind: str
    reason: str
    events: list[EventView]


def timeline(graph: Graph) -> list[EventView]:
    return [event_view(graph, event) for event in sorted(graph.events.values(), key=in_order)]


def tree(graph: Graph) -> Tree:
    branches = defaultdict(list)
    for event in timeline(graph):
        branches[event.topic_id].append(event)
    trunk = sorted(graph.topics.values(), key=in_order)
    topics = [TopicView(t.id, t.label, branches[t.id], t.do_not_raise, t.name, t.theme) for t in trunk]
    return Tree(topics, patterns(graph))


def patterns(graph: Graph) -> list[Pattern]:
    """Find the things that keep happening, the most frequent first."""
    alike = defaultdict(list)
    for event in sorted(graph.events.values(), key=in_order):
        if event.pattern:
            alike[event.pattern].append(event)
    found = []
    for key, events in alike.items():
        if len(events) >= RECURRING:
            first = events[0]
            kind = event_words(graph.tellings[first.telling_ids[0]].language).labels[first.event_type]
            people = [person for person in first.people if f":{person}:" in f"{key}:"]
            label = ", ".join((kind, *_names(graph, people)))
            found.append(Pattern(label, first.event_type, [event.id for event in events]))
    return sorted(found, key=lambda pattern: -len(pattern.event_ids))


def _urgency(doubt: Doubt) -> tuple[bool, float, str]:
    return doubt.kind != "merge", -doubt.probability, doubt.id


def likeliest_earlier(graph: Graph, event_id: str) -> list[Event]:
    """The earlier events that an event may retell, likeliest first, to put to a carer for a yes or a no."""
    doubts = (doubt for doubt in graph.doubts.values() if doubt.event_ids[1:] == (event_id,))
    return [graph.events[doubt.event_ids[0]] for doubt in sorted(doubts, key=_urgency)]


def review(graph: Graph) -> list[DoubtView]:
    """List the doubts that wait for a clinician: merges first, and of those the likeliest first.

    A `merge` correction confirms a doubtful merge, a `split` of its events dismisses it, and a `redate`
    settles a date.
    """
    doubts = sorted(graph.doubts.values(), key=_urgency)
    return [
        DoubtView(
            doubt.id,
            doubt.kind,
            doubt.reason,
            [event_view(graph, graph.events[key]) for key in doubt.event_ids],
        )
        for doubt in doubts
    ]


def event_ids(graph: Graph, turn_id: str) -> list[str]:
    """The ids of the events that a turn tells of, the main one first."""
    index = graph.index(EventsByTurn)
    tellings = sorted(index.tellings.get(turn_id, {}).values(), key=attrgetter("rank"))
    return list(dict.fromkeys(index.event_of[told.id] for told in tellings if told.id in index.event_of))


class EventsByTurn:
    """An index of each turn's tellings, and of each telling's event."""

    def __init__(self, graph: Graph) -> None:
        self.tellings: dict[str, dict[str, Telling]] = defaultdict(dict)
        self.event_of: dict[str, str] = {}

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if type(record) is Telling:
                self.tellings[record.turn_id][record.id] = record
            elif type(record) is Event:
                self.event_of.update(dict.fromkeys(record.telling_ids, record.id))


def times_told(graph: Graph, event: Event) -> int:
    """How often the event was told. An account that runs over several turns counts once."""
    return sum(graph.tellings[one].continues not in event.telling_ids for one in event.telling_ids)


def event_view(graph: Graph, event: Event) -> EventView:
    tellings = [graph.tellings[key] for key in event.telling_ids]
    time = time_label(event)
    entered = any(is_story(graph.turns[telling.turn_id]) for telling in tellings)
    mark = None if entered else story_words(tellings[0].language).statuses.get(event.status)
    return EventView(
        id=event.id,
        label=f"{time}: ({mark}) {event.summary}" if mark else f"{time}: {event.summary}",
        time=time,
        summary=event.summary,
        when=event.when,
        dated=event.dated,
        guessed=event.dated in ("guessed", "unknown"),
        status=event.status,
        event_type=event.event_type,
        valence=event.valence,
        topic_id=event.topic_id,
        times_told=times_told(graph, event),
        tellings=[_telling_view(graph, telling) for telling in tellings],
        people=_names(graph, event.people),
        elements={role: words for role, words in zip(ELEMENTS, event.elements, strict=False) if words},
        other_times=event.other_times,
        other_places=event.other_places,
        pinned=event.pinned,
        do_not_raise=event.do_not_raise,
        entered=entered,
        title=event.title,
    )


def time_label(event: Event) -> str:
    if event.when and event.when.days and (event.dated != "guessed" or event.when.source == "said"):
        return interval_label(event.when)
    return f"~{day_of(event.position).year}" if event.dated == "guessed" else "?"


def _telling_view(graph: Graph, telling: Telling) -> TellingView:
    turn = graph.turns[telling.turn_id]
    return TellingView(
        telling.id,
        turn.id,
        turn.text[telling.start : telling.end],
        turn.said_at,
        turn.role,
        turn.speaker,
        lead_in(graph, turn.id, telling.start, telling.end),
    )


def _names(graph: Graph, entity_ids: Sequence[str]) -> list[str]:
    return [graph.entities[key].name for key in entity_ids if key in graph.entities]
