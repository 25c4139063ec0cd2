"""Consolidation: build the events, topics, timeline and review queue from all of a patient's tellings.

It has three steps, each cheaper than the one before:

1. Compare the tellings, group them into events and cluster those into topics. No correction is read.
2. `build_timeline` applies the merges, splits and dates that a clinician gave, and places every event.
3. `build_topics` applies the names, themes and marks.

The result of the first is stored as a `StoryBasis`, so that `update.py` can apply a correction without it.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from graphcore.language.blas import one_thread
from graphcore.model.graph import Graph, Record
from graphcore.model.story import Doubt, Event
from graphcore.model.time import When
from graphcore.model.truth import Correction
from graphcore.story.anchors import own_birth, with_derived_times
from graphcore.story.basis import Basis
from graphcore.story.coreference import Match, candidate_pairs, find_matches, merge
from graphcore.story.corrections import (
    Regrouping,
    by_telling,
    changes_timeline,
    story_corrections,
    with_corrected_time,
)
from graphcore.story.events import MOST_DOUBTS, FusedEvent, date_doubt, fuse, merge_doubt, own_death
from graphcore.story.features import (
    Traits,
    affinity_features,
    cluster,
    event_traits,
    refine_life,
    relevance,
    traits_of,
    with_eras,
)
from graphcore.story.mentions import EventMention, read_mentions
from graphcore.story.numeric.arrays import on_host
from graphcore.story.numeric.bilayer import ENVIRONMENT
from graphcore.story.papers.gpu import on_device
from graphcore.story.settings import StorySettings
from graphcore.story.timeline import TIE, place_events
from graphcore.story.topics import build_topics
from graphcore.story.weights import Weights


class Timeline(NamedTuple):
    events: list[Event]
    """In the order first told, and with no topic yet."""
    doubts: list[Doubt]
    traits: Traits
    """Of each event."""
    rows: list[int]
    """The row of each telling's event."""


@one_thread()
def consolidate(graph: Graph, settings: StorySettings, device: str) -> list[Record]:
    """Build the story from the tellings and corrections. The graph's own events and topics are not read."""
    return on_device(device, lambda weights: consolidate_with(graph, settings, weights))


def consolidate_with(graph: Graph, settings: StorySettings, weights: Weights) -> list[Record]:
    """The same with given weights, such as those of a fit that left some lives out."""
    mentions, born = read_mentions(graph), own_birth(graph)
    if not mentions:
        return []
    basis, traits = _compare(with_derived_times(mentions, born), weights, settings)
    timeline = build_timeline(mentions, traits, basis, [], born, weights, settings)
    years = [None if event.dated == "unknown" else event.position for event in timeline.events]
    clusters = cluster(affinity_features(with_eras(timeline.traits, years), weights), weights, settings)
    basis = basis._replace(topics=[clusters[row] for row in timeline.rows])

    corrections = story_corrections(graph)
    if any(map(changes_timeline, corrections)):
        timeline = build_timeline(mentions, traits, basis, corrections, born, weights, settings)
    tellings = [mention.telling for mention in mentions]
    return [
        basis.packed(),
        *build_topics(graph, timeline.events, tellings, basis.topics, corrections, known_names={}),
        *timeline.doubts,
    ]


def _compare(
    mentions: Sequence[EventMention], weights: Weights, settings: StorySettings
) -> tuple[Basis, Traits]:
    """Return a basis with no topics yet, and the tellings' traits. The bilayer graph is too large to keep."""
    refined = refine_life(mentions, weights, settings)
    uses = Counter(term for mention in mentions for term in mention.terms)
    matches = find_matches(mentions, refined, candidate_pairs(mentions, refined), uses, weights)
    event_of = {row: event for event, rows in enumerate(merge(mentions, matches, settings)) for row in rows}
    basis = Basis(
        neighbours=on_host(refined.neighbours[:, :ENVIRONMENT]),
        correlations=on_host(refined.correlations[:, :ENVIRONMENT]),
        matches=matches,
        events=[event_of[row] for row in range(len(mentions))],
        topics=[],
    )
    return basis, traits_of(mentions, refined, weights)


def build_timeline(
    mentions: Sequence[EventMention],
    traits: Traits,
    basis: Basis,
    corrections: Sequence[Correction],
    born: When | None,
    weights: Weights,
    settings: StorySettings,
) -> Timeline:
    """Fuse each group of tellings into an event and date it. `mentions` and `traits` are in told order."""
    told_at = {mention.telling.id: row for row, mention in enumerate(mentions)}
    regrouping = Regrouping(basis.groups(list(told_at)), corrections)
    groups = sorted(
        (sorted(told_at[telling] for telling in tellings), kept_id)
        for tellings, kept_id in regrouping.groups()
    )
    edits = by_telling(corrections, "event")
    fused = []
    rows = [0] * len(mentions)
    for row, (group, kept_id) in enumerate(groups):
        event, ranked = fuse([mentions[told] for told in group])
        fused.append(FusedEvent(with_corrected_time(replace(event, id=kept_id or event.id), edits), ranked))
        for told in group:
            rows[told] = row

    near_misses = [
        Match(chance, *sorted((rows[a], rows[b]))) for chance, a, b in basis.matches if rows[a] != rows[b]
    ]
    traits = event_traits(traits, np.array(rows))
    related = relevance(affinity_features(traits, weights), weights, settings)
    # By the telling's row and not the event's, so that a merge or a split moves no other event.
    tie_breaks = [group[0] * TIE for group, _ in groups]
    fused, birth = place_events(fused, tie_breaks, related, near_misses, born, weights, settings)

    likely = [match for match in near_misses if match.probability >= settings.doubt]
    settled = {frozenset(rows[told_at[telling]] for telling in pair) for pair in regrouping.apart}
    died = own_death(mentions)
    date_doubts = filter(None, (date_doubt(one.event, one.mentions[0], birth, died) for one in fused))
    doubts = [*_merge_doubts(fused, likely, settled), *date_doubts]
    return Timeline([one.event for one in fused], doubts, traits, rows)


def _merge_doubts(
    fused: Sequence[FusedEvent], matches: Sequence[Match], settled: set[frozenset[int]]
) -> list[Doubt]:
    """Raise a few for each event, with its likeliest earlier matches, so that the queue stays short."""
    doubts: list[Doubt] = []
    asked, raised = set(settled), Counter[int]()
    for probability, first, second in matches:
        if raised[second] == MOST_DOUBTS or frozenset((first, second)) in asked:
            continue
        asked.add(frozenset((first, second)))
        if doubt := merge_doubt(fused[first], fused[second], probability):
            doubts.append(doubt)
            raised[second] += 1
    return doubts
