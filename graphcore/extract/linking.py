"""Entity linking: every mention of one person, place or thing becomes one entity."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.names import has_title, is_short_for, name_words
from graphcore.extract.lexicon.people import converses, is_kin, roles
from graphcore.extract.milestones import PARENTS, SPOUSES, is_partner
from graphcore.extract.noun_phrases import Description
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, EntityKind, Gender, Relation
from graphcore.model.text import fold
from graphcore.model.time import When, birth_anchor

LATEST_NAMESAKES = 20
"""How many entities of one name or concept are candidates. Each "a friend" makes one more."""
_FORMER = ("former", "old")
"""With these qualifiers a role is another person's than now: "my old boss"."""


class Traits(NamedTuple):
    """All that decides whether a pronoun means an entity."""

    kind: EntityKind
    gender: Gender | None
    plural: bool
    owner_id: str | None
    concept: str | None
    is_named: bool
    generic: bool
    died: bool


def traits_of(one: Entity) -> Traits:
    is_named = bool(one.proper_name)
    return Traits(
        one.kind, one.gender, one.plural, one.owner_id, one.concept, is_named, one.generic, one.died
    )


class Directory:
    """An index of when each entity was last mentioned, and of the latest of each concept and alias."""

    def __init__(self, graph: Graph) -> None:
        self.latest: dict[str, list[str]] = {}
        self.last_order: dict[str, int] = {}
        self._keys: dict[str, tuple[str, ...]] = {}

    def update(self, records: Sequence[Record]) -> None:
        changed: set[str] = set()
        lost: set[str] = set()
        for record in records:
            if isinstance(record, Entity):
                keys = directory_keys(record)
                lost.update(key for key in self._keys.get(record.id, ()) if key not in keys)
                self._keys[record.id] = tuple(keys)
                changed.add(record.id)
            elif isinstance(record, Relation):
                for entity_id in record.subjects + record.others:
                    self.last_order[entity_id] = max(record.order, self.last_order.get(entity_id, -1))
                    changed.add(entity_id)
        risen: dict[str, set[str]] = defaultdict(set)
        for entity_id in changed:
            for key in self._keys.get(entity_id, ()):
                risen[key].add(entity_id)
        for key, ids in risen.items():
            self.latest[key] = _latest(ids.union(self.latest.get(key, ())), self.last_order)
        # An entity loses a key when a "parent" turns out to be the father. Refill that key's list, so that
        # it equals the list of a process that loads the graph afresh.
        for key in lost:
            holders = (entity_id for entity_id, held in self._keys.items() if key in held)
            self.latest[key] = _latest(holders, self.last_order)


