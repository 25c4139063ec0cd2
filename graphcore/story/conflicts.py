"""The rules that forbid merging two mentions into one event, however alike they sound."""

from collections.abc import Sequence
from typing import Literal

from graphcore.extract.lexicon.people import roles
from graphcore.extract.milestones import family_of, is_named
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, is_person_or_pet
from graphcore.model.time import SOME_EVENT
from graphcore.story.mentions import EventMention, action_of, is_counted
from graphcore.time.years import YEAR, hinted_bounds, is_firm, year_of

Conflict = Literal["status", "person", "contrast", "date", "occasion", "entered", "unconfirmed"]
"""`unconfirmed` only forbids merging without asking. With any other, the two are not one event."""

FACTUAL = ("happened", "reported")
VAGUENESS = {"age": 1.0, "linked": 1.0, "life_stage": 4.0, "inferred": 2.0, "historical": 0.1}
"""By how many years a time from each source may be wrong."""
MISCOUNT = 0.15
"""The fraction by which a count such as "three weeks ago" may be wrong."""
EVERYDAY_CHARACTERS = 115
CERTAIN_TYPE = 0.8
"""An event type with at least this probability is taken as certain."""
RECURRING_DETAILS = 3
"""Undated tellings of a recurring kind of event must share this many words to be one occasion."""


def conflict(a: EventMention, b: EventMention) -> Conflict | None:
    """Return the reason why two mentions must not be merged, or None if they may be.

    A date or a theme that a carer gave is part of the story. Unless both have it, the carer is asked.
    """
    is_dated = bool(a.entered.when or b.entered.when)
    if is_dated and other_date(a, b):
        return "entered"
    agree = a.entered.theme == b.entered.theme and (
        not is_dated or (is_firm(a.when) and is_firm(b.when)) or a.when == b.when
    )
    return _conflict_in_words(a, b) or (None if agree else "unconfirmed")


def _conflict_in_words(a: EventMention, b: EventMention) -> Conflict | None:
    """Two long narratives never conflict, because each strays to other people and dates."""
    if a.long and b.long:
        return None
    # In an episode of a narrative, chance decides which clause is the core, and so what its status is.
    in_narratives = a.gist and b.gist and not (a.brief or b.brief)
    if not in_narratives and (_other_status(a, b) or _other_status(b, a)):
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


def _other_status(a: EventMention, b: EventMention) -> bool:
    """Whether one asserts what the other denies, plans or only imagines."""
    if (a.status in FACTUAL or a.status) != (b.status in FACTUAL or b.status):
        return True
    echoes = {(echo.negated, echo.status in FACTUAL) for echo in b.relations if action_of(echo) == a.action}
    return bool(a.brief and a.core and echoes and (a.core.negated, a.status in FACTUAL) not in echoes)


def _counts_from(a: EventMention, b: EventMention) -> bool:
    """Whether `a` is dated from `b`. What came "two years after the fire" is not the fire."""
    anchor = set(a.telling.anchor_terms) - a.terms
    return is_counted(a.when) and not is_counted(b.when) and not anchor.isdisjoint(b.opening)


def _contrasted(a: EventMention, b: EventMention) -> bool:
    """Whether they use opposite words, such as "bought" and "sold" or "first" and "second"."""
    ours, theirs = ({tuple(mark.split(":")) for mark in told.telling.contrasts} for told in (a, b))
    return bool({line for line, _ in ours - theirs} & {line for line, _ in theirs - ours})


def _other_place(a: EventMention, b: EventMention) -> bool:
    """Whether they tell of the same action, and each names a place that the other does not."""
    places = [{one.id for one in told.others if one.kind == "place" and one.proper_name} for told in (a, b)]
    return a.action == b.action and bool(
        places[0] - {*b.telling.entity_ids} and places[1] - {*a.telling.entity_ids}
    )


def _other_kind(a: EventMention, b: EventMention) -> bool:
    """Whether `a` names a milestone and `b` is surely another type: "Dad died", "Dad fell ill"."""
    kind = a.telling.event_type
    named = a.milestone is not None and is_named(a.telling)
    return named and b.telling.event_type not in family_of(kind) and b.certainty >= CERTAIN_TYPE


def other_date(a: EventMention, b: EventMention) -> bool:
    """Whether their times cannot overlap, as dates or as counts from the same anchor."""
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


