"""Whether two tellings are about different people."""

from collections.abc import Sequence

from graphcore.extract.lexicon.people import roles
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity
from graphcore.story.account import Account, is_person


def other_person(a: Account, b: Account) -> bool:
    """An anecdote has a large cast, so only its principals count. In a plain statement everyone does."""
    if _anothers_milestone(a, b) or _anothers_milestone(b, a):
        return True
    if a.telling.event_type == b.telling.event_type and _stars_a_stranger(a, b) and _stars_a_stranger(b, a):
        return True
    return a.brief and b.brief and (_strangers(a.people, b.people) or _other_doer(a, b))


def _anothers_milestone(a: Account, b: Account) -> bool:
    if not (a.milestone and b.milestone and a.milestone.kind == b.milestone.kind):
        return False
    whose = [person for person in a.people if person.id == a.milestone.person]
    if b.milestone.person != SELF:
        return b.milestone.person is not None and _strangers(whose, b.people)
    outright = a.core and a.core.concept in a.telling.named_types and any(one in a.subjects for one in whose)
    return bool(whose and (outright or (a.brief and b.brief)))


def _stars_a_stranger(a: Account, b: Account) -> bool:
    return _strangers([one for one in a.subjects if is_person(one) and one.proper_name], b.people)


def _other_doer(a: Account, b: Account) -> bool:
    """ "I hit him" is not "he hit me", nor "I retired" "she retired"."""
    ours, theirs = ({one.id for one in told.subjects if one.id == SELF or is_person(one)} for told in (a, b))
    if a.action != b.action or not (ours and theirs) or ours & theirs:
        return False
    swapped = any(one.id in theirs for one in a.others) or any(one.id in ours for one in b.others)
    return swapped or SELF in ours | theirs


def _strangers(ours: Sequence[Entity], theirs: Sequence[Entity]) -> bool:
    return bool(ours and theirs) and not any(_may_be(one, other) for one in ours for other in theirs)


def _may_be(one: Entity, other: Entity) -> bool:
    """A name and a role that were never linked may still be one person."""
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
