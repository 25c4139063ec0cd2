"""Finds the subjects that a patient has come back to: a complaint, a person, a fact or a kind of event."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from graphcore.claims.standing import ClaimIndex, is_rejected
from graphcore.extract.lexicon.people import is_group, is_kin
from graphcore.model.claims import Claim, Field, is_sure
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Relation
from graphcore.search.lookups import Links, describe_entity
from graphcore.search.views import is_listed

COMPLAINTS: tuple[Field, ...] = ("symptom", "condition", "substance")
LEAST_IMPORTANCE = 0.25
"""A fact or an event that was never told with this importance is no subject, however often it was told."""
CLOSE_SHARE, OTHER_SHARE = 0.7, 0.4
"""Beside a complaint that came up as often: the weight of a relative or someone named, and of anyone else."""


class Subject(NamedTuple):
    name: str
    """Empty if it is one fact or event, which its own words name."""
    mentions: Sequence[Relation | Claim]
    """In the order said."""
    sessions: int
    weight: float
    occasions: int = 1


def subjects(graph: Graph, session_of: Mapping[str, str]) -> list[Subject]:
    """What came up in several sessions, or happened more than once, the weightiest first.

    `session_of` gives the session of each turn that counts. What has ended is left out.
    """
    relations = [one for one in graph.relations.values() if one.turn_id in session_of]
    relations.sort(key=lambda one: (one.said_at, one.order))

    def sessions(mentions: Sequence[Relation | Claim]) -> int:
        return len({session_of[one.turn_id] for one in mentions})

    events = list(_facts_and_events(graph, relations))
    occasions_of = {one.id: occasions for told, occasions in events if occasions > 1 for one in told}
    found: list[Subject] = []
    covered: set[str | None] = set()
    for claims in _complaints(graph, session_of):
        if (count := sessions(claims)) > 1:
            occasions = max(occasions_of.get(one.relation_id or "", 1) for one in claims)
            found.append(Subject(claims[0].value, claims, count, count, occasions))
            covered.update(one.relation_id for one in claims)
    for told, occasions in events:
        count, importance = sessions(told), max(one.importance for one in told)
        is_known = 2 * sum(one.id in covered for one in told) >= len(told)
        if max(count, occasions) > 1 and importance >= LEAST_IMPORTANCE and not is_known:
            found.append(Subject("", told, count, max(count, occasions) * (1 + importance) / 2, occasions))
            covered.update(one.id for one in told)
    for person_id, told in _people(graph, relations).items():
        if (count := sessions(told)) > 1 and not covered.issuperset(one.id for one in told):
            person = graph.entities[person_id]
            name = describe_entity(graph, person, graph.profile.language or "en")
            share = CLOSE_SHARE if person.proper_name or is_kin(person.concept) else OTHER_SHARE
            found.append(Subject(name, told, count, count * share))
    return sorted(found, key=lambda subject: -subject.weight)


def has_gone_quiet(graph: Graph, subject: Subject, recent_turn_ids: Set[str]) -> bool:
    """Whether it is absent from those turns. A fact is not, if they mention anything that it is about."""
    last = subject.mentions[-1]
    if subject.sessions < 2 or last.turn_id in recent_turn_ids:
        return False
    involved = (
        {*last.subjects, *last.others} - {SELF} if isinstance(last, Relation) and not subject.name else ()
    )
    return all(recent_turn_ids.isdisjoint(graph.index(Links).turns(one)) for one in involved)


def _complaints(graph: Graph, turn_ids: Mapping[str, str]) -> Iterator[list[Claim]]:
    """The claims about each symptom, condition or substance, unless the last says that it is not so."""
    by_keys: dict[tuple[str, ...], list[Claim]] = defaultdict(list)
    for field in COMPLAINTS:
        for claim in map(graph.claims.__getitem__, graph.index(ClaimIndex).by_topic.get((SELF, field), ())):
            if claim.keys and claim.turn_id in turn_ids and is_sure(claim) and not is_rejected(graph, claim):
                by_keys[claim.keys].append(claim)
    for claims in by_keys.values():
        if max(reversed(claims), key=lambda one: one.said_at).state in ("now", "past"):
            yield sorted(claims, key=lambda one: one.said_at)


def _facts_and_events(graph: Graph, relations: Sequence[Relation]) -> Iterator[tuple[list[Relation], int]]:
    """The tellings of each recurring event, and then of each fact, with the number of occasions."""
    links = graph.index(Links)
    by_event: dict[str, list[Relation]] = defaultdict(list)
    by_fact: dict[str, list[Relation]] = defaultdict(list)
    occasions: dict[str, set[str]] = defaultdict(set)
    for relation in relations:
        by_fact[relation.fact].append(relation)
        telling = links.telling_of(relation)
        if telling and telling.relation_ids[0] == relation.id and (event := links.event(telling.id)):
            by_event[event.pattern or event.id].append(relation)
            occasions[event.pattern or event.id].add(event.id)
    for key, told in (*by_event.items(), *by_fact.items()):
        if len(told) > 1 and not told[-1].superseded_by and told[-1].status != "planned":
            yield told, len(occasions.get(key, ())) or 1


def _people(graph: Graph, relations: Sequence[Relation]) -> dict[str, list[Relation]]:
    listed = {one.id for one in graph.entities.values() if is_listed(one) and not is_group(one)}
    told: dict[str, list[Relation]] = defaultdict(list)
    for relation in relations:
        for person_id in sorted(listed.intersection(relation.subjects + relation.others)):
            told[person_id].append(relation)
    return told
