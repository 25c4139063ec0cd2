"""Dates the relations whose time counts from a birth or an event (their anchor), in whichever order told."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from operator import attrgetter

from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.grammar import grammar_of
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Entity, Relation
from graphcore.model.text import fold
from graphcore.model.time import OWN_BIRTH, birth_anchor
from graphcore.time.anchors import Told, anchored, choose_anchor


class Anchors:
    """An index of the dated relations that can be anchors, and of the relations that count from each."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._dated: dict[str, dict[str, Relation]] = defaultdict(dict)
        self._keys: dict[str, list[str]] = {}
        self.waiting: dict[str, set[str]] = defaultdict(set)

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if type(relation) is not Relation or relation.when is None:
                continue
            if relation.when.anchor:
                self.waiting[relation.when.anchor].add(relation.id)
            for key in self._keys.get(relation.id, ()):
                self._dated[key].pop(relation.id, None)
            self._keys[relation.id] = anchor_keys(relation)
            for key in self._keys[relation.id]:
                self._dated[key][relation.id] = relation

    def days_of(self, key: str, order: int) -> tuple[date | None, date | None] | None:
        """The anchor's first and last day: from a stated date of birth, else a told date, else an age.

        `order` is that of the relation which counts from it.
        """
        if key == OWN_BIRTH and (born := self._graph.profile.born):
            return born, born
        candidates = sorted(self._dated.get(key, {}).values(), key=attrgetter("order"))
        told = [Told(one.when, one.when, one.order < order, one.again) for one in candidates]
        if when := choose_anchor(key, told):
            return when.days
        kind, _, entity_id = key.partition(":")
        entity = self._graph.entities.get(entity_id) if kind == "birth" else None
        return entity.born.days if entity and entity.born else None


def anchors_involved(record: Record) -> list[str]:
    """The keys of the anchors that a record can give a date to, or takes its date from."""
    if isinstance(record, Entity):
        return [birth_anchor(record.id)]
    if isinstance(record, Relation) and record.when:
        return [*anchor_keys(record), *filter(None, [record.when.anchor])]
    return []


def anchor_keys(relation: Relation) -> list[str]:
    """The keys under which other times may count from this relation.

    There is one for each subject, and one with no subject for phrases such as "the funeral".
    """
    when = relation.when
    if not (when and when.days and all(when.days)) or relation.negated or relation.modality:
        return []
    if relation.concept not in EVENT_TYPES and _is_everyday(relation):
        return []
    keys = [f"{relation.concept}:{entity_id}" for entity_id in (*relation.subjects, "")]
    return [key for key in keys if key != when.anchor]


def _is_everyday(relation: Relation) -> bool:
    """Whether the verb is too common to identify one event, as "come" and "get" are."""
    lemma, grammar = fold(relation.lemma), grammar_of(relation.language)
    motion = lemma in grammar.frames["motion"] or lemma in grammar.intransitive
    return lemma in grammar.empty_verbs or (motion and relation.concept != "move")


def redated(graph: Graph, new: Sequence[Record]) -> list[Relation]:
    """The relations whose time the new records settle or change.

    Call it again on the result to follow chains.
    """
    anchors = graph.index(Anchors)
    due: set[str] = set()
    for record in new:
        if isinstance(record, Relation):
            due.update([record.id], *(anchors.waiting.get(key, ()) for key in anchor_keys(record)))
        elif isinstance(record, Entity) and record.born:
            due.update(anchors.waiting.get(birth_anchor(record.id), ()))
    changed = []
    for relation in map(graph.relations.__getitem__, sorted(due)):
        key = relation.when and relation.when.anchor
        if relation.when and key and (days := anchors.days_of(key, relation.order)):
            when = anchored(relation.when, *days)
            if when != relation.when:
                changed.append(replace(relation, when=when))
    return changed