class EntityLinker:
    """Links one turn's mentions to entities.

    It collects new and changed entities without changing the graph.
    """

    def __init__(
        self,
        graph: Graph,
        self_name: str,
        not_parted: Mapping[str, str] | None = None,
        told_of: Entity | None = None,
    ) -> None:
        self.told_of = told_of
        """The patient as a third person, in a story that someone else tells: see `patient_as_told`."""
        self._graph = graph
        self.not_parted = not_parted or {}
        """See `EntityCorrections.not_yet_parted`."""
        self._directory = graph.index(Directory)
        self._corrections = graph.index(EntityCorrections)
        self._changed: dict[str, Entity] = {}
        self._new_keys: dict[str, list[str]] = {}
        self._mentioned: dict[str, int] = {}
        self._mention_count = len(graph.relations)
        self.lookups: set[str] = {SELF}
        """The ids and keys that the turn has consulted. It is read again when one of them changes."""
        self.ties: list[str] = []
        """Known entities that the turn shows to be one, as in `Profile.ties`. The pipeline joins them."""
        if SELF not in graph.entities:
            self.put(Entity(SELF, self_name, "self"))

    def get(self, entity_id: str) -> Entity | None:
        entity = self.peek(entity_id)
        self.lookups.add(entity_id)
        if entity and entity.owner_id:
            self.lookups.add(entity.owner_id)
        return entity

    def peek(self, entity_id: str) -> Entity | None:
        """Like `get`, but it adds nothing to `lookups`. A choice may then depend on the `Traits` alone."""
        return self._changed.get(entity_id) or self._graph.entities.get(entity_id)

    def set_born(self, entity: Entity, born: When | None) -> None:
        self.lookups.add(birth_anchor(entity.id))
        self.put(replace(entity, born=born))

    def put(self, entity: Entity) -> None:
        self.lookups.add(entity.id)
        entity = self._corrections.corrected(entity)
        self._changed[entity.id] = entity
        for key in directory_keys(entity):
            others = [one for one in self._new_keys.get(key, ()) if one != entity.id]
            self._new_keys[key] = [entity.id, *others][:LATEST_NAMESAKES]

    def is_person(self, entity_id: str) -> bool:
        entity = self.peek(entity_id)
        return bool(entity and entity.kind in ("self", "person", "unresolved"))

    def link(
        self, description: Description, new_id: str, salient: Container[str] = (), speaker: str = SELF
    ) -> str:
        """The id of the entity that the description refers to, which is made under `new_id` if there is none.

        `salient` are the entities mentioned lately. A name never links to the speaker, who would say "I".
        """
        if self._is_patient_to(speaker, description):
            return SELF
        known, fitting = self._find(description, salient, speaker)
        if known and known.proper_name and description.proper_name and description.relationship:
            self._tie(self._by_role(description, salient)[0], known)
        if _is_in_doubt(description, known, fitting):
            description = replace(description, generic=True)
        self.lookups.add(new_id)
        entity_id = known.id if known else self._corrections.kept(new_id)
        if entity_id == new_id and (absorbed := self.get(entity_id)):
            # A correction merged an earlier entity into this one. This mention still gives the name.
            self.put(
                replace(
                    absorbed,
                    name=description.proper_name or description.noun,
                    proper_name=description.proper_name or absorbed.proper_name,
                )
            )
        self.describe(entity_id, description)
        self._mention_count += 1
        self._mentioned[entity_id] = self._mention_count
        return entity_id

    def give_name(self, bearer: Entity, name: Description, speaker: str) -> None:
        """Name a known entity. A relative's name may so far have been taken for someone else's."""
        named, _ = self._by_name(name, (), speaker)
        if named and is_kin(bearer.concept) and not (named.concept or named.qualifier):
            self._tie(bearer, named)
        self.describe(bearer.id, name)

    def _tie(self, role: Entity | None, named: Entity) -> None:
        """Note that someone known only by a role is the one who is known by a name."""
        if role and not role.proper_name and named.kind in ("person", "thing"):
            self.ties += (role.id, named.id)

    def describe(self, entity_id: str, description: Description) -> None:
        """Add what the description says to the entity, without overwriting what is known."""
        said = [name for name in (description.proper_name, description.noun) if name]
        old = self.get(entity_id) or Entity(
            entity_id, said[0], description.kind, plural=description.plural, generic=description.generic
        )
        if description.owner_id == SELF != old.owner_id and self._are_both_partners(old, description):
            # "Dad" was joined to the husband, and what he is to the patient comes first.
            old = replace(old, concept=description.concept, owner_id=SELF)
        proper_name = max(
            filter(None, (old.proper_name, description.proper_name)), key=_fullness, default=None
        )
        known = {fold(alias) for alias in old.aliases}
        first_role = description.concept and not old.concept and old.kind != "self"
        # A name that was first heard in passing may turn out to be a person's.
        is_a_person = description.kind == "person" and old.kind == "thing" and not old.concept
        self.put(
            replace(
                old,
                generic=old.generic and description.generic,
                name=old.name if old.kind == "self" else proper_name or old.name,
                kind=description.kind if first_role or is_a_person else old.kind,
                aliases=(*old.aliases, *(name for name in said if fold(name) not in known)),
                concept=description.concept
                if first_role or _narrows(description.concept, old)
                else old.concept,
                proper_name=proper_name,
                owner_id=old.owner_id
                or (description.owner_id if description.owner_id != entity_id else None),
                qualifier=old.qualifier
                or (description.qualifier if description.qualifier != "other" else None),
                gender=(description.gender if first_role else None) or old.gender or description.gender,
            )
        )

    def discard_changes_to_known(self) -> None:
        """Undo the changes to stored entities, after reading a turn that is only context."""
        self.ties.clear()
        self._changed = {
            key: entity for key, entity in self._changed.items() if key not in self._graph.entities
        }

    def changes(self, used: Iterable[str]) -> list[Entity]:
        """The entities to store: the patient, those that relations use, and their owners."""
        kept: dict[str, Entity] = {}
        for entity_id in (SELF, *used, *(known for known in self._changed if known in self._graph.entities)):
            entity = self._changed.get(entity_id)
            while entity and entity.id not in kept:
                kept[entity.id] = entity
                entity = self._changed.get(entity.owner_id or "")
        return [entity for entity in kept.values() if entity != self._graph.entities.get(entity.id)]

    def _is_patient_to(self, speaker: str, wanted: Description) -> bool:
        """Whether a companion's description means the patient.

        A husband's "my wife" does, and so does a daughter's "Mum" if the patient is a woman.
        """
        if speaker == SELF or wanted.plural or wanted.qualifier:
            return False
        is_speakers = wanted.owner_id == speaker
        is_named = self._names_patient(wanted) and (is_speakers or not wanted.owner_id)
        if is_named or not is_speakers:
            return is_named
        companion, patient = self.get(speaker), self.get(SELF)
        if not (companion and patient and wanted.noun):
            return False
        if patient.owner_id == speaker and fold(wanted.noun) in map(fold, patient.aliases):
            return True  # A clinician merged them.
        if companion.owner_id != SELF:
            return False
        if self.told_of and wanted.proper_name:
            if not is_short_for(wanted.proper_name, self.told_of.name, of_a_person=True):
                return False
        elif wanted.indefinite:
            return False
        concept, gender = companion.concept or "", (self.told_of or patient).gender
        meant = {one for role in (concept, *_narrower(concept)) for one in converses().get(role, ())}
        if wanted.concept not in meant:
            return False
        # In a conversation the patient is present, so a relative's "my sister" is more likely another.
        is_only_one = "spouse" in meant or _is_a(concept, "child")
        agrees = "spouse" in meant or wanted.gender in (None, gender)
        return agrees and (is_only_one or self.told_of is not None)

    def _names_patient(self, wanted: Description) -> bool:
        """Whether a teller's words are what they call the patient, or the patient's own name."""
        if self.told_of is None or wanted.kind == "place":
            return False
        said = " ".join(filter(None, (wanted.noun, wanted.proper_name)))
        is_name = not wanted.noun and is_short_for(said, self.told_of.name, of_a_person=True)
        return is_name or fold(said) in map(fold, self.told_of.aliases)

    def _find(
        self, wanted: Description, salient: Container[str], speaker: str
    ) -> tuple[Entity | None, list[Entity]]:
        """The known entity that is meant, by name first and then by concept, and all those that fit."""
        found, named = self._by_name(wanted, salient, speaker)
        return (found, named) if found or not wanted.concept else self._by_role(wanted, salient)

    def _by_name(
        self, wanted: Description, salient: Container[str], speaker: str
    ) -> tuple[Entity | None, list[Entity]]:
        if not wanted.proper_name:
            return None, []
        namesakes = self._look_up(wanted, *_name_keys(wanted.proper_name))
        named = [one for one in namesakes if one.id != speaker and _is_named(one, wanted)]
        return _which_namesake(wanted, named, salient), named

    def _by_role(self, wanted: Description, salient: Container[str]) -> tuple[Entity | None, list[Entity]]:
        own, narrower = wanted.concept or "", wanted.sense.includes if wanted.sense else ()
        related = () if wanted.plural else (*narrower, *_broader(own))
        keys = [_concept_key(concept) for concept in (own, *related)]
        alike = [one for one in self._look_up(wanted, *keys, fold(wanted.noun or "")) if _fits(one, wanted)]
        if wanted.kind != "person" or wanted.plural:
            return next((one for one in alike if not (wanted.proper_name and one.proper_name)), None), []
        return self._which_person(wanted, alike, salient), alike

    def _which_person(
        self, wanted: Description, alike: list[Entity], salient: Container[str]
    ) -> Entity | None:
        """Choose among the people who fit a role. None means that a new entity is needed."""
        unique = bool(wanted.sense and wanted.sense.unique)
        kin = bool(wanted.sense and wanted.sense.kin)
        exact = [entity for entity in alike if entity.concept == wanted.concept]
        alike = exact or [
            entity for entity in alike if len(alike) == 1 and (unique or kin or entity.id in salient)
        ]
        if wanted.qualifier == "other":
            return alike[1] if len(alike) == 2 and not wanted.proper_name else None
        if wanted.proper_name:
            # Name a known person only if there is no doubt: the one unnamed sister, or a salient friend.
            sole = len(alike) == 1 and not (
                alike[0].proper_name or wanted.indefinite or (alike[0].died and not (unique or kin))
            )
            return alike[0] if sole and (unique or kin or alike[0].id in salient) else None
        if wanted.indefinite:
            return None
        others = ("new",) if kin else ("new", *_FORMER)
        if wanted.qualifier:
            same = [entity for entity in alike if entity.qualifier == wanted.qualifier]
            return next(
                iter(same or (alike if len(alike) == 1 and wanted.qualifier not in others else ())), None
            )
        alike = [entity for entity in alike if kin or entity.qualifier not in _FORMER or entity.id in salient]
        if alike and (unique or len(alike) == 1 or alike[0].id in salient):
            return alike[0]
        # With two sisters and neither salient, "my sister" is linked to neither of them.
        return next((entity for entity in alike if not (entity.proper_name or entity.qualifier)), None)

    def _look_up(self, wanted: Description, *keys: str) -> list[Entity]:
        """The entities under those keys, the last mentioned first."""
        self.lookups.update(keys)
        tables = (self._directory.latest, self._new_keys)
        ids = {entity_id for key in keys for table in tables for entity_id in table.get(key, ())}
        last_order = self._directory.last_order
        orders = {one: self._mentioned.get(one, last_order.get(one, -1)) for one in ids}
        for new_id, old_id in self.not_parted.items():
            if old_id in ids:
                orders[old_id] = max(orders[old_id], last_order.get(new_id, -1))
            if old_id in ids or not self._corrections.has_absorbed(new_id):
                ids.discard(new_id)
        return [self._as_called(one, wanted) for one in map(self.peek, _latest(ids, orders)) if one]

    def _as_called(self, entity: Entity, wanted: Description) -> Entity:
        """Someone whose role a clinician has changed is still found by the word that the patient used."""
        if self._corrections.decision(entity.id, "role") and fold(wanted.noun or "") in map(
            fold, entity.aliases
        ):
            return replace(entity, kind=wanted.kind, concept=wanted.concept, gender=wanted.gender)
        is_called_so = entity.owner_id != wanted.owner_id and fold(wanted.noun or "") in map(
            fold, entity.aliases
        )
        if is_called_so and self._are_both_partners(entity, wanted):
            return replace(entity, concept=wanted.concept, owner_id=wanted.owner_id)
        return entity

    def _are_both_partners(self, entity: Entity, other: Description) -> bool:
        """Whether someone who was joined to another is the patient's partner under both descriptions."""
        owned = ((one.concept, self.peek(one.owner_id or "")) for one in (entity, other))
        return all(starmap(is_partner, owned)) and self._corrections.has_absorbed(entity.id)


