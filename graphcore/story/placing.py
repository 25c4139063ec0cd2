"""What an event's own time says of its place, whatever the other events do."""

from math import inf

from graphcore.model.story import Dated, Event
from graphcore.story.fusion import Fused
from graphcore.story.years import bounds, is_firm, year_of

TIE = 1e-7
"""Years that part events of one day, in the order told."""


def how_dated(event: Event, *, grounded: bool) -> Dated:
    """`grounded`: the life has dates enough for an estimated year to mean something."""
    when = event.when
    if when and (is_firm(when) or when.source == "corrected"):
        return "derived" if when.anchor or when.source == "inferred" else "told"
    return "guessed" if (grounded and event.status == "happened") or (when and when.days) else "unknown"


def own_year(one: Fused) -> float | None:
    """Its date; or, for how things are now, when they began or were told."""
    when = one.event.when
    first, last = window_of(one)
    if when and (is_firm(when) or when.source == "corrected"):
        return (first + last) / 2 if last - first < inf else min(first, last, key=abs)
    if all(account.current for account in one.accounts):
        return first if first > -inf else min(year_of(one.earliest.day), last)
    return None


def window_of(one: Fused) -> tuple[float, float]:
    """What has happened had happened by the time it was first told."""
    when = one.event.when
    first, last = bounds(when)
    told = year_of(one.earliest.day)
    over = first <= told and one.event.status != "planned" and not (when and when.source == "corrected")
    return first, min(last, told) if over else last
