"""The corrections that are applied as the turns are read: those of entities, relations and claims.

An entity's id is that of its first mention. When another mention becomes the first, because an older turn
arrives or one is forgotten, the entity's corrections are given the new id.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError, NotFoundError
from graphcore.extract.lexicon.people import role_named
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF, entered_claim_id, kind_of, turn_of
from graphcore.model.personal import Entity
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.model.truth import PERSON_KINDS, Correction, in_order_made

CONFIRMATIONS, MEANINGS = "confirmations", "meanings"
"""Lookups: of a turn that tells of a birth or a death, and of one that makes any claim."""
_DECIDES = {"born": "born", "died": "died", "alive": "died", "role": "role", "no_person": "role"}
"""What each kind decides about a person. Only the latest decision of each thing counts."""


class EntityCorrections:
    """An index of what the corrections, and the ties in the profile, do to each entity."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._merged_into: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._split_off: dict[tuple[str, str], str] = {}
        self._parted: dict[str, tuple[str, datetime]] = {}
        """For each entity that a split made: the entity that it left, and `Correction.through`."""
        self.rejected: set[str] = set()
        """The ids of the claims and relations that were marked as false."""
        self.confirmed: dict[str, datetime] = {}
        """When each confirmed claim was confirmed."""
        self.meanings: dict[str, str] = {}
        """What each defined word means, by the word in lower case."""
        self._decisions: list[Correction] = []
        self._decided: dict[str, dict[str, Correction]] = {}
        for role, named in _pairs(graph.profile.ties):
            self._merge(named, [role])

    def update(self, records: Sequence[Record]) -> None:
        corrections = [record for record in records if isinstance(record, Correction)]
        for correction in in_order_made(corrections):
            first, *rest = correction.targets
            if correction.kind == "reject":
                self.rejected.update(correction.targets)
                self.confirmed = {one: at for one, at in self.confirmed.items() if one not in self.rejected}
            elif correction.kind == "confirm" and correction.made_at:
                self.rejected.difference_update(correction.targets)
                self.confirmed.update(dict.fromkeys(correction.targets, correction.made_at))
            if kind_of(first) != "entity":
                continue
            if correction.kind == "merge":
                self._merge(first, rest)
            elif correction.kind == "rename" and correction.name:
                self._names[first] = correction.name
            elif correction.kind == "split":
                new_id = split_off_id(correction)
                if correction.through:
                    self._parted[new_id] = (first, correction.through)
                self._split_off.update(((relation_id, first), new_id) for relation_id in rest)
            elif correction.kind == "define" and correction.word and correction.name:
                self.meanings[correction.word.strip().lower()] = correction.name.strip()
            elif correction.kind in _DECIDES:
                self._decisions.append(correction)
        if corrections:
            self._decided = {}
            for one in (one for one in self._decisions if entered_claim_id(one.id) not in self.rejected):
                self._decided.setdefault(self.kept(one.targets[0]), {})[_DECIDES[one.kind]] = one

    def _merge(self, first: str, rest: Iterable[str]) -> None:
        kept = self.kept(first)
        self._merged_into.update((gone, kept) for gone in map(self.kept, rest) if gone != kept)

    @classmethod
    def of(cls, graph: Graph) -> "EntityCorrections":
        """Like `graph.index`, without going through the graph's other records."""
        index = cls(graph)
        index.update(list(graph.corrections.values()))
        return index

    def effects(self) -> set[tuple[str, tuple[str | None, ...]]]:
        """The id of each record that is corrected, or another lookup, with what becomes of it."""
        return {
            *((one, ("merge", self.kept(one))) for one in self._merged_into),
            *((one, ("reject",)) for one in self.rejected),
            *((CONFIRMATIONS, (one, str(at))) for one, at in self.confirmed.items()),
            *((MEANINGS, pair) for pair in self.meanings.items()),
            *(
                (one, ("decide", made.id))
                for one, all_of in self._decided.items()
                for made in all_of.values()
            ),
            *((one, ("rename", name)) for one, name in self._names.items()),
            *((told, ("split", one, self.split_off(told, one))) for told, one in self._split_off),
            *((one, ("part", self.kept(new))) for new, (one, _) in self._parted.items()),
        }

    def kept(self, entity_id: str) -> str:
        """The entity that this one was merged into, or itself."""
        while entity_id in self._merged_into:
            entity_id = self._merged_into[entity_id]
        return entity_id

    def split_off(self, relation_id: str, entity_id: str) -> str | None:
        """The entity that takes this one's place in that relation."""
        new_id = self._split_off.get((relation_id, entity_id))
        while (again := self._split_off.get((relation_id, new_id or ""))) in self._parted:
            new_id = again
        return new_id and self.kept(new_id)

    def not_yet_parted(self, said_at: datetime) -> dict[str, str]:
        """The entities that were split off after that time, each with the entity that it was part of.

        A turn said then is read as if they were still one, so that only the chosen relations move.
        """
        origins: dict[str, str] = {}
        for new_id, (old_id, through) in self._parted.items():
            origin = origins.get(old_id) or self.kept(old_id)
            if said_at <= through and self.kept(new_id) == new_id != origin:
                origins[new_id] = origin
        return origins

    def has_absorbed(self, entity_id: str) -> bool:
        """Whether another entity was merged into this one."""
        return entity_id in self._merged_into.values()

    def namesake(self, entity: Entity, new_id: str) -> Entity:
        """The entity that a split makes of this one. It has none of the corrections of the one it left."""
        if new_id not in self._parted:
            return replace(entity, id=new_id, died=False)
        name, decided = self._names.get(entity.id), self.decision(entity.id, "role")
        typed = (name, decided and (decided.name or "").strip())
        said = (*entity.aliases[:1], *(alias for alias in entity.aliases[1:] if alias not in typed))
        new = replace(entity, id=new_id, died=False, born=None, aliases=said)
        if name:
            new = replace(new, proper_name=next((one for one in said if not role_named(one)), None))
        if decided:
            role = next(filter(None, map(role_named, said)), None)
            concept, owner_id, gender = (role.concept, SELF, role.gender) if role else (None, None, None)
            new = replace(new, kind="person", concept=concept, owner_id=owner_id, gender=gender)
        return replace(new, name=new.proper_name or next(iter(said), new.name))

    def decision(self, entity_id: str, about: str) -> Correction | None:
        """The correction that decides a person's "born", "died" or "role"."""
        return self._decided.get(entity_id, {}).get(about)

    def corrected(self, entity: Entity) -> Entity:
        """The entity with the name, role, birth and death that a clinician gave it."""
        if name := self._names.get(entity.id):
            aliases = entity.aliases if name in entity.aliases else (*entity.aliases, name)
            entity = replace(entity, name=name, proper_name=name, aliases=aliases)
        for decision in self._decided.get(entity.id, {}).values():
            entity = _as_decided(entity, decision)
        return entity

    def counts(self, claim: Claim, *, is_sure: bool) -> bool:
        """Whether a claim of a birth or a death may change its holder, given what clinicians have decided.

        The resolver has the same rules. This is what the turns that follow need to know of them.
        """
        alive = self.decision(claim.holder_id, "died") if claim.field == "died" else None
        if claim.id in self.rejected or (alive and alive.made_at and alive.made_at >= claim.said_at):
            return False
        vouched = (self._graph.claims.get(one) for one, at in self.confirmed.items() if at >= claim.said_at)
        is_overruled = claim.change == "fix" and any(
            other.turn_id and other.state != "never" and _are_rivals(claim, other)
            for other in vouched
            if other
        )
        return claim.id in self.confirmed or (is_sure and not is_overruled)