def _latest(ids: Iterable[str], orders: Mapping[str, int]) -> list[str]:
    return sorted(ids, key=lambda one: (-orders.get(one, -1), one))[:LATEST_NAMESAKES]


def _is_in_doubt(wanted: Description, chosen: Entity | None, fitting: list[Entity]) -> bool:
    """Whether a bare "Tom" or "my sister" could be either of two people, and so makes no third one."""
    is_bare = not (wanted.qualifier or wanted.indefinite or (wanted.noun and wanted.proper_name))
    is_new_surname = len(name_words(wanted.proper_name or "")) > 1
    people = sum(one.kind == "person" and not one.generic for one in fitting)
    return is_bare and not is_new_surname and people > 1 and (chosen is None or chosen.generic)


def _which_namesake(wanted: Description, named: list[Entity], salient: Container[str]) -> Entity | None:
    """Choose among those who bear a name, the last mentioned first. None if it could be either of two."""
    people = [one for one in named if one.kind == "person"]
    if wanted.kind == "place" or len(people) < 2:
        return next((one for one in named if one.kind == wanted.kind), next(iter(named), None))
    words = name_words(wanted.proper_name or "")
    same_name = [one for one in people if name_words(one.proper_name or "") == words]
    for chosen in (
        [one for one in people if wanted.concept and one.concept == wanted.concept],
        [one for one in people if wanted.qualifier and one.qualifier == wanted.qualifier],
        same_name if len(words) > 1 else [],
        [one for one in people if one.id in salient],
    ):
        if len(chosen) == 1:
            return chosen[0]
    # Mentions that could be either gather in an entity of their own, which a clinician can merge or split.
    plain = (one for one in same_name if not (one.concept or one.qualifier))
    return None if wanted.concept or wanted.qualifier else next(plain, None)


