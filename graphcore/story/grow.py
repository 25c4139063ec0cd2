"""Add one turn's tellings to the story, by Algorithm 1 of LSH-GEFR.

A new telling merges into an event, extends a topic or starts one. Only its nearest tellings are compared, so
a turn costs the same in a long life. The result is provisional until `consolidate` looks at the whole life.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from graphcore.language.blas import one_thread
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.model.sessions import is_story
from graphcore.model.story import Doubt, Event, Telling, Topic
from graphcore.model.vectors import WIDTH, Vectors
from graphcore.story.coreference import FEW, WITNESSES, conflicts_between, find_matches, occasion_recalled
from graphcore.story.corrections import by_telling, story_corrections, with_corrected_time, with_marks
from graphcore.story.events import MOST_DOUBTS, FusedEvent, date_doubt, fuse, merge_doubt, own_death
from graphcore.story.features import affinity_features, life_centre, refine_tellings, text_vectors, traits_of
from graphcore.story.mentions import OPENING, EventMention, read_mention
from graphcore.story.settings import StorySettings
from graphcore.story.timeline import TIE, how_dated, own_year, window_of
from graphcore.story.topic_names import name_topic
from graphcore.story.topics import labelled, new_topic, on_topic
from graphcore.story.views import EventsByTurn
from graphcore.story.weights import Weights, load_weights
from graphcore.time.years import year_of

SKETCH_WORDS = WIDTH // 64
SHORTLIST = 48
"""This many tellings, the nearest by the signs of their vectors, are compared by full vectors."""


class StoryIndex:
    """What `grow` looks up for each new telling, kept in step with the graph's records."""

    def __init__(self, graph: Graph) -> None:
        self.tellings: list[Telling] = []
        self.total: Vectors = np.zeros(WIDTH, np.float32)
        """The sum of the tellings' vectors."""
        self.uses: Counter[str] = Counter()
        """How many tellings use each word or mention each entity."""
        self.with_rare_term: dict[str, tuple[str, ...]] = {}
        """For each term that few tellings use, the ids of those tellings."""
        self.opening_with: dict[str, list[str]] = defaultdict(list)
        """For each term, the ids of the tellings that have it among their first."""
        self.topic_events: dict[str, dict[str, None]] = defaultdict(dict)
        self.birth_id: str | None = None
        self._known: set[str] = set()
        self._sketches = np.empty((SKETCH_WORDS, 0), np.uint64)

    def update(self, records: Sequence[Record]) -> None:
        known = len(self.tellings)
        for record in records:
            if type(record) is Telling and not record.is_remark and record.id not in self._known:
                self._known.add(record.id)
                self.tellings.append(record)
                self._count_terms(record)
            elif type(record) is Event:
                self.topic_events[record.topic_id][record.id] = None
                if record.event_type == "birth" and record.dated == "told":
                    self.birth_id = self.birth_id or record.id
        if len(self.tellings) > known:
            self._sketch_from(known)

    def nearest(self, query: Vectors, count: int) -> list[Telling]:
        """The tellings whose vectors have the greatest dot products with a centred vector."""
        found, most = self.tellings, max(count, SHORTLIST)
        if len(found) > most:
            differing = np.bitwise_count(self._sketches[:, : len(found)] ^ _signs(query[None]))
            rows = differing.sum(0, dtype=np.int32).argpartition(most)[:most]
            found = [found[row] for row in rows.tolist()]
        return [found[row] for row in (text_vectors(found) @ -query).argsort()[:count].tolist()]

    def _count_terms(self, telling: Telling) -> None:
        terms = {*telling.terms, *telling.entity_ids}
        self.uses.update(terms)
        for term in telling.terms[:OPENING]:
            self.opening_with[term].append(telling.id)
        for term in terms:
            holders = self.with_rare_term.pop(term, ())
            if self.uses[term] <= FEW:
                self.with_rare_term[term] = (*holders, telling.id)

    def _sketch_from(self, row: int) -> None:
        """Store the signs of the new tellings' vectors. The array doubles when it is full."""
        count, vectors = len(self.tellings), text_vectors(self.tellings[row:])
        if count > self._sketches.shape[1]:
            self._sketches = np.pad(self._sketches, ((0, 0), (0, count)))
        self._sketches[:, row:count] = _signs(vectors - load_weights().centre)
        self.total += vectors.sum(0)


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    """Pack the signs of each vector into a column of bits."""
    return np.packbits(vectors > 0, axis=1).view(np.uint64).T


