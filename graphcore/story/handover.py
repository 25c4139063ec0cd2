"""Hands the corrections of events and topics over to the tellings that stay when turns are forgotten.

A correction names an event or a topic by one of its tellings. The corrections are replayed in order, and each
id whose telling goes is replaced by that of a telling which stood for the same event or topic at that point.

A topic may have had no such telling yet, as when a theme was begun with the forgotten event and others were
moved into it later. It then gets a placeholder id, which `TopicAssignment` takes for a topic with no events.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from datetime import datetime

from msgspec.structs import replace

from graphcore.extract.entity_corrections import retargeted
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.story import Event
from graphcore.model.truth import Correction
from graphcore.story.basis import Basis
from graphcore.story.corrections import (
    STORY_DETAILS,
    Regrouping,
    is_topic_id,
    names_story,
    story_corrections,
    telling_of,
)
from graphcore.story.entered import entered_for
from graphcore.story.mentions import in_told_order
from graphcore.story.topics import PLACEHOLDER, TopicAssignment


def hand_over(
    graph: Graph, basis: Basis, forgotten: Container[str], lost_names: Container[str]
) -> list[Correction]:
    """Return the corrections that are still needed, as they must read once those turns are forgotten.

    `lost_names` repeat forgotten words: a theme of such a name keeps its events, and loses the name.
    """
    corrections, telling_ids = story_corrections(graph), [one.id for one in in_told_order(graph)]
    groups, cluster_of = basis.groups(telling_ids), dict(zip(telling_ids, basis.topics, strict=True))
    corrected = Regrouping(groups, corrections).groups()
    told_at = {telling: row for row, telling in enumerate(telling_ids)}
    # An event is in the cluster of the telling that its id names.
    clusters = [
        cluster_of[telling_of(kept_id) if kept_id else min(tellings, key=told_at.__getitem__)]
        for tellings, kept_id in corrected
    ]
    events = [tellings for tellings, _ in corrected]
    final_event = {telling: tellings for tellings in events for telling in tellings}
    regrouping = Regrouping(groups, [])
    topics = _Topics(events, clusters, forgotten, lost_names)
    handed = []
    for edit in corrections:
        # A merge joins the events as they were before it, and a split keeps apart those that it leaves.
        if edit.kind == "split":
            regrouping.apply(edit)
        event_of = regrouping.group_of if edit.kind in ("merge", "split") else final_event
        if edit.kind in (*STORY_DETAILS, "confirm") and names_story(graph, edit.targets):
            event_of = {}  # What was typed for a story goes with it, and must not overrule another's.
        targets = [
            topics.surviving_id(one)
            if is_topic_id(one)
            else _surviving_id(one, event_of.get(telling_of(one), ()), forgotten)
            for one in edit.targets
        ]
        if edit.kind == "merge":
            regrouping.apply(edit)
        new = retargeted(edit, filter(None, targets))
        handed.append(topics.rethemed(edit, new) if edit.kind == "retheme" else new)
        topics.assignment.apply(edit)
    return [edit for edit in topics.without_idle_placeholders(handed) if _is_needed(edit, lost_names)]


def corrections_after_regrouping(before: Graph, after: Graph, lost_names: Container[str]) -> list[Correction]:
    """Return the corrections that keep events in their named themes and marked do-not-raise.

    Events and topics are clustered afresh after a forget, so an event can leave the topic that was corrected.
    """
    edits = story_corrections(after)
    if not edits:
        return []
    event_now = {telling: event for event in after.events.values() for telling in event.telling_ids}
    moved: dict[str, list[str]] = defaultdict(list)
    exposed: list[tuple[Event, str]] = []
    for old in before.events.values():
        theme = before.topics[old.topic_id]
        for new in dict.fromkeys(event_now[one] for one in old.telling_ids if one in event_now):
            has_left = (
                theme.named and theme.name not in lost_names and after.topics[new.topic_id].name != theme.name
            )
            # A story that was joined to a forgotten one goes back to the theme that was typed for it.
            has_own = after.topics[new.topic_id].named and entered_for(after, new.telling_ids[0]).theme
            if has_left and not has_own:
                moved[theme.name].append(new.id)
            if old.do_not_raise and (has_left or not new.do_not_raise):
                exposed.append((old, new.id))
    marks = [edit for edit in story_corrections(before) if edit.kind == "do_not_raise"]
    widened: dict[str, Correction] = {}
    for old, new_id in exposed:
        # A mark whose topic has since lost the telling that names it is taken to be the latest.
        if mark := next((one for one in marks if _covers(before, one, old)), marks[-1] if marks else None):
            kept = (
                widened.get(mark.id) or after.corrections.get(mark.id) or replace(mark, targets=(), quotes=())
            )
            widened[mark.id] = retargeted(kept, [*kept.targets, new_id])
    mended = list(widened.values())
    for name, event_ids in moved.items():
        author = next(
            (edit.by for edit in reversed(edits) if (edit.name or "").strip() == name), edits[-1].by
        )
        made_at = edits[-1].made_at and edits[-1].made_at + datetime.resolution
        move = Correction(
            "retheme", (), name, by=author, id=f"correction:{uuid.uuid4().hex}", made_at=made_at
        )
        mended.append(retargeted(move, event_ids))
    return mended


def _covers(graph: Graph, mark: Correction, event: Event) -> bool:
    """Whether a do-not-raise mark names the event or its topic."""
    topic = [
        one
        for other in graph.events.values()
        if other.topic_id == event.topic_id
        for one in other.telling_ids
    ]
    return any(telling_of(one) in (topic if is_topic_id(one) else event.telling_ids) for one in mark.targets)


class _Topics:
    """Follows the topics as corrections are replayed, and finds the id that each will have."""

    def __init__(
        self,
        events: Sequence[Sequence[str]],
        clusters: Sequence[int],
        forgotten: Container[str],
        lost_names: Container[str],
    ) -> None:
        self.assignment = TopicAssignment(events, clusters)
        self._events = events
        self._forgotten = forgotten
        self._lost_names = lost_names
        self._placeholders: dict[Hashable, str] = {}

    def surviving_id(self, topic_id: str) -> str | None:
        """The topic's id once the turns are forgotten, or None if it is no longer there."""
        if turn_of(topic_id) not in self._forgotten:
            return topic_id
        key = self.assignment.key_of(topic_id)
        return None if key is None else self._id_of(key) or self._new_placeholder(key)

    def rethemed(self, old: Correction, new: Correction) -> Correction:
        """Give `new` a name or id that still leads to the topic to which `old` moved its events."""
        key, name = self.assignment.destination(old), old.name or ""
        if key is None:
            return new
        is_lost = turn_of(name) in self._forgotten if is_topic_id(name) else name.strip() in self._lost_names
        if new.targets and is_lost:
            topic_id, known = self._id_of(key), self.assignment.names.get(key)
            if known and known not in self._lost_names and not (topic_id and turn_of(topic_id)):
                return retargeted(new, new.targets, known)
            return retargeted(new, new.targets, topic_id or self._new_placeholder(key))
        if not new.targets and not is_topic_id(name) and key not in self.assignment.names:
            # It began a theme, which later corrections may refer to.
            return replace(new, kind="rename", targets=(self._new_placeholder(key),))
        return new

    def without_idle_placeholders(self, corrections: Sequence[Correction]) -> Iterable[Correction]:
        """Drop the placeholders of topics that end up empty or are named only once."""
        uses = Counter(one for edit in corrections for one in (*edit.targets, edit.name))
        keys = {placeholder: key for key, placeholder in self._placeholders.items()}

        def is_idle(target: str) -> bool:
            key = self.assignment.after_merges(keys.get(target, target))
            return target.startswith(PLACEHOLDER) and (uses[target] == 1 or not self._staying(key))

        for edit in corrections:
            yield replace(edit, targets=tuple(one for one in edit.targets if not is_idle(one)))

    def _id_of(self, key: Hashable) -> str | None:
        if key in self._placeholders:
            return self._placeholders[key]
        if isinstance(key, str) and key.startswith(PLACEHOLDER):
            return key
        return _id_from_first("topic", self._staying(key))

    def _new_placeholder(self, key: Hashable) -> str:
        return self._placeholders.setdefault(key, PLACEHOLDER + uuid.uuid4().hex)

    def _staying(self, key: Hashable) -> list[str]:
        events = (one for one, held in zip(self._events, self.assignment.keys, strict=True) if held == key)
        return [one for tellings in events for one in tellings if turn_of(one) not in self._forgotten]


def _surviving_id(target: str, tellings: Iterable[str], forgotten: Container[str]) -> str | None:
    """The target's id once the turns are forgotten. An event takes that of a telling which stays."""
    if turn_of(target) not in forgotten:
        return target
    if kind_of(target) == "telling":
        return None
    return _id_from_first("event", [one for one in tellings if turn_of(one) not in forgotten])


def _id_from_first(kind: str, tellings: Sequence[str]) -> str | None:
    """The id of the event or topic that holds the first of those tellings."""
    return kind + tellings[0].removeprefix("telling") if tellings else None


def _is_needed(edit: Correction, lost_names: Container[str]) -> bool:
    """Whether the correction still has enough targets, and a name that may be kept."""
    if edit.kind == "merge" or (edit.kind == "split" and "telling" not in map(kind_of, edit.targets)):
        return len(edit.targets) > 1
    return bool(edit.targets) and (edit.name or "").strip() not in lost_names
