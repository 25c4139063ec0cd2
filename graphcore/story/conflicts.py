"""Why two tellings cannot be one event, however alike they sound."""

from typing import Literal

from graphcore.story.account import Account, action_of
from graphcore.story.milestones import family_of, is_named
from graphcore.story.persons import other_person
from graphcore.story.times import SOME_EVENT, is_counted
from graphcore.story.years import YEAR, hinted_bounds, year_of

Conflict = Literal["status", "person", "contrast", "date", "occasion"]

FACTUAL = ("happened", "reported")
VAGUENESS = {"age": 1.0, "linked": 1.0, "life_stage": 4.0, "inferred": 2.0, "historical": 0.1}
"""Years by which a time of that source may be out."""
MISCOUNT = 0.15
"""The share by which "three weeks ago" may be out."""
EVERYDAY_CHARACTERS = 115
PLAINLY = 0.8
"""The probability from which a type is plain."""
RECURRING_DETAILS = 3
"""Undated tellings of something that recurs need so many shared words besides the act and the people."""


def conflict(a: Account, b: Account) -> Conflict | None:
    if a.long and b.long:
        return None
    if _other_status(a, b) or _other_status(b, a):
        return "status"
    if other_person(a, b):
        return "person"
    if _contrasted(a, b) or (
        a.brief and b.brief and (_other_place(a, b) or _other_kind(a, b) or _other_kind(b, a))
    ):
        return "contrast"
    if _counts_from(a, b) or _counts_from(b, a):
        return "occasion"
    if other_date(a, b):
        return "date"
    return "occasion" if _other_occasion(a, b) else None


def _other_status(a: Account, b: Account) -> bool:
    if (a.status in FACTUAL or a.status) != (b.status in FACTUAL or b.status):
        return True
    echoes = {(echo.negated, echo.status in FACTUAL) for echo in b.relations if action_of(echo) == a.action}
    return bool(a.brief and a.core and echoes and (a.core.negated, a.status in FACTUAL) not in echoes)


def _counts_from(a: Account, b: Account) -> bool:
    """What came "two years after the fire" is not the fire."""
    anchor = set(a.telling.anchor_terms) - a.terms
    return is_counted(a.when) and not is_counted(b.when) and not anchor.isdisjoint(b.opening)


def _contrasted(a: Account, b: Account) -> bool:
    """One says "bought", "left" or "first" where the other says "sold", "right" or "second"."""
    ours, theirs = ({tuple(mark.split(":")) for mark in told.telling.contrasts} for told in (a, b))
    return bool({line for line, _ in ours - theirs} & {line for line, _ in theirs - ours})


def _other_place(a: Account, b: Account) -> bool:
    """The same act, and each names a place that the other does not."""
    places = [{one.id for one in told.others if one.kind == "place" and one.proper_name} for told in (a, b)]
    return a.action == b.action and bool(
        places[0] - {*b.telling.entity_ids} and places[1] - {*a.telling.entity_ids}
    )


def _other_kind(a: Account, b: Account) -> bool:
    """One names a milestone, and the other is plainly something else: "Dad died" and "Dad fell ill"."""
    kind = a.telling.event_type
    named = a.milestone is not None and is_named(a.telling)
    return named and b.telling.event_type not in family_of(kind) and b.certainty >= PLAINLY


def other_date(a: Account, b: Account) -> bool:
    (a_first, a_last), (b_first, b_last) = window(a), window(b)
    if a_first > b_last or b_first > a_last:
        return True
    if not (a.when and b.when and a.when.anchor == b.when.anchor and a.when.anchor not in (None, SOME_EVENT)):
        return False
    gaps = (
        (a.when.days_after_first, b.when.days_after_last),
        (b.when.days_after_first, a.when.days_after_last),
    )
    slack = YEAR * max(VAGUENESS.get(when.source, 0) for when in (a.when, b.when))
    return any(first is not None and last is not None and first - last > slack for first, last in gaps)


def window(account: Account) -> tuple[float, float]:
    """The years in which it can have happened, allowing for loose counting. The past ends when it is told."""
    first, last = hinted_bounds(account.when)
    told = year_of(account.day)
    slack = VAGUENESS.get(account.when.source, 0.0) if account.when else 0.0
    if account.when and account.when.source == "relative" and last < told and first < last:
        slack = MISCOUNT * (told - last)
    past = account.status == "happened" and account.core and account.core.tense == "past" and first <= told
    return first - slack, min(last + slack, told) if past else last + slack


def _is_everyday(account: Account) -> bool:
    """A line or so, and not set in a stage of life."""
    short = account.telling.end - account.telling.start <= EVERYDAY_CHARACTERS
    return account.brief or (short and not (account.when and account.when.anchor))


def _other_occasion(a: Account, b: Account) -> bool:
    """A quarrel told on Monday and one told on Friday are two, unless a date or a detail makes them one."""
    earlier, later = sorted((a, b), key=lambda told: told.order)
    dated = all(told.when and told.when.days for told in (a, b))
    if dated or a.day == b.day or not (_is_everyday(a) and _is_everyday(b)):
        return False
    if a.brief and b.brief and later.telling.again and not earlier.telling.again:
        return True
    details = set(a.telling.terms) & set(b.telling.terms)
    recurs = a.kind.frequency == b.kind.frequency == "often" and not (a.current and b.current)
    return recurs and len(details) < RECURRING_DETAILS