def _are_rivals(one: Claim, other: Claim) -> bool:
    """Whether both tell of one person's birth, or one denies the death that the other tells of."""
    denies = one.field == other.field == "died" and one.state == "never"
    return one.holder_id == other.holder_id and (denies or bool(one.born and other.born))


def _as_decided(entity: Entity, decision: Correction) -> Entity:
    """An `alive` correction changes nothing here: the person may die later."""
    if decision.kind == "born":
        return replace(entity, born=When(decision.first, decision.last, "corrected"))
    if decision.kind == "died":
        return replace(entity, died=True)
    if decision.kind == "no_person":
        return replace(entity, kind="thing")
    word = (decision.name or "").strip()
    if not (role := role_named(word)):
        return entity
    return replace(
        entity,
        name=entity.proper_name or word,
        kind="person",
        aliases=entity.aliases if fold(word) in map(fold, entity.aliases) else (*entity.aliases, word),
        concept=role.concept,
        owner_id=SELF,
        gender=role.gender or entity.gender,
        generic=False,
    )


def corrected_otherwise(old: Graph, new: Graph) -> set[str]:
    """The ids and other lookups that the two graphs' corrections treat differently."""
    ours, theirs = (EntityCorrections.of(graph) for graph in (old, new))
    return {key for key, _ in ours.effects() ^ theirs.effects()}


