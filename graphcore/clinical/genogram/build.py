"""Builds the genogram from the who's-who, the relations, and what the claims' resolver holds."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from msgspec.structs import replace

from graphcore.claims.standing import standing
from graphcore.clinic.translations import words
from graphcore.clinical.entered import entered_in
from graphcore.clinical.face_sheet import Entry, entries_of
from graphcore.clinical.genogram.corrections import entered_relatives
from graphcore.clinical.genogram.family import COUPLE_TIES, PLACES, Family, Person, narrower
from graphcore.clinical.genogram.records import BONDS, UNIONS, Genogram, Member, Sex, Tie
from graphcore.clinical.genogram.statements import (
    any_alias,
    entered_statements,
    find,
    phrases,
    tellers_parent,
    told_relations,
    told_statements,
    year_of,
)
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.people import is_group, is_kin, people, role_named, roles, term_for
from graphcore.extract.lexicon.table import key
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Field
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, turn_of
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Entity, Excerpt, Gender, Relation
from graphcore.model.text import fold
from graphcore.model.truth import Correction, in_order_made
from graphcore.search.lookups import Links, quote
from graphcore.search.results import Quote
from graphcore.search.views import is_listed
from graphcore.search.word_lists import word_lists

HEALTH: tuple[Field, ...] = ("condition", "substance")
SEX_OF: dict[Gender | None, Sex] = {"Fem": "female", "Masc": "male", None: "unknown"}
GENDER_OF = {sex: gender for gender, sex in SEX_OF.items()}
NOT_FAMILY = ("godmother", "godfather", "godchild", "family")


def genogram(
    graph: Graph,
    now: datetime,
    language: Language | None = None,
    *,
    plain: bool = False,
    private: set[str] | None = None,
) -> Genogram:
    """Build it from what had been said by `now`, worded in that language or else in the patient's.

    `private` has the ids of the people to leave out, for a caller who has its own rule for that.
    """
    builder = _Builder(graph, now, language or spoken_language(graph) or "en", plain)
    if private is not None:
        builder.private = private
    whole = builder.genogram()
    return _plain(whole) if plain else whole


class _Builder:
    def __init__(self, graph: Graph, now: datetime, language: Language, is_for_sharing: bool) -> None:
        self.graph, self.now, self.language = graph, now, language
        self.texts = words(language)
        self.everyone = {SELF: graph.entities.get(SELF) or Entity(SELF, "", "self")}
        for entity in sorted(graph.entities.values(), key=self._first_said):
            if entity.kind == "person" and is_listed(entity) and self._first_said(entity)[0] <= now:
                self.everyone[entity.id] = entity
        self.private = _private_people(graph, self.everyone) if is_for_sharing else set()
        relations = told_relations(graph, now)
        self.relations_of: dict[str, list[Relation]] = defaultdict(list)
        for relation in relations:
            for one in self.everyone.keys() & {*relation.subjects, *relation.others}:
                self.relations_of[one].append(relation)
        self.statements = [
            *told_statements(graph, relations, self.everyone),
            *tellers_parent(graph, self.everyone),
            *entered_statements(graph),
        ]
        kept = graph.index(EntityCorrections).kept
        self.typed = {} if is_for_sharing else entered_relatives(graph)
        self.everyone |= {one: _as_entity(one, made, kept) for one, made in self.typed.items()}
        made = in_order_made(one for one in graph.corrections.values() if one.kind == "sex")
        self.entered_sex = {kept(one.targets[0]): one.name for one in made}
        self.family = Family(map(self._person, self.everyone.values()), self.statements)
        self.household = dict(self._household())

    def genogram(self) -> Genogram:
        family = self.family
        members = [self._member(family.people[one], level) for one, level in family.generations.items()]
        doubtful = [one for one in members if one.group and not self._is_theirs(one)]
        members = [one for one in members if one not in doubtful and not self._is_spare(one, members)]
        drawn = {one.id for one in members}
        unplaced = [
            self._member(one, 0)
            for one in family.people.values()
            if one.id in self.typed
            or (one.owner in drawn and is_kin(one.concept) and one.concept not in (*PLACES, *NOT_FAMILY))
            if family.kept(one.id) not in drawn
        ]
        return Genogram(
            self.language,
            tuple(sorted(members, key=lambda one: one.generation)),
            tuple(tie for tie in family.ties() if drawn.issuperset(tie.people)),
            (*unplaced, *doubtful),
        )

    def _first_said(self, entity: Entity) -> tuple[datetime, int, int]:
        turn = self.graph.turns.get(turn_of(entity.id))
        return (turn.said_at, turn.arrival, _offset(entity.id)) if turn else (self.now, 0, 0)

    def _person(self, entity: Entity) -> Person:
        is_several = is_group(entity)
        return Person(
            entity.id,
            entity.concept if entity.id != SELF else None,
            entity.owner_id if entity.id != SELF else None,
            "unknown" if is_several else self._sex(entity),
            bool(entity.proper_name),
            is_several,
            quotes=self._introduction(entity),
        )

    def _sex(self, entity: Entity) -> Sex:
        if entered := self.entered_sex.get(entity.id):
            return next(sex for sex in GENDER_OF if sex == entered)
        return SEX_OF[next(filter(None, self._genders_told(entity)), None)]

    def _genders_told(self, entity: Entity) -> Iterator[Gender | None]:
        """By their kin term, by "I am a widow", or by a pronoun.

        The entity's own gender may be a guess from a name, or only that of a noun such as "pareja".
        """
        called = [alias for alias in entity.aliases if alias != entity.proper_name and entity.id != SELF]
        known = people(self._spoken(entity), owned=True)
        senses = (roles().get(entity.concept or ""), *(known.get(key(alias)) for alias in called))
        yield from (sense.gender for sense in senses if sense)
        calls = {turn.calls for turn in self.graph.turns.values() if turn.calls} if entity.id == SELF else ()
        yield from (sense.gender for sense in map(role_named, sorted(calls)) if sense)
        for told in (one for one in self.relations_of[entity.id] if one.subjects == (entity.id,)):
            said = phrases(told.language)
            if being := re.match(said.being, told.predicate.lower()):
                sense = people(told.language, owned=True).get(key(being["role"]))
                yield sense.gender if sense and not sense.plural else None
            if entity.id != SELF and entity.gender:
                pronoun = rf"(?:\w+ )?{said.pronouns[entity.gender]}\b"
                yield entity.gender if re.match(pronoun, fold(self._clause(told))) else None

    def _spoken(self, entity: Entity) -> Language:
        turn = self.graph.turns.get(turn_of(entity.id))
        return (turn and turn.language) or self.language

    def _introduction(self, entity: Entity) -> tuple[Quote, ...]:
        """The first mention, and the first clauses that give their name and their kin term."""
        turn_id, start = turn_of(entity.id), _offset(entity.id)
        # A first mention in the clinician's question lies in no unit.
        is_theirs = any(unit.start <= start < unit.end for unit in self.graph.index(ByTurn).units(turn_id))
        quotes = [quote(self.graph, Excerpt(turn_id, start, start + 1))] if is_theirs else []
        for alias in entity.aliases[:3]:
            if not any(alias in one.words for one in quotes):
                said = (one for one in self.relations_of[entity.id] if alias in self._clause(one))
                quotes += [quote(self.graph, first)] if (first := next(said, None)) else []
        if not quotes and entity.id != SELF:
            turn = self.graph.turns.get(turn_id)
            whole = [Excerpt(turn_id, 0, len(turn.text))] if turn else []
            told: list[Relation | Excerpt] = [*whole, *self.relations_of[entity.id][:1]]
            quotes = [quote(self.graph, one) for one in told]
        return tuple(quotes)

    def _household(self) -> Iterator[tuple[str, Entry]]:
        """The relatives whom the face sheet's current "lives with" lines name beyond doubt."""
        living = [
            entity
            for entity in self.everyone.values()
            if entity.id != SELF and not self._entries([entity.id], "died")
        ]
        for entry in entries_of(self.graph, SELF, "lives_with", self.now):
            for entity in self._named_by(entry, living) if entry.current else ():
                yield from ((one, entry) for one in self.family.meant_by(entity.id))

    def _named_by(self, entry: Entry, living: Sequence[Entity]) -> Iterator[Entity]:
        told = (self.graph.claims[one].relation_id for one in entry.claim_ids)
        clauses = [self.graph.relations[one] for one in told if one]
        present = {one for clause in clauses for one in (*clause.subjects, *clause.others)}
        value = fold(entry.value)
        if exact := [one for one in living if value in map(fold, self._labels(one))]:
            yield from [one for one in exact if one.id in present] or exact * (len(exact) == 1)
            return
        value = re.sub(rf"\b(?:{phrases(spoken_language(self.graph) or 'en').owner})", " ", value)
        bearers: dict[str, list[Entity]] = defaultdict(list)
        for entity in living:
            for alias in entity.aliases:
                is_theirs = entity.id in present or entity.owner_id == SELF or alias == entity.proper_name
                if is_theirs and find(re.escape(fold(alias)), value):
                    bearers[fold(alias)].append(entity)
        named = {one.id for alias, found in bearers.items() for one in found if alias == fold(one.name)}
        for found in bearers.values():
            chosen = [one for one in found if one.id in present] or [one for one in found if one.id in named]
            yield from (chosen or found) if len(chosen or found) == 1 else ()

    def _labels(self, entity: Entity) -> list[str]:
        """What the page enters as the value when a clinician says that someone lives at home."""
        person = self.family.people[entity.id]
        labels = (
            Member("", entity.proper_name or "", self._role(person, one), "unknown", 0) for one in LANGUAGES
        )
        return [one.label for one in labels]

    def _entries(self, ids: Sequence[str], field: Field) -> list[Entry]:
        found = [entry for one in ids for entry in entries_of(self.graph, one, field, self.now)]
        for made in filter(None, map(self.typed.get, ids)):
            if made.illness if field == "condition" else field == "died" and (made.died or made.last):
                value = made.illness if field == "condition" else None
                found.append(Entry(field, value or "", True, (), (), entered=entered_in(self.graph, made)))
        return [entry for entry in found if entry.current or field in HEALTH]

    def _member(self, person: Person, generation: int) -> Member:
        is_hidden = person.is_placeholder or person.id in self.private
        role = self._role(person, self.language)
        member = Member(person.id, "", role, person.sex, generation, is_hidden, person.is_group)
        if is_hidden:
            return replace(member, quotes=person.quotes, at_home=self.household.get(person.id))
        ids = [person.id, *person.also]
        born, died = (next(iter(self._entries(ids, field)), None) for field in ("born", "died"))
        typed = next(filter(None, map(self.typed.get, ids)), None)
        return replace(
            member,
            entered=entered_in(self.graph, typed) if typed else None,
            name=self._name(person.id) or (typed and typed.name) or "",
            note=self._note(person),
            also=tuple(person.also),
            years=self._years(ids),
            born=born,
            died=died,
            at_home=self.household.get(person.id),
            health=tuple(entry for field in HEALTH for entry in self._entries(ids, field)),
            quotes=tuple(dict.fromkeys(said for one in ids for said in self.family.people[one].quotes)),
        )

    def _name(self, person_id: str) -> str:
        entity = self.everyone.get(person_id)
        return (entity.proper_name or "") if entity and person_id not in self.private else ""

    def _role(self, person: Person, language: Language, depth: int = 2) -> str:
        """What they are to the patient, or to the relative through whom they are known."""
        if person.id == SELF:
            return words(language)["genogram"]["patient"]
        entity, qualifiers = self.everyone.get(person.id), words(language)["qualifiers"]
        role = term_for(person.concept or "", language, GENDER_OF[person.sex]) or ""
        if entity and (person.is_group or not role):
            role = next((alias for alias in entity.aliases if alias != entity.proper_name), "")
        if role and entity and entity.qualifier in qualifiers:
            role = f"{role}, {qualifiers[entity.qualifier]}"
        owner = self.family.people.get(person.owner or "")
        if role and owner and owner.id != SELF and depth:
            whose = self._name(owner.id) or self._role(owner, language, depth - 1)
            return word_lists(language).answers.owned.format(role=role, owner=whose)
        return role

    def _note(self, person: Person) -> str:
        """What is open about their place. A nameless partner may be one who is drawn under a name."""
        doubts = self.texts["doubts_of_place"]
        if person.doubt:
            return doubts[person.doubt]
        if not person.is_named and PLACES.get(person.concept or "", (0, ""))[1] in COUPLE_TIES:
            partners = (one for pair in self.family.unions if person.owner in pair for one in pair)
            roleless = (
                one for one in partners if one != person.owner and not self.family.people[one].concept
            )
            if names := [name for one in roleless if one != SELF and (name := self._name(one))]:
                return doubts["may_be"].format(names=" / ".join(names))
        return ""

    def _years(self, ids: Sequence[str]) -> str:
        births, deaths = (
            [held for one in ids for held in standing(self.graph, one, field, self.now).current]
            for field in ("born", "died")
        )
        born = next((year_of(held.born) for held in births if held.born), "")
        if SELF in ids and self.graph.profile.born:
            born = str(self.graph.profile.born.year)
        typed = next(filter(None, map(self.typed.get, ids)), Correction("relative"))
        born = str(typed.first.year) if typed.first else born
        if not (deaths or typed.died or typed.last):
            return self.texts["genogram"]["born"].format(year=born) if born else ""
        heard = sorted(deaths[0].heard if deaths else (), key=lambda one: bool(one.claim.turn_id))
        told = next(filter(None, (year_of(one.when) for one in heard)), "")
        died = str(typed.last.year) if typed.last else told
        return f"{born}–{died or '?'}" if born else self.texts["genogram"]["died"].format(year=died).strip()

    def _is_theirs(self, group: Member) -> bool:
        """Whether a group was told as someone's own. The who's-who takes any "children" for the patient's."""
        entity = self.everyone[group.id]
        if PLACES.get(entity.concept or "", (0, ""))[1] in COUPLE_TIES:
            return False
        own = phrases(self._spoken(entity)).own.replace("{role}", any_alias(entity))
        clauses = [*(one.words for one in group.quotes), *map(self._clause, self.relations_of[group.id])]
        return entity.owner_id != SELF or bool(group.at_home) or any(find(own, fold(one)) for one in clauses)

    def _clause(self, relation: Relation) -> str:
        return self.graph.turns[relation.turn_id].text[relation.start : relation.end]

    def _is_spare(self, member: Member, members: Sequence[Member]) -> bool:
        """Whether it is a group such as "the kids", with no mark of its own, whose members are drawn."""
        person = self.family.people[member.id]
        has_bond = any(member.id in pair for pair in self.family.bonds)
        if not member.group or member.at_home or member.health or member.died or has_bond:
            return False
        singles = (self.family.people[one.id] for one in members if not (one.group or one.placeholder))
        return any(one.owner == person.owner and one.concept in narrower(person.concept) for one in singles)


