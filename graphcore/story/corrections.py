"""A clinician's edits of events and topics.

An event's or a topic's id names the telling that began it. A correction follows that telling, into whichever
event or topic holds it now, so it survives any regrouping.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import kind_of, turn_of
from graphcore.model.sessions import is_story
from graphcore.model.story import Event, Telling
from graphcore.model.time import When
from graphcore.model.truth import Correction

TARGETS = {
    "merge": ("event", "topic"),
    "split": ("event", "telling"),
    "rename": ("event", "topic"),
    "redate": ("event",),
    "retheme": ("event",),
    "pin": ("event",),
    "confirm": ("event",),
    "do_not_raise": ("event", "topic"),
}
STORY_KINDS = ("telling", "event", "topic")
STORY_DETAILS = ("redate", "retheme")
"""The corrections that give an entered story its date and its theme: see entered.py."""

EditsByTelling = Mapping[str, list[tuple[int, Correction]]]


def concerns_story(correction: Correction) -> bool:
    return any(kind_of(target) in STORY_KINDS for target in correction.targets)


def changes_timeline(correction: Correction) -> bool:
    """Whether it dates events or regroups their tellings. The other corrections only label and mark."""
    return correction.kind in ("redate", "merge", "split") and not all(map(is_topic_id, correction.targets))


def check(graph: Graph, correction: Correction) -> None:
    """Raise `InputError` unless this correction of tellings, events or topics can apply."""
    kind, targets = correction.kind, correction.targets
    kinds = {kind_of(target) for target in targets}
    if not kinds or not kinds <= set(TARGETS[kind]):
        raise InputError(
            f"That correction cannot be made on what you chose. Choose an {' or '.join(TARGETS[kind])}."
        ).shown_as("wrong_target")
    if len(set(targets)) < len(targets):
        raise Problem("chosen_twice")
    for target in targets:
        told = graph.tellings.get(telling_of(target))
        is_remark = kind == "do_not_raise" and told is not None and told.is_remark
        if not (is_remark or target in graph.tellings or target in graph.events or target in graph.topics):
            raise InputError(
                f"There is no {kind_of(target)} {target!r} any more: it may have been joined to another or "
                "forgotten. Reload the life story and choose again."
            ).shown_as("gone")
    if kind == "merge" and (len(targets) < 2 or len(kinds) > 1):
        raise Problem("join_two_events")
    if kind == "split":
        _check_split(graph, targets)
    if kind == "rename" and len(targets) > 1:
        raise Problem("rename_one_event")
    name = (correction.name or "").strip()
    if kind in ("rename", "retheme") and not name:
        raise Problem("empty_name")
    if kind == "retheme":
        check_theme(graph, name)
    if kind == "redate" and not (correction.first or correction.last):
        raise InputError("No date was given. Give the year, or the first or last possible day.").shown_as(
            "no_date"
        )
    if correction.first and correction.last and correction.first > correction.last:
        raise Problem("days_swapped")


def check_theme(graph: Graph, name: str) -> None:
    if is_topic_id(name) and name not in graph.topics:
        raise Problem("theme_gone")


def _check_split(graph: Graph, targets: Sequence[str]) -> None:
    tellings = {target for target in targets if kind_of(target) == "telling"}
    if not tellings:
        if len(targets) < 2:
            raise Problem("tick_other_event")
        return
    events = set(targets) - tellings
    if not any(tellings < set(event.telling_ids) and events <= {event.id} for event in graph.events.values()):
        raise Problem("one_must_stay")


def with_present_events(graph: Graph, correction: Correction) -> Correction:
    """Record in a correction what its targets hold now, where a later regrouping must not change that.

    A topic's events keep its do-not-raise mark, and are all that it has once it is named. A story's date or
    theme is given to every telling of its event, as it would otherwise part them.
    """
    kind, targets = correction.kind, correction.targets
    if kind in (*STORY_DETAILS, "confirm"):
        events = (graph.events[one] for one in targets if one in graph.events)
        told = [event_of_telling(telling) for event in events for telling in event.telling_ids]
        return (
            replace(correction, targets=tuple(dict.fromkeys((*targets, *told))))
            if names_story(graph, told)
            else correction
        )
    held = sorted(one.id for one in graph.events.values() if one.topic_id in targets)
    if kind == "do_not_raise":
        return replace(correction, targets=tuple(dict.fromkeys((*targets, *held))))
    is_named = kind == "rename" or (
        kind == "merge" and any(graph.topics[one].named for one in graph.topics.keys() & targets)
    )
    return replace(correction, events=tuple(held) if is_named else ())


def names_story(graph: Graph, record_ids: Iterable[str]) -> bool:
    """Whether any of these derived ids comes from an entered story."""
    return any(map(is_story, filter(None, (graph.turns.get(turn_of(one)) for one in record_ids))))


def story_telling(graph: Graph, turn_id: str) -> Telling | None:
    """The one telling of an entered story."""
    return next((one for one in graph.index(ByTurn).tellings(turn_id) if not one.is_remark), None)


def event_of_telling(telling_id: str) -> str:
    """The id by which a correction names whichever event holds this telling."""
    return "event:" + telling_id.partition(":")[2]


def is_topic_id(name: str) -> bool:
    return name.startswith("topic:")


def telling_of(target: str) -> str:
    """The id of the telling that an event's or a topic's id is made from."""
    return "telling:" + target.partition(":")[2]


def story_corrections(graph: Graph) -> list[Correction]:
    """The corrections of events and topics in the order made. A later one overrides."""
    made = (_with_present_ids(graph, one) for one in graph.corrections.values() if concerns_story(one))
    return sorted(made, key=lambda edit: (edit.made_at or datetime.min.replace(tzinfo=UTC), edit.id))


def corrected_remarks(graph: Graph) -> set[str]:
    """The ids of the remarks that a correction names. Each is an event as long as that stands."""
    named = (telling_of(target) for edit in story_corrections(graph) for target in edit.targets)
    return {one for one in named if one in graph.tellings and graph.tellings[one].is_remark}


def _with_present_ids(graph: Graph, correction: Correction) -> Correction:
    """Follow the tellings that now start elsewhere in their turns, as after a release with new models."""

    def present(target: str) -> str:
        if kind_of(target) not in STORY_KINDS or telling_of(target) in graph.tellings:
            return target
        name, _, start = target.rpartition(":")
        told = graph.index(ByTurn).tellings(turn_of(target))
        if names_story(graph, [target]):
            told = [one for one in told if not one.is_remark]
        holding = next((one for one in told if one.end > int(start)), told[-1] if told else None)
        return f"{name}:{holding.start}" if holding else target

    name = correction.name
    if name and correction.kind == "retheme" and is_topic_id(name):
        name = present(name)
    targets, events = (
        tuple(dict.fromkeys(map(present, ids))) for ids in (correction.targets, correction.events)
    )
    return replace(correction, targets=targets, name=name, events=events)


class Regrouping:
    """The groups of tellings after the merges and splits of events."""

    def __init__(self, groups: Iterable[Sequence[str]], corrections: Sequence[Correction]) -> None:
        self.group_of = {telling: group for group in map(list, groups) for telling in group}
        self._kept: list[str] = []
        self.apart: set[frozenset[str]] = set()
        """Pairs of tellings that a clinician has told apart."""
        for correction in corrections:
            self.apply(correction)

    def apply(self, correction: Correction) -> None:
        targets = [target for target in correction.targets if telling_of(target) in self.group_of]
        if targets and correction.kind == "merge" and kind_of(targets[0]) == "event":
            self._merge(targets)
        elif targets and correction.kind == "split":
            self._split(targets)

    def groups(self) -> list[tuple[list[str], str | None]]:
        """Return each group, with the event id that a merge has kept for it, if any."""
        kept = {id(self.group_of[telling_of(event_id)]): event_id for event_id in self._kept}
        groups = {id(group): group for group in self.group_of.values()}
        return [(group, kept.get(key)) for key, group in groups.items()]

    def _merge(self, events: Sequence[str]) -> None:
        self._kept.append(events[0])
        self._form([telling for event in events for telling in self.group_of[telling_of(event)]])

    def _split(self, targets: Sequence[str]) -> None:
        if tellings := [target for target in targets if kind_of(target) == "telling"]:
            staying = {other for telling in tellings for other in self.group_of[telling]} - set(tellings)
            self.apart.update(frozenset((one, other)) for one in tellings for other in staying)
            self._form(tellings)
            return
        firsts = [telling_of(event) for event in targets]
        for place, telling in enumerate(firsts):
            self.apart.update(frozenset((telling, other)) for other in firsts[:place])
            if any(self.group_of[other] is self.group_of[telling] for other in firsts[:place]):
                self._form([telling])

    def _form(self, tellings: Sequence[str]) -> None:
        group = list(dict.fromkeys(tellings))
        for telling in group:
            self.group_of[telling].remove(telling)
            self.group_of[telling] = group


def by_telling(corrections: Sequence[Correction], kind: str) -> EditsByTelling:
    """Index the corrections of events, or of topics, by the telling that each target names."""
    found = defaultdict(list)
    for order, correction in enumerate(corrections):
        for target in correction.targets:
            if kind_of(target) == kind:
                found[telling_of(target)].append((order, correction))
    return found


def edits_of(tellings: Iterable[str], edits: EditsByTelling) -> list[Correction]:
    """The corrections that name any of those tellings, in the order made."""
    if not edits:
        return []
    found = {order: edit for telling in tellings for order, edit in edits.get(telling, ())}
    return [found[order] for order in sorted(found)]


def with_corrected_time(event: Event, edits: EditsByTelling) -> Event:
    """Apply the latest `redate` of the event, if it has one."""
    for edit in edits_of(event.telling_ids, edits):
        if edit.kind == "redate":
            event = replace(event, when=When(edit.first, edit.last, "corrected"))
    return event


def with_marks(event: Event, edits: EditsByTelling) -> Event:
    """Apply the event's new summary, pin and do-not-raise mark."""
    for edit in edits_of(event.telling_ids, edits):
        if edit.kind == "rename":
            name = (edit.name or "").strip()
            event = replace(event, summary=name, title=name)
        elif edit.kind == "pin":
            event = replace(event, pinned=True)
        elif edit.kind == "do_not_raise":
            event = replace(event, do_not_raise=True)
    return event