def split_off_id(split: Correction) -> str:
    """The id of the entity that a split makes. Two splits of one relation make two entities."""
    own = split.id[-6:] if split.through else ""
    return f"entity{split.targets[1].removeprefix('relation')}+{own}"


def check(graph: Graph, correction: Correction) -> None:
    """Refuse a correction of entities that cannot apply."""
    first, *rest = correction.targets
    if correction.kind in PERSON_KINDS and (first == SELF or first in graph.entities):
        _check_about_person(graph, correction)
        return
    known = graph.relations if correction.kind == "split" else graph.entities
    unknown = [one for one in rest if one not in known] if first in graph.entities else [first]
    if unknown:
        raise NotFoundError(
            f"This patient has no {unknown[0]!r}: it may have been joined to another or forgotten. Reload "
            "the list of people and choose again."
        ).shown_as("gone")
    if correction.kind == "merge" and (not set(rest) - {first} or SELF in rest):
        raise InputError(
            "Choose at least two different people, places or things to join. The first one is kept, so if "
            "the patient is one of them, put the patient ('self') first."
        ).shown_as("join_two")
    if correction.kind == "rename" and (rest or not (correction.name or "").strip()):
        raise Problem("rename_one")
    if correction.kind == "split":
        relations = [graph.relations[target] for target in rest]
        if not relations or any(first not in relation.subjects + relation.others for relation in relations):
            raise Problem("tick_other_person")
    if correction.kind in ("redate", "retheme", "pin"):
        raise Problem("only_events")


def _check_about_person(graph: Graph, correction: Correction) -> None:
    kind, [target] = correction.kind, correction.targets
    if target == SELF and kind in ("role", "no_person", "died", "alive"):
        raise InputError(
            f"A {kind} correction is about someone other than the patient. Choose a person."
        ).shown_as("not_the_patient")
    if target != SELF and kind == "define":
        raise InputError(
            "A word's meaning holds for all that the patient says, so it takes no target."
        ).shown_as("bad_request")
    if target != SELF and kind != "role" and graph.entities[target].kind not in ("person", "animal"):
        raise Problem("no_person")
    if kind == "role" and not role_named(correction.name or ""):
        raise Problem("unknown_role")
    if kind == "born" and target == SELF and graph.profile.born:
        raise Problem("born_in_details")
    begins = correction.first or (correction.last if kind != "claim" else None)
    if begins and begins > graph.local_day(datetime.now(UTC)):
        raise Problem("future_date")


class Mention(NamedTuple):
    """A word, and the entity that it means."""

    entity_id: str
    word: str


Mentions = Mapping[str, Mention]
"""In the order said, each by the id that an entity would get if it were first mentioned there."""


def concerns_entities(correction: Correction) -> bool:
    return kind_of(correction.targets[0]) == "entity"


def after_earlier_mentions(graph: Graph, mentions: Mentions) -> list[Correction]:
    """Retarget the corrections whose entity turns out to have an earlier mention, and return them."""
    moved, merges = [], EntityCorrections.of(graph)
    for correction in filter(concerns_entities, graph.corrections.values()):
        # The mentions of merged entities all mean the kept one, and rightly so.
        kept = correction.targets[0] if correction.kind == "merge" else None
        now = {old: mentions[old].entity_id for old in correction.targets if old in mentions}
        if correction.kind in (*PERSON_KINDS, "tie"):
            # A death must not stay with the kept one if the merge is undone.
            now = {old: new for old, new in now.items() if new != merges.kept(old)}
        if changes := {old: new for old, new in now.items() if new not in (old, kept)}:
            moved.append(retargeted(correction, [changes.get(old, old) for old in correction.targets]))
    return moved