def _is_named(entity: Entity, wanted: Description) -> bool:
    name, own = wanted.proper_name, entity.proper_name
    if not (name and own):
        return False
    of_a_person = entity.kind in ("self", "person") and wanted.kind != "place"
    is_alias = fold(name) in map(fold, entity.aliases)
    is_fuller = is_short_for(own, name, of_a_person=of_a_person)
    if not (is_alias or is_fuller or is_short_for(name, own, of_a_person=of_a_person)):
        return False
    if not is_alias and _is_someone_else(entity, wanted):
        return False
    if is_kin(entity.concept) and wanted.qualifier and not wanted.concept:
        return False  # "Tom from work" is not the son.
    if is_kin(wanted.concept) and entity.qualifier and not entity.concept:
        return False
    if entity.kind == "self":
        return not wanted.concept and wanted.kind == "person"
    if wanted.noun and entity.concept:
        owners_differ = wanted.owner_id and entity.owner_id and wanted.owner_id != entity.owner_id
        return not owners_differ and _roles_agree(wanted.concept or "", entity.concept)
    # An unknown name is a guess at its kind: "in Anna's car" must not make a second Anna.
    return (entity.kind == "place") == (wanted.kind == "place") or not (entity.concept or wanted.concept)


def _is_someone_else(entity: Entity, wanted: Description) -> bool:
    """Whether names that share a word are two people's.

    "Mr Hill" is not "Helen Hill", and a relative known by a first name is not called by a surname as well.
    """
    name, own = wanted.proper_name or "", entity.proper_name or ""
    genders_differ = wanted.gender and entity.gender and wanted.gender != entity.gender
    if genders_differ and (has_title(name) or has_title(own)):
        return True
    return is_kin(entity.concept) and not wanted.concept and len(name_words(name)) > len(name_words(own))