def window(mention: EventMention) -> tuple[float, float]:
    """The years in which it can have happened, allowing for loose counting.

    A past event cannot be later than the day on which it was told.
    """
    first, last = hinted_bounds(mention.when)
    told = year_of(mention.day)
    slack = VAGUENESS.get(mention.when.source, 0.0) if mention.when else 0.0
    if mention.when and mention.when.source == "relative" and last < told and first < last:
        slack = MISCOUNT * (told - last)
    past = mention.status == "happened" and mention.core and mention.core.tense == "past" and first <= told
    return first - slack, min(last + slack, told) if past else last + slack


def _is_everyday(mention: EventMention) -> bool:
    """Whether it is about a line long, and not dated by an age or a stage of life."""
    short = mention.telling.end - mention.telling.start <= EVERYDAY_CHARACTERS
    return mention.brief or (short and not (mention.when and mention.when.anchor))


def _other_occasion(a: EventMention, b: EventMention) -> bool:
    """Whether they are two occasions of something that recurs.

    A quarrel told on Monday and one told on Friday are two quarrels, unless a date or a detail ties them.
    """
    earlier, later = sorted((a, b), key=lambda told: told.order)
    dated = all(told.when and told.when.days for told in (a, b))
    if dated or a.day == b.day or not (_is_everyday(a) and _is_everyday(b)):
        return False
    if a.brief and b.brief and later.telling.again and not earlier.telling.again:
        return True
    details = set(a.telling.terms) & set(b.telling.terms)
    recurs = a.kind.frequency == b.kind.frequency == "often" and not (a.current and b.current)
    return recurs and len(details) < RECURRING_DETAILS


def other_person(a: EventMention, b: EventMention) -> bool:
    """Whether they are about different people.

    An anecdote mentions many people, so only its main ones count. In a plain statement everyone does.
    """
    if _anothers_milestone(a, b) or _anothers_milestone(b, a):
        return True
    if (
        a.telling.event_type == b.telling.event_type
        and _has_other_subjects(a, b)
        and _has_other_subjects(b, a)
    ):
        return True
    return a.brief and b.brief and (_all_different(a.people, b.people) or _other_doer(a, b))


def _anothers_milestone(a: EventMention, b: EventMention) -> bool:
    """Whether they are the same kind of milestone in two people's lives."""
    if not (a.milestone and b.milestone and a.milestone.kind == b.milestone.kind):
        return False
    whose = [person for person in a.people if person.id == a.milestone.person]
    if b.milestone.person != SELF:
        return b.milestone.person is not None and _all_different(whose, b.people)
    outright = a.core and a.core.concept in a.telling.named_types and any(one in a.subjects for one in whose)
    return bool(whose and (outright or (a.brief and b.brief)))


def _has_other_subjects(a: EventMention, b: EventMention) -> bool:
    """Whether the named subjects of `a` are none of the people in `b`."""
    return _all_different([one for one in a.subjects if is_person_or_pet(one) and one.proper_name], b.people)


def _other_doer(a: EventMention, b: EventMention) -> bool:
    """Whether the same action has another subject: "I hit him" and "he hit me"."""
    ours, theirs = (
        {one.id for one in told.subjects if one.id == SELF or is_person_or_pet(one)} for told in (a, b)
    )
    if a.action != b.action or not (ours and theirs) or ours & theirs:
        return False
    swapped = any(one.id in theirs for one in a.others) or any(one.id in ours for one in b.others)
    return swapped or SELF in ours | theirs


def _all_different(ours: Sequence[Entity], theirs: Sequence[Entity]) -> bool:
    return bool(ours and theirs) and not any(_may_be(one, other) for one in ours for other in theirs)


def _may_be(one: Entity, other: Entity) -> bool:
    """Whether two entities may be one person, as a name and a role that were never linked may be."""
    if one.id == other.id or _includes(one, other) or _includes(other, one):
        return True
    known = ((one.proper_name, other.proper_name), (one.concept, other.concept), (one.gender, other.gender))
    if any(ours and theirs and ours != theirs for ours, theirs in known):
        return False
    alike = (one.owner_id, one.qualifier) == (other.owner_id, other.qualifier)
    return alike or not (one.concept and other.concept)


def _includes(group: Entity, member: Entity) -> bool:
    role = roles().get(group.concept or "")
    return bool(
        group.plural and role and member.concept in role.includes and group.owner_id == member.owner_id
    )
