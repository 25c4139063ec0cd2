"""Find the event that an anchored time counts from, and date events by those links.

`time/anchors.py` does the arithmetic, and chooses between several tellings of one anchor.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from msgspec.structs import replace

from graphcore.extract.lexicon.vocabulary import rarities
from graphcore.extract.milestones import DEATHS
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.time import OWN_BIRTH, When, birth_anchor
from graphcore.story.events import FusedEvent, fuse
from graphcore.story.mentions import EventMention
from graphcore.time.anchors import (
    UNIQUE,
    Interval,
    Link,
    Told,
    choose_anchor,
    link_of,
    narrowed_time,
    propagate,
)
from graphcore.time.years import bounds, is_firm

PERSONAL = ("birth", *DEATHS)
"""The only milestones of other people that times often count from."""
LATER_WORD = 0.6
"""The weight of a word that comes after a telling's opening words, which weigh one."""
MOST_USES = 6
"""A word that more events use identifies none of them."""
LEAST_OVERLAP = 0.25
"""The weight of shared words from which a time is taken to name an event."""
BIRTH = -1
"""The index of the patient's birth among the intervals. It follows the events', whether told or not."""


SAME_BIRTH = 1.5
"""Two estimates of the patient's birth agree if they are within this many years."""
BEFORE_BIRTH = 0.2
"""A birth is wrong if more than this share of the stated dates, and two at least, come before it."""


def own_birth(graph: Graph) -> When | None:
    """The patient's date of birth, or else what follows from their age: "I am 74"."""
    if born := graph.profile.born:
        return When(born, born, "corrected")
    return graph.entities[SELF].born if SELF in graph.entities else None


def date_by_links(events: Sequence[FusedEvent], born: When | None) -> tuple[list[Link], list[Interval]]:
    """Return the links between the events, and each event's interval as those narrow it, then the birth's."""
    finder = _AnchorFinder(events)
    birth = finder.milestone(OWN_BIRTH)
    links = [] if birth is None else [Link(birth, BIRTH, 0.0, 0.0)]
    for row, one in enumerate(events):
        for when, mention in {mention.when: mention for mention in one.mentions if mention.when}.items():
            if (anchor := finder.anchor(when, mention, row)) is not None:
                links.append(link_of(when, row, anchor))
    intervals = [*(bounds(one.event.when) for one in events), bounds(born)]
    fixed = {row for row, one in enumerate(events) if _is_stated(one.event.when)}
    if born and born.source == "corrected":
        fixed.add(BIRTH)
    elif (agreed := _birth_by_vote(intervals, fixed, links)) is not None:
        intervals[BIRTH] = agreed
        for row in {link.event for link in links if link.anchor == BIRTH} - fixed:
            if (told := events[row].event.when) and told.anchor == OWN_BIRTH:
                intervals[row] = bounds(None)
        fixed.add(BIRTH)
    return links, propagate(intervals, fixed, links)


def _birth_by_vote(intervals: Sequence[Interval], stated: set[int], links: Sequence[Link]) -> Interval | None:
    """The birth that most of the evidence gives, if some of it is wrong. None if there is no such doubt.

    One age that was someone else's would otherwise move every event that is dated by an age.
    """
    implied = [
        (intervals[event][0] - most, intervals[event][1] - least)
        for event, anchor, least, most in links
        if anchor == BIRTH and event in stated
    ]
    votes = [(first, last) for first, last in (*implied, intervals[BIRTH]) if last - first <= 2 * SAME_BIRTH]
    dates = sorted(intervals[row][1] for row in stated)
    possible = [vote for vote in votes if bisect_left(dates, vote[0]) < max(2, BEFORE_BIRTH * len(dates))]
    starts = sorted(first for first, _ in possible)

    def support(vote: Interval) -> int:
        return bisect_left(starts, vote[0] + SAME_BIRTH) - bisect_left(starts, vote[0] - SAME_BIRTH)

    best = max(possible, key=support, default=bounds(None))
    return best if votes and support(best) < len(votes) else None


def with_derived_times(mentions: Sequence[EventMention], born: When | None) -> list[EventMention]:
    """Narrow each mention's time by its own link, so that dates can be compared before any are merged."""
    _, intervals = date_by_links([fuse([mention]) for mention in mentions], born)
    return [
        replace(mention, when=narrowed_time(mention.when, interval)) if mention.when else mention
        for mention, interval in zip(mentions, intervals, strict=False)
    ]


def _is_stated(when: When | None) -> bool:
    return when is not None and (when.source == "corrected" or (is_firm(when) and not when.anchor))


class _AnchorFinder:
    """Looks up the events that happened by what another telling might call them."""

    def __init__(self, events: Sequence[FusedEvent]) -> None:
        self._events = events
        self._with_term: dict[str, dict[int, float]] = defaultdict(dict)
        anchored = [told for one in events for told in one.mentions if told.when and told.when.anchor]
        sought = {term for told in anchored for term in told.telling.anchor_terms}
        sought.update((told.when.anchor or "").partition(":")[0] for told in anchored if told.when)
        self._milestones: dict[str, list[int]] = defaultdict(list)
        """The rows of each milestone, by its anchor key."""
        for row, one in enumerate(events):
            if one.event.status != "happened":
                continue
            if milestone := one.milestone:
                self._milestones[f"{milestone.kind}:{milestone.person}"].append(row)
            for mention in one.mentions:
                for term in sought & {*mention.terms, mention.action, mention.telling.event_type}:
                    weight = LATER_WORD if term in mention.terms and term not in mention.opening else 1.0
                    self._with_term[term][row] = max(weight, self._with_term[term].get(row, 0.0))

    def milestone(self, key: str, counting: EventMention | None = None) -> int | None:
        """The row of the milestone with that anchor key, as meant by the mention that counts from it."""
        rows = self._milestones.get(key, [])
        if key.partition(":")[0] in UNIQUE or counting is None:
            return choose_anchor(key, [Told(row, self._events[row].event.when) for row in rows])
        # A mention with no date of its own, such as "after we married", does not say which occasion is meant.
        dating = (
            (told.order, row, told.telling.again)
            for row in rows
            for told in self._events[row].mentions
            if told.when or told is self._events[row].earliest
        )
        return choose_anchor(
            key,
            [
                Told(row, self._events[row].event.when, order <= counting.order, again)
                for order, row, again in sorted(dating)
            ],
        )

    def anchor(self, when: When, mention: EventMention, row: int) -> int | None:
        """Find a milestone by its kind and person, and any other event by words that few events share."""
        if not when.anchor or when.anchor == OWN_BIRTH:
            return BIRTH if when.anchor else None
        kind, _, person = when.anchor.partition(":")
        terms = mention.telling.anchor_terms
        # "Two years after Ada" counts from her birth.
        keys = [when.anchor, *(birth_anchor(term) for term in terms if len(terms) == 1)]
        keys += [f"{kind}:{term}" for term in terms] if kind in PERSONAL else [f"{kind}:{SELF}"]
        for key in keys:
            if key in self._milestones and (found := self.milestone(key, mention)) != row:
                return found
        if when.days or (kind in PERSONAL and person):
            return None
        scores: dict[int, float] = defaultdict(float)
        for term in sorted({kind, *terms}):
            uses = self._with_term.get(term, {})
            for other, weight in uses.items() if len(uses) <= MOST_USES else ():
                scores[other] += weight * rarities(mention.telling.language)[term]
        named = [other for other in scores if other != row and scores[other] >= LEAST_OVERLAP]
        return max(
            named, key=lambda other: (scores[other], is_firm(self._events[other].event.when)), default=None
        )
