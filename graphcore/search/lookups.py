"""Lookups on a patient's graph: what a turn mentions, where an entity is mentioned, and whom a name means.

Nothing here imports numpy, so the brief and the pages that use these lookups start quickly.
"""

from collections import defaultdict
from collections.abc import KeysView, Sequence
from functools import lru_cache
from operator import attrgetter

from msgspec.structs import replace

from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.people import roles, term_for
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.table import key
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF, derived_id
from graphcore.model.lead_in import LeadIn, lead_in
from graphcore.model.parse import Language, Parse
from graphcore.model.personal import Entity, Excerpt, Relation
from graphcore.model.story import Event, Telling
from graphcore.model.text import fold
from graphcore.search.results import Quote
from graphcore.search.word_lists import word_lists
from graphcore.story.views import EventsByTurn, event_ids


class Links:
    """The reverse of the records' references: from a turn to its tellings, events and entities, and so on."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._entities_of_record: dict[str, tuple[str, ...]] = {}
        self._mentions: dict[str, dict[str, int]] = defaultdict(dict)
        """For each entity and turn, how many of the turn's records mention the entity."""
        self._telling_of: dict[str, Telling] = {}

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if type(record) is Relation:
                self._count_mentions(record, record.subjects + record.others)
            elif type(record) is Telling:
                self._count_mentions(record, record.entity_ids)
                self._telling_of.update(dict.fromkeys(record.relation_ids, record))

    def tellings(self, turn_id: str) -> list[Telling]:
        """The turn's tellings, the main one first."""
        return sorted(
            self._graph.index(EventsByTurn).tellings.get(turn_id, {}).values(), key=attrgetter("rank")
        )

    def event(self, telling_id: str) -> Event | None:
        return self._graph.events.get(self._graph.index(EventsByTurn).event_of.get(telling_id, ""))

    def event_id(self, telling: Telling) -> str:
        """The id of its event. For a remark, the id by which a correction would make an event of it."""
        event = self.event(telling.id)
        return event.id if event else derived_id("event", telling.turn_id, telling.start)

    def events(self, turn_id: str) -> list[Event]:
        return [self._graph.events[event_id] for event_id in event_ids(self._graph, turn_id)]

    def telling_of(self, relation: Relation) -> Telling | None:
        return self._telling_of.get(relation.id)

    def event_of(self, relation: Relation) -> Event | None:
        telling = self.telling_of(relation)
        return self.event(telling.id) if telling else None

    def mention(self, entity_id: str, turn_id: str) -> Relation | Telling:
        """The first relation or telling in which that turn mentions that entity."""
        return next(
            record for record in self._records_of(turn_id) if entity_id in self._entities_of_record[record.id]
        )

    def entities(self, turn_id: str) -> set[str]:
        """The ids of all that the turn mentions, whether by name, by pronoun or as an omitted subject."""
        return {
            entity_id
            for record in self._records_of(turn_id)
            for entity_id in self._entities_of_record[record.id]
        }

    def turns(self, entity_id: str) -> KeysView[str]:
        """The ids of the turns that mention the entity."""
        return self._mentions.get(entity_id, {}).keys()

    def _records_of(self, turn_id: str) -> list[Relation | Telling]:
        return [*self._graph.index(ByTurn).relations(turn_id), *self.tellings(turn_id)]

    def _count_mentions(self, record: Relation | Telling, entity_ids: tuple[str, ...]) -> None:
        """Count a record's mentions, in place of those of its earlier version."""
        for entity_id in self._entities_of_record.get(record.id, ()):
            counts = self._mentions[entity_id]
            counts[record.turn_id] -= 1
            if not counts[record.turn_id]:
                del counts[record.turn_id]
        self._entities_of_record[record.id] = entity_ids
        for entity_id in entity_ids:
            counts = self._mentions[entity_id]
            counts[record.turn_id] = counts.get(record.turn_id, 0) + 1


def quote(graph: Graph, said: Relation | Telling | Claim | Excerpt) -> Quote:
    """Quote the whole units that a relation, a telling, a claim or some words lie in.

    Less could mislead: "I lose my job" without "I'm afraid" is a false quotation.
    """
    turn = graph.turns[said.turn_id]
    spans = [
        (u.start, u.end)
        for u in graph.index(ByTurn).units(turn.id)
        if u.start < said.end and said.start < u.end
    ]
    starts, ends = zip((said.start, said.end), *spans, strict=True)
    words = turn.text[min(starts) : max(ends)].strip()
    before = lead_in(graph, turn.id, said.start, said.end)
    return Quote(turn.id, graph.local_day(turn.said_at), words, turn.role, turn.speaker, before)


