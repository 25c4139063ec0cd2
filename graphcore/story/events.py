"""Fuse a group of mentions into one event (LSH-GEFR section 3.4.2), and raise doubts for review."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from operator import attrgetter
from statistics import fmean
from typing import NamedTuple

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.milestones import SURE, TYPE_NUMBERS, Milestone
from graphcore.extract.titles import LONGEST, SHORT
from graphcore.model.ids import SELF, derived_id
from graphcore.model.personal import Relation, is_person_or_pet
from graphcore.model.sessions import is_story
from graphcore.model.story import ELEMENTS, Doubt, Event, Telling
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.story.conflicts import other_date
from graphcore.story.coreference import conflicts_between
from graphcore.story.mentions import EventMention
from graphcore.time.years import bounds, width, year_of

VOTERS = 30
"""At most this many tellings, the earliest, vote on an event's time."""
PLACE = ELEMENTS.index("place")
TIME = ELEMENTS.index("time")
OCCASION_YEARS = 0.1
"""An event dated this exactly is an occasion, which can recur, and not a stage of life."""


_told_order = attrgetter("order")
_YEAR_FIGURES = re.compile(r"\b\d{4}\b")


class FusedEvent(NamedTuple):
    """An event with its mentions, before it is given a position and a topic."""

    event: Event
    mentions: list[EventMention]
    """The most reliable first."""

    @property
    def milestone(self) -> Milestone | None:
        told = [mention.milestone for mention in self.mentions if mention.milestone]
        if not told:
            return None
        return max(dict.fromkeys(told), key=lambda one: (bool(one.person), told.count(one)))

    @property
    def earliest(self) -> EventMention:
        return self.mentions[0] if len(self.mentions) == 1 else min(self.mentions, key=_told_order)


def fuse(mentions: Sequence[EventMention]) -> FusedEvent:
    """Make one event of the mentions. They vote on its time, type and elements, and the best one words it."""
    other_times: tuple[str, ...] = ()
    if len(mentions) == 1:
        # Most events are told once, and voting on them would take a tenth of a consolidation.
        when, telling = mentions[0].when, mentions[0].telling
        elements, event_type = list(telling.elements), telling.event_type
    else:
        mentions = sorted(mentions, key=_told_order)
        voters = [one for one in mentions if not one.telling.recalls] or mentions
        # "When I married I was 22" dates the wedding, but "since I fell" does not date the fall.
        dating = [
            one for one in mentions if one.when and not (one.telling.recalls and one.when.source == "linked")
        ]
        when, other_times = _vote_on_time(dating or voters)
        elements = list(map(_majority, zip(*[one.telling.elements for one in voters], strict=True)))
        event_type = _vote_on_type(voters)
    elements[TIME] = when.words if when else ""
    ranked = list(mentions)
    if len(ranked) > 1:
        ranked.sort(key=lambda mention: _reliability(mention, elements, event_type, when), reverse=True)
    best = ranked[0]
    people = tuple(entity.id for entity in (*best.subjects, *best.others) if is_person_or_pet(entity))
    places = {mention.telling.elements[PLACE]: None for mention in mentions}
    other_places = [
        one for one in places if one != elements[PLACE] and fold(one) not in fold(elements[PLACE])
    ]
    event = Event(
        id=derived_id("event", mentions[0].turn.id, mentions[0].telling.start),
        telling_ids=tuple(mention.telling.id for mention in ranked),
        summary=summary_of(best.telling, best.relations),
        topic_id="",
        position=0.0,
        event_type=event_type,
        valence=fmean([mention.telling.valence for mention in mentions]),
        when=when,
        status=best.status,
        people=tuple(dict.fromkeys((*people, *(person.id for told in ranked for person in told.people)))),
        elements=tuple(elements),
        other_times=other_times,
        other_places=tuple(other_places),
        pattern=_pattern(best, event_type, people, when),
        title=title_among([mention.telling for mention in ranked]),
    )
    return FusedEvent(event, ranked)


def title_among(tellings: Sequence[Telling]) -> str:
    """The title of the most reliable telling that has one, or else the start of the first's summary."""
    if title := next((telling.title for telling in tellings if telling.title), None):
        return title
    words = tellings[0].summary.split()
    return (
        " ".join(words).rstrip(" .")
        if len(words) <= LONGEST
        else f"{' '.join(words[:SHORT]).rstrip(',;:.')} …"
    )


def summary_of(telling: Telling, relations: Iterable[Relation]) -> str:
    """The telling's summary, with the right time in square brackets where it has only the slip."""
    summary = telling.summary
    for when in (one.when for one in relations if one.when and one.when.slip):
        if when.words not in summary:
            # A year alone corrects only the year of "in June 1971".
            years = _YEAR_FIGURES.findall(when.slip) if when.words.isdecimal() else []
            summary = summary.replace(years[0] if len(years) == 1 else when.slip, f"[{when.words}]")
    return summary


def _majority(values: Sequence[str]) -> str:
    """Choose the commonest value. In a tie the longer wins: "a church in York" over "York"."""
    if len(set(values)) == 1:
        return values[0]
    votes = Counter(fold(value) for value in values if value)
    return max(values, key=lambda value: (votes[fold(value)], len(value)))


def _vote_on_type(mentions: Sequence[EventMention]) -> str:
    return max(
        dict.fromkeys(mention.telling.event_type for mention in mentions),
        key=lambda name: sum(mention.odds.item(TYPE_NUMBERS[name]) for mention in mentions),
    )