def _as_entity(person_id: str, made: Correction, kept: Callable[[str], str]) -> Entity:
    word, name = made.word or "", (made.name or "").strip() or None
    role = role_named(word)
    concept, owner_id = role.concept if role else None, kept(made.targets[0])
    return Entity(person_id, name or word, "person", (word,), concept, name, owner_id)


def _offset(entity_id: str) -> int:
    """Where the first mention begins in its turn. It is negative for a speaker."""
    offset = entity_id.rpartition(":")[2].partition("+")[0]
    return int(offset) if offset.isdecimal() else -1


def _private_people(graph: Graph, everyone: dict[str, Entity]) -> set[str]:
    """Those who are marked do-not-raise, or were mentioned only in a disclosure or a trauma."""
    from graphcore.search.discretion import flagged_turns, is_do_not_raise, tells_trauma

    flagged, kept = {turn.id for turn in flagged_turns(graph)}, graph.index(EntityCorrections).kept
    bars = (edit for edit in graph.corrections.values() if edit.kind == "do_not_raise")
    private = {kept(target) for edit in bars for target in edit.targets}
    for person_id in everyone:
        turns = {turn_of(person_id), *graph.index(Links).turns(person_id)} & graph.turns.keys()
        if all(one in flagged or is_do_not_raise(graph, one) or tells_trauma(graph, one) for one in turns):
            private.add(person_id)
    return private - {SELF}


