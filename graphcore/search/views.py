"""The personal graph as the public calls return it: added turns, relations and people."""

from datetime import date, datetime

from msgspec import Struct

from graphcore.extract.lexicon.people import is_group, roles
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.lead_in import LeadIn, lead_in
from graphcore.model.personal import Entity, Modality, Relation, Status, Tense, Unit
from graphcore.model.time import When
from graphcore.model.truth import Flag, Role
from graphcore.search.decay import DecaySettings, weights
from graphcore.search.lines import line_of
from graphcore.story.views import event_ids


class Added(Struct, frozen=True):
    """What was extracted from a turn. Its events are provisional until `consolidate`."""

    turn_id: str
    said_at: datetime
    new: bool
    """False if the turn was stored already."""
    units: list[Unit]
    entities: list[Entity]
    relations: list[Relation]
    event_ids: list[str]
    risk: Flag | None
    """The gravest of `flags`."""
    flags: list[Flag]
    unread_languages: tuple[str, ...]
    """ISO 639 codes of any languages in the turn besides English, Italian and Spanish. They give no facts."""


class RelationView(Struct, frozen=True):
    """A relation with its participants' names, its words and its weight."""

    id: str
    turn_id: str
    order: int
    lemma: str
    subject: str
    predicate: str
    complement: str
    """These three read as a line, with names for pronouns: "I", "take", "50 mg of sertraline"."""
    subjects: tuple[str, ...]
    others: tuple[str, ...]
    subject_names: tuple[str, ...]
    other_names: tuple[str, ...]
    status: Status
    when: tuple[date | None, date | None] | None
    weight: float
    """The decayed weight of the fact that it states, summed over all the fact's mentions."""
    negated: bool
    modality: Modality | None
    source_id: str | None
    tense: Tense
    habitual: bool
    passive: bool
    time: When | None
    """`when` with its words, its source and what it is counted from."""
    superseded_by: str | None
    said_at: datetime
    role: Role
    start: int
    end: int
    words: str
    lead_in: LeadIn | None = None


class Person(Struct, frozen=True):
    """A line of the who's-who."""

    id: str
    name: str
    aliases: tuple[str, ...]
    relationship: str | None
    """The relationship to the patient, in English: "sister", "sister's husband"."""
    died: bool
    mentions: int
    last_mentioned: datetime | None
    group: bool = False
    """Several people: "my friends", "the kids"."""


def added(graph: Graph, turn_id: str, *, new: bool) -> Added:
    by_turn = graph.index(ByTurn)
    relations = by_turn.relations(turn_id)
    ids = dict.fromkeys(one for relation in relations for one in relation.subjects + relation.others)
    entities = [graph.entities[one] for one in ids]
    flags = by_turn.flags(turn_id)
    return Added(
        turn_id=turn_id,
        said_at=graph.turns[turn_id].said_at,
        new=new,
        units=by_turn.units(turn_id),
        entities=entities,
        relations=relations,
        event_ids=event_ids(graph, turn_id),
        risk=next(iter(flags), None),
        flags=flags,
        unread_languages=graph.turns[turn_id].unread_languages,
    )


def relation_view(graph: Graph, relation: Relation, weight: float) -> RelationView:
    shared = {name: getattr(relation, name) for name in _SHARED_FIELDS}
    line = line_of(graph, relation)
    return RelationView(
        **shared,
        subject=line.subject,
        complement=line.complement,
        subject_names=tuple(graph.entities[one].name for one in relation.subjects),
        other_names=tuple(graph.entities[one].name for one in relation.others),
        when=relation.when.days if relation.when else None,
        time=relation.when,
        weight=weight,
        words=graph.turns[relation.turn_id].text[relation.start : relation.end],
        lead_in=lead_in(graph, relation.turn_id, relation.start, relation.end) if relation.lead_in else None,
    )


def relations(graph: Graph, now: datetime, decay: DecaySettings) -> list[RelationView]:
    """Every relation, in the order said."""
    weight_of = weights(graph, now, decay)
    in_order = sorted(graph.relations.values(), key=lambda relation: relation.order)
    return [relation_view(graph, relation, weight_of[relation.fact]) for relation in in_order]


def people(graph: Graph) -> list[Person]:
    """The people and named pets of the patient's life, then the groups. The most mentioned come first."""
    mentions: dict[str, list[datetime]] = {one.id: [] for one in graph.entities.values() if is_listed(one)}
    for relation in graph.relations.values():
        for entity_id in mentions.keys() & {*relation.subjects, *relation.others}:
            mentions[entity_id].append(relation.said_at)
    found = []
    for entity_id, times in mentions.items():
        one, last = graph.entities[entity_id], max(times, default=None)
        relationship = _relationship(graph, one)
        found.append(
            Person(one.id, one.name, one.aliases, relationship, one.died, len(times), last, is_group(one))
        )
    return sorted(found, key=lambda person: (person.group, -person.mentions, person.name, person.id))


def is_listed(entity: Entity) -> bool:
    """Whether it belongs in the who's-who. A group must be someone's, and a pet must have a name."""
    if entity.kind != "person":
        return entity.kind == "animal" and bool(entity.proper_name)
    if is_group(entity):
        return bool(entity.owner_id) and not entity.generic
    return not entity.generic or (entity.died and bool(entity.owner_id))


def _relationship(graph: Graph, person: Entity) -> str | None:
    """Build "sister's husband" by following owners up to the patient, or to someone known only by name."""
    steps: list[str] = []
    seen = {SELF}
    entity: Entity | None = person
    while entity and entity.id not in seen:
        seen.add(entity.id)
        role = roles().get(entity.concept or "")
        if not (role and role.relationship and entity.owner_id):
            if steps:
                steps.append(entity.name if entity.kind != "unresolved" else "someone")
            break
        steps.append(" ".join(filter(None, (entity.qualifier, role.concept))))
        entity = graph.entities.get(entity.owner_id)
    return "'s ".join(reversed(steps)) or None


_SHARED_FIELDS = set(RelationView.__struct_fields__).intersection(Relation.__struct_fields__) - {
    "when",
    "complement",
    "lead_in",
}