def quote_claim(graph: Graph, claim: Claim) -> Quote:
    """Quote a claim's clause, after the question that it answers."""
    return quote_answer(graph, claim, claim.lead_in)


def quote_answer(graph: Graph, said: Claim | Excerpt, question: Excerpt | None) -> Quote:
    """Quote some words after that question, if there is one."""
    asked = graph.turns.get(question.turn_id) if question else None
    if not (question and asked):
        return quote(graph, said)
    words = asked.text[question.start : question.end]
    return replace(quote(graph, said), lead_in=LeadIn(asked.id, words, asked.role, asked.speaker))


class PeopleIndex:
    """All the people and animals in the graph, by name, part of a name, alias and role.

    Entity linking has an index of its own, which keeps only the latest bearers of a name. Search and
    forgetting need every one.
    """

    def __init__(self, graph: Graph) -> None:
        self._by_name: dict[str, dict[str, Entity]] = defaultdict(dict)
        self._names: dict[str, set[str]] = {}

    def update(self, records: Sequence[Record]) -> None:
        for entity in records:
            if type(entity) is Entity:
                for name in self._names.get(entity.id, ()):
                    del self._by_name[name][entity.id]
                self._names[entity.id] = _indexed_names(entity)
                for name in self._names[entity.id]:
                    self._by_name[name][entity.id] = entity

    def find(self, form: str, lemma: str, language: Language) -> list[Entity]:
        """The entities with that name or role. If the patient has a sister, "sister" finds nobody else's."""
        names = _lookup_names(form, lemma, language)
        found = {e.id: e for name in names for e in self._by_name.get(name, {}).values()}
        in_order = [found[entity_id] for entity_id in sorted(found)]
        return [entity for entity in in_order if entity.owner_id in (SELF, None)] or in_order


@lru_cache(maxsize=20_000)
def _lookup_names(form: str, lemma: str, language: Language) -> frozenset[str]:
    """The word itself, its concept, and the wider and narrower roles ("parent" for "mother")."""
    names = {key(form)}
    for owned in (False, True):
        if sense := noun_sense(lemma, form, language, owned=owned):
            wider = (concept for concept, role in roles().items() if sense.concept in role.includes)
            names.update(map(key, (sense.concept, *sense.includes, *wider)))
    return frozenset(names)


def resolve_person(graph: Graph, parse: Parse, place: int) -> set[str] | None:
    """The ids of the entities that the word at `place` may refer to.

    The set is empty for a person who was never mentioned. The result is None if the word is not a person.
    """
    word = parse.words[place]
    if word.upos not in ("NOUN", "PROPN"):
        return None
    known = graph.index(PeopleIndex).find(word.text, word.lemma, parse.language)
    role = noun_sense(word.lemma, word.text, parse.language, owned=True)
    name = name_sense(word.text, parse.language) if word.upos == "PROPN" else None
    owners = (other.head == place and other.dep.endswith(":poss") for other in parse.words)
    is_person = known or (role and role.relationship and any(owners)) or (name and name.kind == "person")
    return {entity.id for entity in known} if is_person else None


def _indexed_names(entity: Entity) -> set[str]:
    if entity.kind not in ("person", "animal"):
        return set()
    names = (entity.name, entity.concept, *entity.aliases, *(entity.proper_name or "").split())
    return {key(name) for name in names if name}


def _common_noun(entity: Entity, language: Language) -> str:
    """What a named entity is, if the lexicon has no term for that.

    Its concept is an English word, so other languages take the noun that the patient used.
    """
    if language == "en":
        return (entity.concept or "").rpartition(":")[2]
    name = fold(entity.proper_name or "")
    return next((one for one in entity.aliases if one.islower() and fold(one) not in name), "")


def describe_entity(graph: Graph, entity: Entity, language: Language, *, with_death: bool = True) -> str:
    """A label for a reader, such as "Anna (sister)", "boss" or "Tom (Anna's husband, has died)"."""
    templates = word_lists(language).answers
    role = term_for(entity.concept or "", language, entity.gender) if not entity.plural else None
    role = role or (_common_noun(entity, language) if entity.proper_name else entity.name)
    if role and entity.owner_id not in (SELF, None):
        role = templates.owned.format(role=role, owner=graph.entities[entity.owner_id or ""].name)
    death = templates.died if entity.died and with_death else None
    name, *notes = filter(None, [entity.proper_name, role, death])
    return f"{name} ({', '.join(notes)})" if notes else name
