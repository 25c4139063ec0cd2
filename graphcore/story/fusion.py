"""An event from its tellings (LSH-GEFR section 3.4.2): elements by majority, ties to the finer value."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.ids import derived_id
from graphcore.model.story import ELEMENTS, Event
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.story.account import TYPE_NUMBERS, Account, is_person
from graphcore.story.conflicts import other_date
from graphcore.story.milestones import SURE, Milestone
from graphcore.story.years import width

VOTERS = 30
"""The earliest tellings of a much-told event decide its time."""
PLACE = ELEMENTS.index("place")
TIME = ELEMENTS.index("time")
OCCASION_YEARS = 0.1
"""What is dated this finely is an occasion, which can recur, and not a stage of life."""


class Fused(NamedTuple):
    """An event before it has a place in the tree."""

    event: Event
    accounts: list[Account]
    """The most reliable first."""

    @property
    def milestone(self) -> Milestone | None:
        told = [account.milestone for account in self.accounts if account.milestone]
        return max(dict.fromkeys(told), key=lambda one: (bool(one.person), told.count(one)), default=None)

    @property
    def earliest(self) -> Account:
        return min(self.accounts, key=lambda account: account.order)


def fuse(accounts: Sequence[Account]) -> Fused:
    accounts = sorted(accounts, key=lambda account: account.order)
    when, other_times = _vote_on_time(accounts)
    elements = list(map(_majority, zip(*[account.telling.elements for account in accounts], strict=True)))
    elements[TIME] = when.words if when else ""
    event_type = _vote_on_type(accounts)
    ranked = sorted(
        accounts, key=lambda account: _reliability(account, elements, event_type, when), reverse=True
    )
    best = ranked[0]
    people = tuple(entity.id for entity in (*best.subjects, *best.others) if is_person(entity))
    places = (account.telling.elements[PLACE] for account in accounts)
    event = Event(
        id=derived_id("event", accounts[0].turn.id, accounts[0].telling.start),
        telling_ids=tuple(account.telling.id for account in ranked),
        summary=best.telling.summary,
        topic_id="",
        position=0.0,
        event_type=event_type,
        valence=fmean([account.telling.valence for account in accounts]),
        when=when,
        status=best.status,
        people=tuple(dict.fromkeys((*people, *(person.id for told in ranked for person in told.people)))),
        elements=tuple(elements),
        other_times=other_times,
        other_places=tuple(
            dict.fromkeys(place for place in places if fold(place) not in fold(elements[PLACE]))
        ),
        pattern=_pattern(best, event_type, people, when),
    )
    return Fused(event, ranked)


def _majority(values: Sequence[str]) -> str:
    """The finer of two values is the one with more to it: "a church in York" over "York"."""
    if len(set(values)) == 1:
        return values[0]
    votes = Counter(fold(value) for value in values if value)
    return max(values, key=lambda value: (votes[fold(value)], len(value)))


def _vote_on_type(accounts: Sequence[Account]) -> str:
    return max(
        dict.fromkeys(account.telling.event_type for account in accounts),
        key=lambda name: sum(account.odds.item(TYPE_NUMBERS[name]) for account in accounts),
    )


def _vote_on_time(accounts: Sequence[Account]) -> tuple[When | None, tuple[str, ...]]:
    timed = [(account, account.when) for account in accounts if account.when][:VOTERS]
    if not timed:
        return None, ()

    def standing(vote: tuple[Account, When]) -> tuple[bool, int, bool, float]:
        account, when = vote
        agreeing = sum(not other_date(account, other) for other, _ in timed)
        return bool(when.days), agreeing, when.source in ("said", "relative"), -width(when)

    winner, when = max(timed, key=standing)
    return when, tuple(dict.fromkeys(told.words for other, told in timed if other_date(winner, other)))


def _reliability(
    account: Account, elements: Sequence[str], event_type: str, when: When | None
) -> tuple[bool, bool, int]:
    """The paper's count of merged elements, among the tellings that tell of the event itself."""
    held = sum(
        bool(ours) and fold(ours) == fold(merged)
        for ours, merged in zip(account.telling.elements, elements, strict=True)
    )
    on_point = account.telling.event_type == event_type and not account.current
    return account.status == "happened", on_point, held + (when is not None and account.when == when)


def _pattern(best: Account, event_type: str, people: Sequence[str], when: When | None) -> str | None:
    kind = EVENT_TYPES[event_type]
    often = kind.frequency == "often"
    occasion = (often and not kind.ages) or (width(when) <= OCCASION_YEARS and (often or kind.valence < 0))
    if best.status != "happened" or best.milestone or not occasion or best.certainty < SURE:
        return None
    return ":".join((event_type, *sorted(people)))