def _vote_on_time(mentions: Sequence[EventMention]) -> tuple[When | None, tuple[str, ...]]:
    """Return the time that most tellings agree with, and the words of the times that contradict it."""
    timed = [(mention, mention.when) for mention in mentions if mention.when][:VOTERS]
    if not timed:
        return None, ()

    def standing(vote: tuple[EventMention, When]) -> tuple[int, bool, int, bool, float]:
        mention, when = vote
        agreeing = sum(not other_date(mention, other) for other, _ in timed)
        return (
            mention.entered.order,
            bool(when.days),
            agreeing,
            when.source in ("said", "relative"),
            -width(when),
        )

    winner, when = max(timed, key=standing)
    return when, tuple(dict.fromkeys(told.words for other, told in timed if other_date(winner, other)))


def _reliability(
    mention: EventMention, elements: Sequence[str], event_type: str, when: When | None
) -> tuple[bool, bool, bool, int]:
    """Rank a mention by how many of the event's elements it has, as the paper does.

    Mentions that assert the event and are of its type come first.
    """
    held = sum(
        bool(ours) and fold(ours) == fold(merged)
        for ours, merged in zip(mention.telling.elements, elements, strict=True)
    )
    on_point = mention.telling.event_type == event_type and not mention.current
    if when is not None and mention.when == when:
        held += 1
    return not mention.telling.recalls, mention.status == "happened", on_point, held


def _pattern(best: EventMention, event_type: str, people: Sequence[str], when: When | None) -> str | None:
    """The key that this event shares with its recurrences, if it is of a kind that recurs."""
    kind = EVENT_TYPES[event_type]
    often = kind.frequency == "often"
    occasion = (often and not kind.ages) or (width(when) <= OCCASION_YEARS and (often or kind.valence < 0))
    if best.status != "happened" or best.milestone or not occasion or best.certainty < SURE:
        return None
    return ":".join((event_type, *sorted(people)))


MOST_DOUBTS = 3
"""An event is offered for merging with at most this many earlier ones."""
ALIKE = "These may be one event."
OTHER_DATE = "These sound like one event, but were given different dates."
PUBLIC_EVENT = "The date rests on a public event that the words may not mean."
VERSIONS = "The tellings give different dates."
BEFORE_BIRTH = "This is dated before the patient's birth."
AFTER_DEATH = "This is dated after the patient's death."
IN_THE_FUTURE = "This is dated in the future."
LONG_AGO = "This is dated longer ago than anyone lives."
LONGEST_LIFE = 110


def merge_doubt(ours: FusedEvent, theirs: FusedEvent, probability: float) -> Doubt | None:
    """Ask whether two similar events are one, unless a conflict already shows that they are not.

    Different dates do not show that for a milestone, unless it is said to have happened again.
    """
    our_mentions, their_mentions, ids = ours.mentions, theirs.mentions, (ours.event.id, theirs.event.id)
    found = set(conflicts_between(our_mentions, their_mentions)) - {"unconfirmed"}
    milestones = {mention.milestone for mention in our_mentions} & {
        mention.milestone for mention in their_mentions
    }
    is_repeated = any(mention.telling.again for mention in (*our_mentions, *their_mentions))
    if found - {"date"} or (found and (is_repeated or not any(milestones))):
        return None
    first, second = sorted(ids)
    return Doubt(f"doubt:{first}+{second}", "merge", ids, OTHER_DATE if found else ALIKE, probability)


MOURNING = 0.25
"""In years. So soon after the death, a story may be of the funeral."""


def own_death(mentions: Iterable[EventMention]) -> float:
    """The latest that the patient can have died, if someone else has told it with a date. Else infinite."""
    told = (one for one in mentions if one.turn.role == "companion" and one.status == "happened")
    deaths = (one for one in told if one.core and (one.core.concept, one.core.subjects) == ("death", (SELF,)))
    return min((bounds(one.when)[1] for one in deaths), default=inf)


def date_doubt(event: Event, mention: EventMention, born: float | None, died: float) -> Doubt | None:
    """Ask about a date that is doubtful, contradicted or outside the patient's life."""
    if not event.when or mention.entered.is_confirmed:
        return None
    if is_story(mention.turn) and (outside := _outside_life(event, mention, born, died)):
        return Doubt(f"doubt:{event.id}", "date", (event.id,), outside)
    if event.when.source == "corrected":
        return None
    own = any(entity.kind == "self" for entity in mention.subjects)
    if event.when.doubtful:
        reason = PUBLIC_EVENT
    elif event.other_times:
        reason = VERSIONS
    elif own and born and bounds(event.when)[1] < born - 1:
        reason = BEFORE_BIRTH
    else:
        return None
    return Doubt(f"doubt:{event.id}", "date", (event.id,), reason)


def _outside_life(event: Event, mention: EventMention, born: float | None, died: float) -> str | None:
    """Why a story's date lies outside the life, if it does. A plan may lie ahead."""
    (first, last), today = bounds(event.when), year_of(mention.day)
    if first > today and (mention.entered.when or event.status == "happened"):
        return IN_THE_FUTURE
    if first > died + MOURNING:
        return AFTER_DEATH
    if born is not None:
        return BEFORE_BIRTH if last < int(born) else None
    return LONG_AGO if last < today - LONGEST_LIFE else None
