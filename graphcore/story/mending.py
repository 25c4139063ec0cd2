"""Mends the corrections that version 0.2 stored for entered stories.

Its form saved a story, merged it, and only then gave the typed year and theme to the event. If the story had
joined an earlier one, the corrections named that one, and overrode what had been typed for it.
"""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.entity_corrections import retargeted
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import derived_id, turn_of
from graphcore.model.sessions import is_story
from graphcore.model.story import Event
from graphcore.model.truth import Correction, Turn, in_order_made
from graphcore.story.corrections import STORY_DETAILS, event_of_telling, is_topic_id, names_story

SAVING = timedelta(seconds=60)
"""The longest that the form took between storing a story and correcting its event."""
TOO_SOON_BY_HAND = timedelta(seconds=10)
"""Nobody saves a story, opens another event and corrects it so quickly."""


class ExportedEvent(Struct, frozen=True):
    id: str
    telling_ids: tuple[str, ...]
    topic_id: str


OldEvents = Collection[Event | ExportedEvent]


def has_old_stories(graph: Graph) -> bool:
    """Whether the graph has entered stories as version 0.2 read them, which may have cut or merged them."""
    return not graph.profile.stories_mended and any(map(is_story, graph.turns.values()))


def mended_corrections(graph: Graph, old: OldEvents) -> list[Correction]:
    """The graph's corrections that must be replaced, given the events that version 0.2 made."""
    if not graph.corrections:
        return []
    events = [[event.id, *map(event_of_telling, event.telling_ids)] for event in old]
    edits = in_order_made(graph.corrections.values())
    typed = _with_own_stories(edits, graph.turns, [set(map(turn_of, event)) for event in events])
    others = [edit for edit in edits if edit.id not in typed]
    mended = (
        *typed.values(),
        *_widened(graph, others, typed.values(), events),
        *_with_members(graph, edits, old),
    )
    return [edit for edit in mended if edit != graph.corrections[edit.id]]


def _with_own_stories(
    corrections: Sequence[Correction], turns: Mapping[str, Turn], events: Sequence[Collection[str]]
) -> dict[str, Correction]:
    """The dates and themes that were typed with a story, by id, each with that story as its target.

    `events` has the ids of each event's turns, as version 0.2 grouped them.
    """
    stories = sorted(filter(is_story, turns.values()), key=in_time)
    was_split = {turn_of(target) for edit in corrections if edit.kind == "split" for target in edit.targets}
    typed: dict[tuple[str, str], Correction] = {}
    for edit in in_order_made(corrections):
        if edit.kind not in STORY_DETAILS or len(edit.targets) != 1 or not (edit.by and edit.made_at):
            continue
        place = bisect_right(stories, edit.made_at, key=attrgetter("said_at"))
        if not place or (edit.kind, stories[place - 1].id) in typed:
            continue
        story, named = stories[place - 1], turn_of(edit.targets[0])
        delay = edit.made_at - story.said_at
        was_joined = story.id in was_split or any(story.id in one and named in one for one in events)
        overrides = delay <= TOO_SOON_BY_HAND and (edit.kind, named) in typed
        if delay <= SAVING and named == story.id:
            typed[edit.kind, story.id] = edit
        elif delay <= SAVING and (was_joined or overrides):
            typed[edit.kind, story.id] = retargeted(edit, [derived_id("event", story.id, 0)])
    return {edit.id: edit for edit in typed.values()}


def _widened(
    graph: Graph, edits: Iterable[Correction], typed: Iterable[Correction], events: Sequence[Sequence[str]]
) -> Iterator[Correction]:
    """A date or theme that was set later holds for the event's tellings that were typed with none."""
    have_own = {(edit.kind, turn_of(edit.targets[0])) for edit in typed}
    for edit in edits:
        named = (event for event in events if edit.kind in STORY_DETAILS and event[0] in edit.targets)
        fellows = [one for event in named for one in event if (edit.kind, turn_of(one)) not in have_own]
        if names_story(graph, [*edit.targets, *fellows]):
            yield retargeted(edit, [*edit.targets, *fellows])


def _with_members(graph: Graph, edits: Iterable[Correction], old: OldEvents) -> Iterator[Correction]:
    """A renamed theme of stories gives up those that it took in afterwards."""
    for edit in edits:
        if edit.kind != "rename" or edit.events or not (edit.made_at and is_topic_id(edit.targets[0])):
            continue
        held = [event.id for event in old if event.topic_id == edit.targets[0]]
        if names_story(graph, held):
            earlier = {turn.id for turn in graph.turns.values() if turn.said_at <= edit.made_at}
            then = (one for one in held if turn_of(one) in earlier)
            yield replace(edit, events=tuple(sorted(then)))
