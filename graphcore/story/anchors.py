"""Dates that follow from other dates: ages, life stages and links between events."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from graphcore.model.time import OWN_BIRTH, When
from graphcore.story.fusion import Fused
from graphcore.story.years import YEAR, bounds, day_of, is_firm, year_of

BIRTH = -1
"""The patient's birth has a place among the times, after the events', whether or not it was told."""
ROUNDS = 8
"""The longest chain of links that is followed."""

Interval = tuple[float, float]


class Link(NamedTuple):
    """`event` lies from `least` to `most` years after `anchor`."""

    event: int
    anchor: int
    least: float
    most: float


def find_links(fused: Sequence[Fused]) -> list[Link]:
    rows: dict[str, int] = {}
    for row, one in enumerate(fused):
        if (milestone := one.milestone) and one.event.status == "happened":
            rows.setdefault(f"{milestone.kind}:{milestone.person}", row)
    links = [Link(rows[OWN_BIRTH], BIRTH, 0.0, 0.0)] if OWN_BIRTH in rows else []
    rows[OWN_BIRTH] = BIRTH
    for row, one in enumerate(fused):
        for when in dict.fromkeys(account.when for account in one.accounts):
            if when and when.anchor and (anchor := rows.get(when.anchor, row)) != row:
                least, most = when.days_after_first, when.days_after_last
                infinity = float("inf")
                links.append(
                    Link(
                        row,
                        anchor,
                        -infinity if least is None else least / YEAR,
                        infinity if most is None else most / YEAR,
                    )
                )
    return links


def propagate(fused: Sequence[Fused], links: Sequence[Link], born: date | None) -> list[Interval]:
    """Narrow each interval by its links, both ways. A firm date stands, as does what a link denies."""
    intervals = [*(bounds(one.event.when) for one in fused), bounds(When(born, born, "said"))]
    fixed = {row for row, one in enumerate(fused) if _is_told(one.event.when)} | ({BIRTH} if born else set())
    for _ in range(ROUNDS):
        before = list(intervals)
        for event, anchor, least, most in links:
            for row, other, low, high in ((event, anchor, least, most), (anchor, event, -most, -least)):
                first = max(intervals[row][0], intervals[other][0] + low)
                last = min(intervals[row][1], intervals[other][1] + high)
                if row not in fixed and first <= last:
                    intervals[row] = (first, last)
        if intervals == before:
            break
    return intervals


def _is_told(when: When | None) -> bool:
    return when is not None and (when.source == "corrected" or (is_firm(when) and not when.anchor))


def derived_time(when: When | None, interval: Interval) -> When | None:
    """The event's time, narrowed to what its links allow."""
    if interval == bounds(when) or (when and when.doubtful):
        return when
    first, last = (day_of(year) if abs(year) < year_of(date.max) else None for year in interval)
    if when is None:
        return When(first, last, "inferred") if first and last else None
    return When(
        first, last, when.source, when.words, when.anchor, when.days_after_first, when.days_after_last
    )
