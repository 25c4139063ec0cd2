"""Bring a consolidated story up to date after a correction, repeating only the steps that it affects.

The result always equals that of `consolidate`, whose docstring lists the steps.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

from msgspec.structs import replace

from graphcore.language.blas import one_thread
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity
from graphcore.model.story import Event
from graphcore.model.truth import Correction
from graphcore.story.anchors import own_birth
from graphcore.story.basis import Basis, stored_basis, unpacked
from graphcore.story.conflicts import conflict
from graphcore.story.consolidate import Timeline, build_timeline, consolidate
from graphcore.story.corrections import changes_timeline, story_corrections
from graphcore.story.entered import EnteredIndex
from graphcore.story.events import fuse
from graphcore.story.features import traits_of, vectors_from_neighbours
from graphcore.story.mentions import EventMention, in_told_order, read_mention, read_mentions
from graphcore.story.papers.gpu import on_device
from graphcore.story.settings import StorySettings
from graphcore.story.topics import build_topics, topic_names
from graphcore.story.weights import Weights


@one_thread()
def update_story(before: Graph, after: Graph, settings: StorySettings, device: str) -> list[Record]:
    """Return all the story's records for `after`, reusing what still holds of the story in `before`."""
    stored, tellings = stored_basis(before), in_told_order(after)
    told_before = {one for event in before.events.values() for one in event.telling_ids}
    same_entries = before.index(EnteredIndex).by_telling() == after.index(EnteredIndex).by_telling()
    same_life = same_entries and own_birth(before) == own_birth(after)
    if stored is None or not same_life or told_before != {one.id for one in tellings}:
        return consolidate(after, settings, device)
    basis, changed = unpacked(stored), _changed_tellings(before, after) & told_before
    if changed and not _only_names_differ(
        before, after, changed, basis, [one.id for one in tellings], settings
    ):
        return consolidate(after, settings, device)

    corrections = story_corrections(after)
    same_timeline = _of_timeline(story_corrections(before)) == _of_timeline(corrections)
    events = _with_new_names(before, after, changed) if same_timeline else None
    doubts = list(before.doubts.values())
    if events is None:
        events, doubts, *_ = on_device(device, lambda weights: _timeline(after, basis, weights, settings))
    names = {ids: name for ids, name in topic_names(before, tellings).items() if changed.isdisjoint(ids)}
    return [
        stored,
        *build_topics(after, events, tellings, basis.topics, corrections, names),
        *doubts,
    ]


def _of_timeline(corrections: Sequence[Correction]) -> list[Correction]:
    return list(filter(changes_timeline, corrections))


def _timeline(graph: Graph, basis: Basis, weights: Weights, settings: StorySettings) -> Timeline:
    mentions = read_mentions(graph)
    vectors = vectors_from_neighbours(mentions, basis.neighbours, basis.correlations, weights, settings)
    traits = traits_of(mentions, vectors, weights)
    return build_timeline(
        mentions, traits, basis, story_corrections(graph), own_birth(graph), weights, settings
    )


def _changed_tellings(before: Graph, after: Graph) -> set[str]:
    """The ids of the tellings that differ in themselves, or in one of their relations or entities."""
    changed = {
        *_differing(before.tellings, after.tellings),
        *_differing(before.relations, after.relations),
        *_differing(before.entities, after.entities),
    }
    if not changed:
        return changed
    return {
        one.id
        for one in after.tellings.values()
        if not changed.isdisjoint((one.id, SELF, *one.relation_ids, *one.entity_ids))
    }


def _differing(old: Mapping[str, Record], new: Mapping[str, Record]) -> set[str]:
    return {key for key, record in new.items() if old.get(key) != record} | (old.keys() - new.keys())


def _only_names_differ(
    before: Graph,
    after: Graph,
    changed: set[str],
    basis: Basis,
    telling_ids: Sequence[str],
    settings: StorySettings,
) -> bool:
    """Whether the changed tellings would be matched and merged just as they were.

    Names play no part in scoring a pair. They can forbid a merge, though, as when Anna and Maria each marry.
    """

    def mentions(telling_id: str) -> tuple[EventMention, EventMention]:
        old, new = (read_mention(graph, graph.tellings[telling_id]) for graph in (before, after))
        return old, new

    if any(_nameless(old) != _nameless(new) for old, new in map(mentions, changed)):
        return False
    for pair in _compared_pairs(before, changed, basis, telling_ids, settings):
        (old_first, new_first), (old_second, new_second) = map(mentions, pair)
        if conflict(old_first, old_second) != conflict(new_first, new_second):
            return False
    return True


def _nameless(mention: EventMention) -> tuple[object, ...]:
    """All that a mention's other fields are worked out from, less the names of its people and places."""

    def unnamed(entity: Entity) -> Entity:
        return replace(entity, name="", proper_name=None, aliases=())

    telling = mention.telling
    return (
        replace(telling, summary="", title="", keywords=(), elements=()),
        list(map(bool, telling.elements)),
        mention.relations,
        mention.milestone,
        # Two weddings are told apart by who in them has a name.
        [bool(one.proper_name) for one in mention.people if telling.event_type == "wedding"],
        list(map(unnamed, (*mention.subjects, *mention.others, *mention.people))),
    )


def _compared_pairs(
    graph: Graph, changed: set[str], basis: Basis, telling_ids: Sequence[str], settings: StorySettings
) -> set[tuple[str, str]]:
    """The pairs with a changed telling that a merge or a doubt may have tested for a conflict."""
    fellows: dict[str, set[str]] = defaultdict(set)
    for group in (*basis.groups(telling_ids), *(event.telling_ids for event in graph.events.values())):
        for telling_id in group:
            fellows[telling_id].update(group)
    pairs: set[tuple[str, str]] = set()
    for probability, first, second in basis.matches:
        if probability >= min(settings.doubt, settings.merge):
            ours, theirs = fellows[telling_ids[first]], fellows[telling_ids[second]]
            pairs.update(product(ours & changed, theirs), product(theirs & changed, ours))
    return pairs


def _with_new_names(before: Graph, after: Graph, changed: set[str]) -> list[Event] | None:
    """The events, with the elements of their changed tellings voted on again.

    None if that makes another telling an event's most reliable, as the event may then be dated otherwise.
    """
    events = []
    for event in before.events.values():
        if changed.isdisjoint(event.telling_ids):
            events.append(event)
            continue
        fused = fuse([read_mention(after, after.tellings[one]) for one in event.telling_ids]).event
        if fused.telling_ids != event.telling_ids:
            return None
        events.append(replace(event, elements=fused.elements, other_places=fused.other_places))
    return events
