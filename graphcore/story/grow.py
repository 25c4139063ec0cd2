"""Algorithm 1 of LSH-GEFR: a new telling merges into an event, extends a branch or starts one.

Only the new telling's neighbourhood goes through the bilayer graph, so a turn costs the same in a long life.
The result is provisional: `consolidate` looks at the whole.
"""

from collections import Counter
from collections.abc import Sequence

from msgspec.structs import replace

from graphcore.model.graph import Graph, Record
from graphcore.model.story import Doubt, Event, Telling, Topic
from graphcore.model.vectors import Vectors
from graphcore.one_thread import one_thread
from graphcore.story.account import Account, read_account
from graphcore.story.affinity import affinity_features, traits_of
from graphcore.story.corrections import by_telling, corrected, story_corrections
from graphcore.story.doubts import date_doubt, merge_doubt
from graphcore.story.fusion import Fused, fuse
from graphcore.story.index import StoryIndex
from graphcore.story.labels import labelled, topic_name
from graphcore.story.merging import WITNESSES, conflicts_between, find_matches
from graphcore.story.placing import TIE, how_dated, own_year, window_of
from graphcore.story.refinement import life_centre, refine_tellings, text_vectors
from graphcore.story.settings import StorySettings
from graphcore.story.topics import new_topic, on_topic
from graphcore.story.views import EventsByTurn
from graphcore.story.weights import Weights, load_weights
from graphcore.story.years import year_of

WEIGHED = 5
"""So many of the neighbourhood, the best correlated, are weighed for a merge."""
SHARING = 2
"""So many that share rare words join the neighbourhood."""
SETTLED = 12
"""A branch of more events keeps its words until `consolidate`, and an event of more tellings its elements."""


@one_thread()
def grow(graph: Graph, tellings: Sequence[Telling], settings: StorySettings) -> list[Record]:
    """On the CPU, wherever the encoder ran: moving a dozen rows to a GPU costs more than the work."""
    growth = _Growth(graph, settings, load_weights("cpu"))
    for telling in tellings:
        growth.add(read_account(graph, telling))
    return [*growth.topics.values(), *growth.events.values(), *growth.doubts]


class _Growth:
    """One turn's changes, which its later tellings see before the graph does."""

    def __init__(self, graph: Graph, settings: StorySettings, weights: Weights) -> None:
        self.graph, self.settings, self.weights = graph, settings, weights
        self.index = graph.index(StoryIndex)
        self.event_of = graph.index(EventsByTurn).event_of
        self.events: dict[str, Event] = {}
        self.topics: dict[str, Topic] = {}
        self.doubts: list[Doubt] = []

    def add(self, new: Account) -> None:
        centre = life_centre(self.index.total, len(self.index.tellings), self.weights)
        accounts = [new, *self._neighbourhood(new, centre)]
        if len(accounts) == 1:
            self._branch(fuse([new]), None)
            return
        refined = refine_tellings(
            [account.telling for account in accounts], centre, self.weights, self.settings
        )
        pairs = [(0, row) for row in refined.neighbours[0, :WEIGHED].tolist() if row]
        matches = find_matches(accounts, refined, pairs, self.index.uses, self.weights)
        alone, doubt = fuse([new]), None
        for match in (match for match in matches if match.probability >= self.settings.doubt):
            other = accounts[match.second]
            event = self._event_of(other.telling.id)
            witnesses = [other, *self._accounts(event.telling_ids[: WITNESSES - 1])]
            if match.probability >= self.settings.merge_at_once and not any(
                conflicts_between([new], witnesses)
            ):
                self._merge(event, new)
                return
            doubt = doubt or merge_doubt(event, alone.event, witnesses, [new])
        self.doubts.extend(filter(None, [doubt]))
        features = affinity_features(traits_of(accounts, refined, self.weights), self.weights)
        affinities = features[1:] @ features[0]
        row = affinities.argmax()
        nearest = self._event_of(accounts[row + 1].telling.id)
        self._branch(alone, nearest if affinities[row] >= self.settings.extend else None)

    def _neighbourhood(self, new: Account, centre: Vectors) -> list[Account]:
        """The nearest tellings by text, and those that share a rare word."""
        nearest = self.index.nearest(text_vectors([new.telling])[0] - centre, self.settings.neighbourhood + 1)
        holders = (self.index.with_rare_term.get(term, ()) for term in sorted(new.terms))
        sharing = Counter([key for keys in holders for key in keys if key != new.telling.id])
        found = {told.id for told in nearest}.union(key for key, _ in sharing.most_common(SHARING))
        accounts = self._accounts([key for key in found if key in self.event_of])
        return sorted(accounts, key=lambda account: account.order)

    def _merge(self, event: Event, new: Account) -> None:
        if len(event.telling_ids) > SETTLED:
            self.events[event.id] = replace(event, telling_ids=(*event.telling_ids, new.telling.id))
            return
        one = fuse([*self._accounts(event.telling_ids), new])
        merged = corrected(one.event, by_telling(story_corrections(self.graph), "event"))
        merged = replace(merged, id=event.id, do_not_raise=event.do_not_raise)
        if merged.when and merged.when.days:
            merged = self._placed(one._replace(event=merged), event)
        else:
            merged = replace(
                merged, when=event.when or merged.when, position=event.position, dated=event.dated
            )
        self._put(merged, self._topic(event.topic_id), new)

    def _branch(self, one: Fused, nearest: Event | None) -> None:
        event = self._placed(one, nearest)
        if nearest is None:
            self._put(event, new_topic([one._replace(event=event)]), one.accounts[0])
            return
        topic = self._topic(nearest.topic_id)
        members = self.index.topic_events[topic.id]
        if not topic.named and len(members) < SETTLED:
            tellings = [self.graph.tellings[self.graph.events[key].telling_ids[0]] for key in sorted(members)]
            topic = replace(topic, name=topic_name([*tellings, one.accounts[0].telling]))
        self._put(event, topic, one.accounts[0])

    def _placed(self, one: Fused, nearest: Event | None) -> Event:
        """At its date; else at the usual age for it; else beside its nearest event (section 3.5.1)."""
        year, birth, ages = own_year(one), self._birth(), one.accounts[0].kind.ages
        if year is None:
            first, last = window_of(one)
            year = birth + sum(ages) / 2 if birth and ages else nearest.position if nearest else last
            year = min(max(year if year < float("inf") else year_of(one.earliest.day), first), last)
        dated = how_dated(one.event, grounded=bool(birth and ages))
        return replace(one.event, position=year + len(self.graph.events) * TIE, dated=dated)

    def _put(self, event: Event, topic: Topic, new: Account) -> None:
        self.events[event.id] = on_topic(event, topic)
        self.topics[topic.id] = labelled(topic, [event])
        self.doubts.extend(filter(None, [date_doubt(event, new, self._birth())]))

    def _birth(self) -> float | None:
        if born := self.graph.profile.born:
            return year_of(born)
        return self.graph.events[self.index.birth_id].position if self.index.birth_id else None

    def _accounts(self, telling_ids: Sequence[str]) -> list[Account]:
        return [read_account(self.graph, self.graph.tellings[key]) for key in telling_ids]

    def _event_of(self, telling_id: str) -> Event:
        event_id = self.event_of[telling_id]
        return self.events.get(event_id) or self.graph.events[event_id]

    def _topic(self, topic_id: str) -> Topic:
        return self.topics.get(topic_id) or self.graph.topics[topic_id]