def _plain(whole: Genogram) -> Genogram:
    """The family tree alone. A placeholder or a former partner stays only if a descent needs them."""
    ties = [tie for tie in whole.ties if tie.kind not in BONDS]
    members = {one.id: one for one in whole.members}
    former = {one for tie in ties if tie.ended for one in tie.people}
    while spare := [
        one.id for one in members.values() if one.id != SELF and _is_dispensable(one, ties, former)
    ]:
        del members[spare[0]]
        ties = [tie for tie in ties if spare[0] not in tie.people]
    bare = (
        Member(
            one.id, one.name, one.role, one.sex, one.generation, one.placeholder, one.group, years=one.years
        )
        for one in members.values()
    )
    me = words(whole.language)["genogram"]["me"]
    return Genogram(
        whole.language,
        tuple(replace(one, role="" if one.name else me) if one.id == SELF else one for one in bare),
        tuple(Tie("couple" if tie.kind in UNIONS else tie.kind, tie.people) for tie in ties),
        plain=True,
    )


def _is_dispensable(member: Member, all_ties: Sequence[Tie], former: set[str]) -> bool:
    ties = [tie for tie in all_ties if member.id in tie.people]
    if not member.placeholder:
        return member.id in former and all(tie.ended for tie in ties)
    descents = [tie.people for tie in all_ties if tie.kind == "parent"]
    children = {child for parent, child in descents if parent == member.id}
    if any(child == member.id for _, child in descents):
        return len(ties) == 1
    return len(children) < 2 or children <= {child for parent, child in descents if parent != member.id}