def _roles_agree(one: str, other: str) -> bool:
    """Whether one person can have both roles: colleague and friend, but not sister and daughter."""
    if one == other or one in _broader(other) or other in _broader(one):
        return True
    first, second = roles().get(one), roles().get(other)
    if not (first and second and first.relationship and second.relationship):
        return True
    partners = roles()["partner"].includes + roles()["ex"].includes
    return not (first.kin or second.kin) or (one in partners and other in partners)


def _fits(entity: Entity, wanted: Description) -> bool:
    """Whether the entity agrees with the description in number, gender, qualifier and owner."""
    if entity.kind in ("self", "unresolved") or (wanted.kind == "person" and entity.plural != wanted.plural):
        return False
    if wanted.kind == "person" and wanted.gender and entity.gender and wanted.gender != entity.gender:
        return False
    if wanted.concept in PARENTS and entity.concept in SPOUSES:
        return False  # The children call him "Dad", but he is not the patient's.
    if wanted.qualifier not in (None, "other") and entity.qualifier not in (None, wanted.qualifier):
        return False
    if wanted.relationship or (wanted.owner_id and entity.owner_id):
        return wanted.owner_id == entity.owner_id
    # "The van" can be anyone's. "A van" is not the neighbour's, and "his job" is not one with no owner.
    owner = wanted.owner_id or entity.owner_id
    return owner in (None, SELF) or (not wanted.owner_id and not wanted.indefinite)


@lru_cache(maxsize=1_000)
def _broader(concept: str) -> list[str]:
    return [name for name, role in roles().items() if concept in role.includes] if concept in roles() else []


def _narrower(concept: str) -> tuple[str, ...]:
    return roles()[concept].includes if concept in roles() else ()


def _is_a(concept: str | None, role: str) -> bool:
    return concept == role or concept in roles()[role].includes


def _narrows(concept: str | None, entity: Entity) -> bool:
    return bool(concept and entity.concept in _broader(concept))


def directory_keys(entity: Entity) -> set[str]:
    """The keys under which a mention can find the entity."""
    keys = {fold(alias) for alias in entity.aliases}
    if entity.proper_name:
        keys.update(_name_keys(entity.proper_name))
    return keys | {_concept_key(entity.concept)} if entity.concept else keys


def _concept_key(concept: str) -> str:
    return f"concept:{concept}"


def _name_keys(name: str) -> tuple[str, ...]:
    return (fold(name), *name_words(name))


def _fullness(name: str) -> tuple[int, bool]:
    return len(name_words(name)), has_title(name)
