"""Read a patient's turns again after an edit, but only those whose reading the edit can change.

A turn's reading depends only on the turns before it. So the replay goes through the turns in order and keeps
two graphs: the old one as it stood at that turn, wound back by its `Revision` records, and the new one. It
tracks the records in which they differ. A turn is read again if its `Lookups` lead to one of those, or if the
turns just before it now leave other people in mind. Any other turn gives what it gave before, renumbered.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from graphcore.extract.anchors import anchors_involved
from graphcore.extract.linking import directory_keys, traits_of
from graphcore.extract.redating import date_keys
from graphcore.extract.salience import recent_turns, scenes_of, time_reached
from graphcore.extract.settings import ExtractSettings
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import turn_of
from graphcore.model.in_order import InOrder
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.revision import Revision, lookup_codes
from graphcore.model.story import Telling
from graphcore.model.time import birth_anchor
from graphcore.model.truth import SOURCES_OF_FACT, Turn

Written = Entity | Relation
"""The kinds of record that a later turn can look up and change."""
OfTurn = TypeVar("OfTurn", bound=Unit | Claim | Telling | Revision)


def revisions(graph: Graph, turn: Turn, records: Sequence[Record]) -> Iterator[Revision]:
    """Keep the earlier state of the records that the turn is about to put.

    A record that the turn makes under an id of its own needs no revision, as the id says who made it.
    """
    for record in records:
        entity = graph.entities.get(record.id) if isinstance(record, Entity) else None
        relation = graph.relations.get(record.id) if isinstance(record, Relation) else None
        changes = (entity or relation or record) != record and not (relation and relation.turn_id == turn.id)
        makes = isinstance(record, Entity) and entity is None and turn_of(record.id) != turn.id
        if (changes or makes) and (revision_id := f"{record.id} before {turn.id}") not in graph.revisions:
            earlier = relation and _as_read(relation)
            yield Revision(revision_id, turn.id, len(graph.passages), record.id, entity, earlier)


def _as_read(relation: Relation) -> Relation:
    """The relation without `superseded_by`, which is worked out when all the turns have been read."""
    return replace(relation, superseded_by=None) if relation.superseded_by else relation


class Replay:
    """Fills the `new` graph from the `stored` one. Give it the turns in order, each to `reuse` or `compare`.

    `changed_keys` are lookups that count as changed throughout, such as the id of a renamed entity.
    """

    def __init__(
        self, stored: Graph, new: Graph, changed_keys: Iterable[str], settings: ExtractSettings
    ) -> None:
        self._stored, self._new, self._settings = stored, new, settings
        self._old = Graph(stored.profile)
        self._written = _written_by_turn(stored)
        parts: list[Unit | Claim | Telling] = [
            *stored.units.values(),
            *stored.claims.values(),
            *stored.tellings.values(),
        ]
        self._parts = _by_turn(parts)
        self._revisions = _by_turn(stored.revisions.values())
        # Reused records are put in batches, which is much quicker for the indexes.
        self._old_batch: list[Record] = []
        self._new_batch: list[Record] = []
        self._differences = _Differences()
        self._differences.set("given", changed_keys)
        self._follows_change = False
        self._numbering = _Numbering()

    def is_affected(self, turn: Turn) -> bool:
        """Whether the turn must be read again."""
        lookups = self._stored.lookups.get(turn.id)
        if turn.id not in self._stored.passages:
            return True
        if turn.role not in SOURCES_OF_FACT:
            return False
        if lookups is None or self._differences.include_any(lookups.codes):
            return True
        if not self._follows_change:
            return False
        # If this turn finds the same before it, so do the next ones, which see less of the change.
        self.flush()
        self._follows_change = self._in_mind(self._old, turn) != self._in_mind(self._new, turn)
        return self._follows_change

    def reuse(self, turn: Turn) -> None:
        """Give the new graph what the turn gave before."""
        written, parts = self._written.get(turn.id, ()), self._parts.get(turn.id, ())
        unchanging: list[Record] = [turn, self._stored.passages[turn.id], *parts]
        self._old_batch += (*unchanging, *written)
        self._new_batch += unchanging
        self._new_batch += self._numbering.applied(turn, written, self._revisions.get(turn.id, ()))
        if lookups := self._stored.lookups.get(turn.id):
            self._new_batch.append(lookups)

    def flush(self) -> None:
        """Bring both graphs up to the turn that is next. Call it before reading that turn."""
        self._old.put(self._old_batch)
        self._new.put(self._new_batch)
        self._old_batch, self._new_batch = [], []

    def compare(self, turn: Turn, written: Sequence[Written]) -> None:
        """Take note of a turn that was read again and has `written` those records, or that is left out."""
        old, new = self._old, self._new
        once_written = self._written.get(turn.id, ())
        old.put([turn, *once_written, *self._parts.get(turn.id, ())])
        if passage := self._stored.passages.get(turn.id):
            old.put([passage])
        for record in (*once_written, *written):
            if isinstance(record, Entity):
                keys = _keys_to_entity(old.entities.get(record.id), new.entities.get(record.id))
            else:
                keys = _keys_to_relation(old.relations.get(record.id), new.relations.get(record.id))
            self._differences.set(record.id, keys)

        # Of two namesakes the last mentioned is preferred, so when each was mentioned matters too.
        old_mentions, new_mentions = _last_mentions(old, turn), _last_mentions(new, turn)
        for entity_id in old_mentions.keys() | new_mentions.keys():
            entity = old.entities.get(entity_id) or new.entities.get(entity_id)
            has_moved = old_mentions.get(entity_id) != new_mentions.get(entity_id)
            self._differences.set(
                f"last mention of {entity_id}", directory_keys(entity) if entity and has_moved else ()
            )

        self._follows_change = True
        self._numbering.update(old, new, turn)

    def finish(self) -> None:
        """Call it after the last turn that may be reused."""
        self._old.drop_indexes()
        self._new.drop_indexes()
        self._new.put(self._new_batch)

    def _in_mind(self, graph: Graph, turn: Turn) -> list[object]:
        """Describe what the turns just before offer to this turn's pronouns, relative times and episodes.

        An entity that differs between the graphs is described by its traits and not its id, which changes
        when its first mention is forgotten. A turn in which it was chosen has it among its lookups anyway.
        """
        numbers: dict[str, int] = {}

        def described(entity_id: str | None, with_owner: bool = True) -> object:
            entity = graph.entities.get(entity_id or "")
            if entity is None:
                return entity_id
            traits = traits_of(entity)
            label = (
                numbers.setdefault(entity.id, len(numbers)) if entity.id in self._differences else entity.id
            )
            owner = described(traits.owner_id, with_owner=False) if with_owner else None
            return label, traits._replace(owner_id=None), owner

        return [
            (
                earlier.id,
                [(telling.id, telling.is_remark) for telling in graph.index(ByTurn).tellings(earlier.id)],
                time_reached(graph, [earlier]),
                [
                    (list(map(described, scene.subjects)), list(map(described, scene.others)))
                    for scene in scenes_of(graph, [earlier], 1)
                ],
            )
            for earlier in recent_turns(graph, turn, self._settings)
        ]


class _Differences:
    """The records in which the two graphs differ at present, with the lookups that lead to each."""

    def __init__(self) -> None:
        self._codes: dict[str, set[int]] = {}
        self._records: dict[int, set[str]] = defaultdict(set)

    def __contains__(self, record_id: str) -> bool:
        return record_id in self._codes

    def include_any(self, codes: Sequence[int]) -> bool:
        return not self._records.keys().isdisjoint(codes)

    def set(self, record_id: str, keys: Iterable[str]) -> None:
        """With no keys, the record no longer differs."""
        for code in self._codes.pop(record_id, ()):
            self._records[code].remove(record_id)
            if not self._records[code]:
                del self._records[code]
        if codes := lookup_codes(keys):
            self._codes[record_id] = codes
            for code in codes:
                self._records[code].add(record_id)


class _Numbering:
    """Shifts the running numbers in reused records by what the turns before them have gained or lost."""

    def __init__(self) -> None:
        self._orders = self._narratives = self._steps = 0
        self._numbers: dict[str, tuple[int, int]] = {}
        """The new order and narrative of the relations in which they may have changed."""

    def update(self, old: Graph, new: Graph, turn: Turn) -> None:
        self._orders = len(new.relations) - len(old.relations)
        self._narratives = _last_narrative(new) - _last_narrative(old)
        self._steps = len(new.passages) - len(old.passages)
        for relation in new.index(ByTurn).relations(turn.id):
            self._numbers[relation.id] = relation.order, relation.narrative

    def applied(self, turn: Turn, written: Sequence[Written], revised: Sequence[Revision]) -> list[Record]:
        records: list[Record] = []
        for record in written:
            if isinstance(record, Relation):
                if record.turn_id == turn.id and (self._orders or self._narratives):
                    self._numbers[record.id] = (
                        record.order + self._orders,
                        record.narrative + self._narratives,
                    )
                records.append(self._renumbered(record))
            else:
                records.append(record)
        for revision in revised:
            relation = revision.relation and self._renumbered(revision.relation)
            records.append(replace(revision, step=revision.step + self._steps, relation=relation))
        return records

    def _renumbered(self, relation: Relation) -> Relation:
        numbers = self._numbers.get(relation.id)
        return replace(relation, order=numbers[0], narrative=numbers[1]) if numbers else relation


def _written_by_turn(graph: Graph) -> dict[str, list[Written]]:
    """The entities and relations that each turn made or changed, each as that turn left it."""
    relations = {key: _as_read(one) for key, one in graph.relations.items()}
    records: dict[str, Written] = {**graph.entities, **relations}
    changes: list[tuple[str, Written]] = []
    for revision in sorted(graph.revisions.values(), key=attrgetter("step"), reverse=True):
        changes.append((revision.turn_id, records.pop(revision.target)))
        if earlier := revision.entity or revision.relation:
            records[revision.target] = earlier
    written = defaultdict(list)
    for record in records.values():
        written[record.turn_id if isinstance(record, Relation) else turn_of(record.id)].append(record)
    for turn_id, record in changes:
        written[turn_id].append(record)
    return written


def _by_turn(records: Iterable[OfTurn]) -> dict[str, list[OfTurn]]:
    found = defaultdict(list)
    for record in records:
        found[record.turn_id].append(record)
    return found


def _keys_to_entity(old: Entity | None, new: Entity | None) -> list[str]:
    """The lookups that find a difference between two versions of an entity.

    Almost every turn looks up the patient, and few depend on their age, so a birth has a key of its own.
    """
    versions = [entity for entity in (old, new) if entity]
    if old == new:
        return []
    keys = [birth_anchor(versions[0].id)] if (old and old.born) != (new and new.born) else []
    if not (old and new) or replace(old, born=new.born) != new:
        keys += [key for entity in versions for key in (entity.id, *directory_keys(entity))]
    return keys


def _keys_to_relation(old: Relation | None, new: Relation | None) -> list[str]:
    """The lookups that find a difference between two versions of a relation, their numbering aside."""
    if old == new or (old and new and replace(old, order=new.order, narrative=new.narrative) == new):
        return []
    return [key for one in (old, new) if one for key in (one.id, *date_keys(one), *anchors_involved(one))]


def _last_mentions(graph: Graph, turn: Turn) -> dict[str, tuple[int, str]]:
    """For each entity in the turn's relations, the place and the id of the last that it is in."""
    relations = enumerate(graph.index(ByTurn).relations(turn.id))
    return {one: (place, told.id) for place, told in relations for one in (*told.subjects, *told.others)}


def _last_narrative(graph: Graph) -> int:
    latest = graph.index(InOrder).latest(1)
    return latest[0].narrative if latest else 0