WEIGHED = 5
"""This many of the nearest tellings, the best correlated, are scored for a merge."""
SHARING = 2
"""This many tellings that share rare words with the new one are added to its nearest."""
SETTLED = 12
"""Above this size, an event's elements stay as they are until `consolidate`."""
NAMED_AT = (2, 3, 6)
"""A growing topic is named again at these sizes, and otherwise by `consolidate`."""


@one_thread()
def grow(
    graph: Graph, tellings: Sequence[Telling], settings: StorySettings, redated: Sequence[Relation] = ()
) -> list[Record]:
    """Return the events, topics and doubts that a turn's tellings add or change.

    `redated` are the earlier turns' relations to which it gave a time, or another time.

    It always runs on the CPU, because moving a dozen rows to a GPU costs more than the work.
    """
    growth = _Growth(graph, settings, load_weights())
    for relation in redated:
        growth.date_again(relation)
    for telling in tellings:
        if not telling.is_remark:
            growth.add(read_mention(graph, telling))
    return [*growth.topics.values(), *growth.events.values(), *growth.doubts]


class _Growth:
    """Collects one turn's changes, so that its later tellings see what its earlier ones did."""

    def __init__(self, graph: Graph, settings: StorySettings, weights: Weights) -> None:
        self.graph, self.settings, self.weights = graph, settings, weights
        self.index = graph.index(StoryIndex)
        self.event_of = graph.index(EventsByTurn).event_of
        self.events: dict[str, Event] = {}
        self.topics: dict[str, Topic] = {}
        self.doubts: list[Doubt] = []

    def date_again(self, relation: Relation) -> None:
        for telling in self.graph.index(ByTurn).tellings(relation.turn_id):
            if relation.id in telling.relation_ids and telling.id in self.event_of:
                event = self._event_of(telling.id)
                self._fuse(event, self._mentions(event.telling_ids))

    def add(self, new: EventMention) -> None:
        if new.telling.continues in self.event_of:
            self._merge(self._event_of(new.telling.continues), new)
            return
        centre = life_centre(self.index.total, len(self.index.tellings), self.weights)
        mentions = [new, *self._neighbourhood(new, centre)]
        if len(mentions) == 1:
            self._branch(fuse([new]), None)
            return
        refined = refine_tellings(
            [mention.telling for mention in mentions], centre, self.weights, self.settings
        )
        pairs = [(row, 0) for row in refined.neighbours[0, :WEIGHED].tolist() if row]
        matches = find_matches(mentions, refined, pairs, self.index.uses, self.weights)
        alone, doubts = fuse([new]), dict[str, Doubt | None]()
        for match in (match for match in matches if match.probability >= self.settings.doubt):
            other = mentions[match.first]
            event = self._event_of(other.telling.id)
            witnesses = [other, *self._mentions(event.telling_ids[: WITNESSES - 1])]
            if match.probability >= self.settings.merge_at_once and not any(
                conflicts_between([new], witnesses)
            ):
                self._merge(event, new)
                return
            if event.id not in doubts:
                doubts[event.id] = merge_doubt(FusedEvent(event, witnesses), alone, match.probability)
        if recalled := self._recalled(new):
            self._merge(self._event_of(recalled), new)
            return
        self.doubts += [*filter(None, doubts.values())][:MOST_DOUBTS]
        features = affinity_features(traits_of(mentions, refined, self.weights), self.weights)
        affinities = features[1:] @ features[0]
        row = affinities.argmax()
        nearest = self._event_of(mentions[row + 1].telling.id)
        self._branch(alone, nearest if affinities[row] >= self.settings.extend else None)

    def _recalled(self, new: EventMention) -> str | None:
        """The id of the telling whose occasion the new one presupposes, if any."""
        if not new.telling.recalls:
            return None
        ids = self.index.opening_with.get(new.telling.recalls[0], [])[-SHORTLIST:]
        earlier = self._mentions([key for key in ids if key in self.event_of])
        occasion = occasion_recalled(new, sorted(earlier, key=lambda mention: mention.order, reverse=True))
        return occasion.telling.id if occasion else None

    def _neighbourhood(self, new: EventMention, centre: Vectors) -> list[EventMention]:
        """The nearest tellings by text, and those that share a rare word."""
        nearest = self.index.nearest(text_vectors([new.telling])[0] - centre, self.settings.neighbourhood + 1)
        holders = (self.index.with_rare_term.get(term, ()) for term in sorted(new.terms))
        sharing = Counter([key for keys in holders for key in keys if key != new.telling.id])
        found = {told.id for told in nearest}.union(key for key, _ in sharing.most_common(SHARING))
        mentions = self._mentions([key for key in found if key in self.event_of])
        return sorted(mentions, key=lambda mention: mention.order)

    def _merge(self, event: Event, new: EventMention) -> None:
        if len(event.telling_ids) > SETTLED:
            self.events[event.id] = replace(event, telling_ids=(*event.telling_ids, new.telling.id))
            return
        self._fuse(event, [*self._mentions(event.telling_ids), new])

    def _fuse(self, event: Event, mentions: Sequence[EventMention]) -> None:
        """Make the event anew from these mentions, under its id and in its topic."""
        one = fuse(mentions)
        edits = by_telling(story_corrections(self.graph), "event")
        merged = with_marks(with_corrected_time(one.event, edits), edits)
        merged = replace(merged, id=event.id, do_not_raise=event.do_not_raise)
        if merged.when and merged.when.days:
            merged = self._placed(one._replace(event=merged), event)
        else:
            merged = replace(
                merged, when=event.when or merged.when, position=event.position, dated=event.dated
            )
        self._put(merged, self._topic(event.topic_id), mentions[-1])

    def _branch(self, one: FusedEvent, nearest: Event | None) -> None:
        event = self._placed(one, nearest)
        topic = self._topic(nearest.topic_id) if nearest else None
        # A carer's theme takes in nothing, unless that keeps the event from being raised.
        if topic is None or (topic.named and not topic.do_not_raise):
            telling = one.mentions[0].telling
            self._put(event, new_topic([event], telling, name_topic(self.graph, [telling])), one.mentions[0])
            return
        members = self.index.topic_events[topic.id]
        if not topic.named and len(members) + 1 in NAMED_AT:
            tellings = [self.graph.tellings[self.graph.events[key].telling_ids[0]] for key in sorted(members)]
            theme, name = name_topic(self.graph, [*tellings, one.mentions[0].telling])
            topic = replace(topic, theme=theme, name=name)
        self._put(event, topic, one.mentions[0])

    def _placed(self, one: FusedEvent, nearest: Event | None) -> Event:
        """Position an event at its date, else at the usual age for it, else beside its nearest."""
        year, birth, ages = own_year(one), self._birth(), one.mentions[0].kind.ages
        if year is None:
            first, last = window_of(one)
            year = birth + sum(ages) / 2 if birth and ages else nearest.position if nearest else last
            year = min(max(year if year < float("inf") else year_of(one.earliest.day), first), last)
        dated = how_dated(one.event, grounded=bool(birth and ages))
        return replace(one.event, position=year + len(self.graph.events) * TIE, dated=dated)

    def _put(self, event: Event, topic: Topic, new: EventMention) -> None:
        self.events[event.id] = on_topic(event, topic)
        self.topics[topic.id] = labelled(topic, [event])
        events = self.graph.events.values() if is_story(new.turn) else ()
        died = own_death(self._mentions([one.telling_ids[0] for one in events if one.event_type == "death"]))
        self.doubts.extend(filter(None, [date_doubt(event, new, self._birth(), died)]))

    def _birth(self) -> float | None:
        if born := self.graph.profile.born:
            return year_of(born)
        return self.graph.events[self.index.birth_id].position if self.index.birth_id else None

    def _mentions(self, telling_ids: Sequence[str]) -> list[EventMention]:
        return [read_mention(self.graph, self.graph.tellings[key]) for key in telling_ids]

    def _event_of(self, telling_id: str) -> Event:
        event_id = self.event_of[telling_id]
        return self.events.get(event_id) or self.graph.events[event_id]

    def _topic(self, topic_id: str) -> Topic:
        return self.topics.get(topic_id) or self.graph.topics[topic_id]
