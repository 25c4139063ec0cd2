"""Resolve anchored times: those counted from a birth or an event, as in "two years after we married".

Extraction and the story each find what an anchor may refer to: the first among the relations told so far, the
second among all the events of a life. Both choose between those candidates, and count from them, here.
"""

from collections.abc import Collection, Sequence
from datetime import date
from math import inf
from typing import Generic, NamedTuple, TypeVar

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from graphcore.model.time import When
from graphcore.time.context import EPOCH
from graphcore.time.units import DAY
from graphcore.time.years import YEAR, bounds, day_of, width, year_of

LONGEST_CHAIN = 8
"""How far a chain of times that count from each other is followed. The limit also ends a circle of them."""
UNIQUE = ("birth", "death", "funeral")
"""The types of event that cannot happen twice to one person."""

Interval = tuple[float, float]
"""The first and the last possible year, each with its fraction."""
Candidate = TypeVar("Candidate")


class Told(NamedTuple, Generic[Candidate]):
    """One telling of an anchor."""

    candidate: Candidate
    when: When | None
    is_earlier: bool = True
    """It came before the time that counts from it."""
    again: bool = False
    """It says that it is a new occasion."""


class Link(NamedTuple):
    """The interval at index `event` lies from `least` to `most` years after the one at index `anchor`."""

    event: int
    anchor: int
    least: float
    most: float


def choose_anchor(anchor: str, tellings: Sequence[Told[Candidate]]) -> Candidate | None:
    """Choose which of several tellings of an anchor gives its date. They come in the order told.

    A birth or a death happens once, so its last date wins. Anything else can happen again, and a time counts
    from the occasion that was last dated when it was said, or else from the first that is dated afterwards.
    Of the dates that agree, the most exact wins: "12 June 1970" is not lost to a later "1970". With no date,
    the first telling wins.
    """
    is_unique = anchor.partition(":")[0] in UNIQUE
    possible = [one for one in tellings if is_unique or one.is_earlier or not one.again]
    dated = [one for one in possible if one.when and one.when.days]
    if not dated:
        return possible[0].candidate if possible else None
    meant = next((one for one in reversed(dated) if is_unique or one.is_earlier), dated[0])
    first, last = bounds(meant.when)
    within = (one for one in reversed(dated) if all(first <= end <= last for end in bounds(one.when)))
    return min(within, key=lambda one: width(one.when)).candidate


def anchored(when: When, anchor_first: date | None, anchor_last: date | None) -> When:
    """Fill in the days of an anchored time from those of its anchor. An end open in either stays open."""
    first, last = _after(anchor_first, when.days_after_first), _after(anchor_last, when.days_after_last)
    if when.by_year:
        first, last = first and first.replace(month=1, day=1), last and last.replace(month=12, day=31)
    return replace(when, first=first, last=last)


def link_of(when: When, event: int, anchor: int) -> Link:
    """Express an anchored time as a link. A count in calendar years can be half a year out either way."""
    least, most = when.days_after_first, when.days_after_last
    slack = 0.5 if when.by_year else 0.0
    return Link(
        event,
        anchor,
        -inf if least is None else least / YEAR - slack,
        inf if most is None else most / YEAR + slack,
    )


def propagate(intervals: Sequence[Interval], fixed: Collection[int], links: Sequence[Link]) -> list[Interval]:
    """Narrow the intervals along their links, in both directions.

    Those at the `fixed` indexes stay as they are, and so does one that a link contradicts.
    """
    narrowed = list(intervals)
    for _ in range(LONGEST_CHAIN):
        before = list(narrowed)
        for event, anchor, least, most in links:
            for row, other, low, high in ((event, anchor, least, most), (anchor, event, -most, -least)):
                first = max(narrowed[row][0], narrowed[other][0] + low)
                last = min(narrowed[row][1], narrowed[other][1] + high)
                if row not in fixed and first <= last:
                    narrowed[row] = (first, last)
        if narrowed == before:
            break
    return narrowed


def narrowed_time(when: When | None, interval: Interval) -> When | None:
    """Give a time the days of the interval that `propagate` found for it."""
    if interval == bounds(when) or (when and when.doubtful):
        return when
    first, last = (day_of(year) if abs(year) < year_of(date.max) else None for year in interval)
    if when is None:
        return When(first, last, "inferred") if first and last else None
    return replace(when, first=first, last=last)


def _after(day: date | None, days: int | None) -> date | None:
    """Whole years are calendar years, so that leap days move no birthday."""
    if day is None or days is None:
        return None
    try:
        years = relativedelta(EPOCH + DAY * (days + (days > 0)), EPOCH).years
        return (
            day + relativedelta(years=years) + (EPOCH + DAY * days - EPOCH.replace(year=EPOCH.year + years))
        )
    except (ValueError, OverflowError):
        return None
