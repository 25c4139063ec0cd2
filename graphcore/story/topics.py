"""Topics: clusters of events, with the clinician's corrections applied, and their labels."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence

from msgspec.structs import replace

from graphcore.model.graph import Graph
from graphcore.model.ids import derived_id
from graphcore.model.story import Event, Telling, Topic
from graphcore.model.text import fold
from graphcore.model.truth import Correction
from graphcore.story.corrections import by_telling, is_topic_id, telling_of, with_marks
from graphcore.story.events import summary_of, title_among
from graphcore.story.topic_names import TopicName, name_topic
from graphcore.time.years import day_of, period

PLACEHOLDER = "topic::"
"""The prefix of the id of a topic that a correction refers to, but whose events are forgotten."""


class TopicAssignment:
    """The topic of each event, as corrections are applied in order.

    A topic is known by a key: its cluster's number, or for a new theme the id of the correction that made it.
    """

    def __init__(self, events: Sequence[Sequence[str]], clusters: Sequence[int]) -> None:
        """`events` holds the tellings of each, and `clusters` its topic before any correction."""
        self.keys: list[Hashable] = list(clusters)
        self.names: dict[Hashable, str] = {}
        self.not_to_raise: set[Hashable] = set()
        """The topics that are not to be raised."""
        self._row_of = {telling: row for row, tellings in enumerate(events) for telling in tellings}
        self._merged_into: dict[Hashable, Hashable] = {}
        self._parted_from: dict[Hashable, Hashable] = {}

    def apply(self, edit: Correction) -> None:
        name = (edit.name or "").strip()
        keys = [key for key in map(self.key_of, filter(is_topic_id, edit.targets)) if key is not None]
        if keys and edit.events:
            self._keep_only(keys, edit)
        if edit.kind == "retheme":
            self._move(edit)
        elif keys and edit.kind == "merge":
            self.keys = [keys[0] if key in keys else key for key in self.keys]
            self._merged_into.update((key, keys[0]) for key in keys if key != keys[0])
            if named := [self.names[key] for key in keys if key in self.names]:
                self.names[keys[0]] = named[0]
            if self.not_to_raise.intersection(keys):
                self.not_to_raise.add(keys[0])
        elif keys and edit.kind == "rename":
            self.names[keys[0]] = name
        elif edit.kind == "do_not_raise":
            self.not_to_raise.update(keys)
            # A subject that must not be raised covers whatever is like it, even if a carer named it.
            parted = {
                rest: key for rest, key in self._parted_from.items() if key in keys and rest not in self.names
            }
            self.keys = [parted.get(key, key) for key in self.keys]

    def key_of(self, topic_id: str) -> Hashable | None:
        """The key of the topic with that id, or None if the telling in the id is forgotten."""
        if topic_id.startswith(PLACEHOLDER):
            return self.after_merges(topic_id)
        row = self._row_of.get(telling_of(topic_id))
        return None if row is None else self.keys[row]

    def destination(self, retheme: Correction) -> Hashable | None:
        """The key of the topic to which a `retheme` moves events, which may be a new one."""
        name = (retheme.name or "").strip()
        if is_topic_id(name):
            return self.key_of(name)
        same = (key for key, known in self.names.items() if fold(known) == fold(name))
        return next((key for key in same if key not in self._merged_into), retheme.id or name)

    def after_merges(self, key: Hashable) -> Hashable:
        """The key of the topic that this one was merged into, or its own."""
        while key in self._merged_into:
            key = self._merged_into[key]
        return key

    def _keep_only(self, keys: Sequence[Hashable], edit: Correction) -> None:
        """Leave those topics with just the events that they had when a carer made a theme of them."""
        rows = {self._row_of.get(telling_of(event_id)) for event_id in edit.events}
        for row, key in enumerate(self.keys):
            if row in rows:
                self.keys[row] = key if key in keys else keys[0]
            elif key in keys and self.not_to_raise.isdisjoint(keys):
                self.keys[row] = (key, edit.id)
                self._parted_from[key, edit.id] = keys[0]

    def _move(self, retheme: Correction) -> None:
        key, name = self.destination(retheme), (retheme.name or "").strip()
        rows = [self._row_of[one] for one in map(telling_of, retheme.targets) if one in self._row_of]
        if key is None or not rows:
            return
        if not is_topic_id(name):
            self.names.setdefault(key, name)
        for row in rows:
            self.keys[row] = key


def build_topics(
    graph: Graph,
    events: Iterable[Event],
    tellings: Sequence[Telling],
    clusters: Sequence[int],
    corrections: Sequence[Correction],
    known_names: Mapping[tuple[str, ...], TopicName],
) -> list[Topic | Event]:
    """Put the events into topics, and apply the clinician's names, themes and marks to both.

    `tellings` are in the order told, and `clusters` gives the topic of each before any correction. Whatever
    topic, summary or mark an event already has is replaced, so that undoing a correction needs nothing more.
    `known_names` spare naming a topic again: see `topic_names`.
    """
    row_of = {telling.id: row for row, telling in enumerate(tellings)}
    events = _in_order_first_told(events, tellings)
    assignment = TopicAssignment(
        [event.telling_ids for event in events], [clusters[row_of[telling_of(event.id)]] for event in events]
    )
    for edit in corrections:
        assignment.apply(edit)
    members = defaultdict(list)
    for key, event in zip(assignment.keys, events, strict=True):
        members[key].append(event)

    edits = by_telling(corrections, "event")
    records: list[Topic | Event] = []
    for key, group in members.items():
        rows = [row_of[telling] for event in group for telling in event.telling_ids]
        told = [tellings[row] for row in rows]
        name = known_names.get(tuple(one.id for one in told)) or name_topic(
            graph, [tellings[row_of[event.telling_ids[0]]] for event in group]
        )
        name = name._replace(name=assignment.names.get(key) or name.name)
        topic = replace(
            new_topic(group, tellings[min(rows)], name),
            named=bool(assignment.names.get(key)),
            do_not_raise=key in assignment.not_to_raise,
        )
        records.append(topic)
        for event in group:
            best = tellings[row_of[event.telling_ids[0]]]
            summary = summary_of(best, filter(None, map(graph.relations.get, best.relation_ids)))
            title = title_among([tellings[row_of[one]] for one in event.telling_ids])
            plain = replace(
                event,
                topic_id=topic.id,
                summary=summary,
                title=title,
                pinned=False,
                do_not_raise=topic.do_not_raise,
            )
            records.append(with_marks(plain, edits))
    return records


def topic_names(graph: Graph, tellings: Sequence[Telling]) -> dict[tuple[str, ...], TopicName]:
    """The graph's generated topic names, each by the ids of the tellings that it was made from."""
    members: dict[str, list[str]] = defaultdict(list)
    for event in _in_order_first_told(graph.events.values(), tellings):
        members[event.topic_id] += event.telling_ids
    generated = (topic for topic in graph.topics.values() if not topic.named)
    return {tuple(members[topic.id]): TopicName(topic.theme, topic.name) for topic in generated}