def before_forgetting(
    corrections: Iterable[Correction], mentions: Mentions, forgotten: Container[str]
) -> list[Correction]:
    """Retarget the corrections of entities to the mentions that stay once those turns are forgotten.

    A correction that nothing needs any more is left out, and is then removed with the turns that it quotes.
    """
    edits = in_order_made(filter(concerns_entities, corrections))
    split_off: dict[str, str] = {}
    moved = []
    for edit in edits:
        survivors = [
            [split_off[old]] if old in split_off else _surviving_ids(old, mentions, forgotten)
            for old in edit.targets
        ]
        if edit.kind == "merge":
            survivors = [
                _of_own_words(old, found, edit, mentions)
                for old, found in zip(edit.targets, survivors, strict=True)
            ]
        if edit.kind in ("merge", "do_not_raise"):
            # What tied a name to a role may go with the turn, and then each is an entity of its own.
            targets = list(dict.fromkeys(new for found in survivors for new in found))
        else:
            targets = [found[0] for found in survivors if found]
        if edit.kind == "split" and survivors[0] and len(targets) > 1:
            split_off[split_off_id(edit)] = split_off_id(retargeted(edit, targets))
        is_needed = len(targets) > 1 if edit.kind in ("merge", "split", "tie") else bool(targets)
        if is_needed and kind_of(targets[0]) == "entity":
            moved.append(retargeted(edit, targets))
    return moved


def bars_on_parted(ties: Sequence[str], graph: Graph) -> list[Correction]:
    """Extend the do-not-raise marks on people who were joined by these `ties`, and are two again."""
    parted = [(role, named) for role, named in _pairs(ties) if role in graph.entities]
    return [
        retargeted(bar, [*bar.targets, *roles])
        for bar in graph.corrections.values()
        if bar.kind == "do_not_raise" and (roles := [role for role, named in parted if named in bar.targets])
    ]


def _pairs(ties: Sequence[str]) -> Iterable[tuple[str, str]]:
    return zip(ties[::2], ties[1::2], strict=True)


def retargeted(correction: Correction, targets: Iterable[str], name: str | None = None) -> Correction:
    """Give a correction other targets, and perhaps another name, and quote the turns that those come from."""
    new = replace(correction, targets=tuple(dict.fromkeys(targets)), name=name or correction.name)
    old_turns = _turns_named(correction)
    asked_in = (turn_id for turn_id in correction.quotes if turn_id not in old_turns)
    return replace(new, quotes=tuple(dict.fromkeys((*_turns_named(new), *asked_in))))


def _turns_named(correction: Correction) -> Sequence[str]:
    topic = [correction.name] if correction.name and correction.name.startswith("topic:") else []
    return [turn_id for turn_id in map(turn_of, (*correction.targets, *topic)) if turn_id]


def _surviving_ids(target: str, mentions: Mentions, forgotten: Container[str]) -> list[str]:
    """The ids that can stand for the target: the first remaining mention of each word for its entity.

    The one that uses the same word as the target comes first.
    """
    if turn_of(target) not in forgotten:
        return [target]
    entity_id, word = mentions.get(target, Mention(target, ""))
    firsts: dict[str, str] = {}
    for new, mention in mentions.items():
        if mention.entity_id == entity_id and turn_of(new) not in forgotten:
            firsts.setdefault(mention.word, new)
    return [firsts[one] for one in sorted(firsts, key=lambda one: one != word)]


def _of_own_words(target: str, survivors: list[str], merge: Correction, mentions: Mentions) -> list[str]:
    """Merged entities share their mentions: leave out those that use the word of another of the targets."""
    words = {one: mentions[one].word for one in merge.targets if one in mentions}
    of_others = set(words.values()) - {words.get(target)}
    return [one for one in survivors if one == target or mentions[one].word not in of_others]