def _in_order_first_told(events: Iterable[Event], tellings: Sequence[Telling]) -> list[Event]:
    row_of = {telling.id: row for row, telling in enumerate(tellings)}
    return sorted(events, key=lambda event: min(map(row_of.__getitem__, event.telling_ids)))


def new_topic(events: Sequence[Event], first: Telling, name: TopicName) -> Topic:
    """Make the topic of those events. Its id comes from the `first` told of their tellings."""
    topic_id = derived_id("topic", first.turn_id, first.start)
    topic = Topic(topic_id, label="", position=events[0].position, name=name.name, theme=name.theme)
    return labelled(topic, events)


def on_topic(event: Event, topic: Topic) -> Event:
    """Put the event in the topic, whose do-not-raise mark it inherits."""
    return replace(event, topic_id=topic.id, do_not_raise=event.do_not_raise or topic.do_not_raise)


def labelled(topic: Topic, events: Iterable[Event]) -> Topic:
    """Widen the topic's period to the dates of those events, and write its label."""
    years = [year for year in (topic.first_year, topic.last_year) if year]
    position = topic.position
    for event in events:
        position = min(position, event.position)
        if event.dated in ("told", "derived"):
            years.append(day_of(event.position).year)
    first, last = min(years, default=None), max(years, default=None)
    label = f"{period(first, last)}: {topic.name}" if years else topic.name
    return replace(topic, label=label, position=position, first_year=first, last_year=last)
