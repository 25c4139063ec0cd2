"""A clinician's merges, splits and new names of entities, which are applied as the turns are read.

An entity's id is that of its first mention. When another mention becomes the first, because an older turn
arrives or one is forgotten, the entity's corrections are given the new id.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.errors import InputError, NotFoundError
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF, kind_of, turn_of
from graphcore.model.personal import Entity
from graphcore.model.truth import Correction


class EntityCorrections:
    """An index of what the corrections do to each entity."""

    def __init__(self, graph: Graph) -> None:
        self._merged_into: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self._split_off: dict[tuple[str, str], str] = {}
        self.rejected: set[str] = set()
        """The ids of the claims that were marked as false. One may have told of a birth or a death."""

    def update(self, records: Sequence[Record]) -> None:
        corrections = [record for record in records if isinstance(record, Correction)]
        for correction in sorted(corrections, key=lambda correction: (correction.made_at, correction.id)):
            first, *rest = correction.targets
            if correction.kind == "reject":
                self.rejected.update(correction.targets)
            elif correction.kind == "confirm":
                self.rejected.difference_update(correction.targets)
            if kind_of(first) != "entity":
                continue
            if correction.kind == "merge":
                kept = self.kept(first)
                self._merged_into.update((gone, kept) for gone in map(self.kept, rest) if gone != kept)
            elif correction.kind == "rename" and correction.name:
                self._names[first] = correction.name
            elif correction.kind == "split":
                new_id = split_off_id(rest[0])
                self._split_off.update(((relation_id, first), new_id) for relation_id in rest)

    @classmethod
    def of(cls, graph: Graph) -> "EntityCorrections":
        """Like `graph.index`, without going through the graph's other records."""
        index = cls(graph)
        index.update(list(graph.corrections.values()))
        return index

    def effects(self) -> set[tuple[str, tuple[str | None, ...]]]:
        """The id of each entity or relation that is corrected, with what becomes of it."""
        return {
            *((one, ("merge", self.kept(one))) for one in self._merged_into),
            *((one, ("reject",)) for one in self.rejected),
            *((one, ("rename", name)) for one, name in self._names.items()),
            *((told, ("split", one, self.split_off(told, one))) for told, one in self._split_off),
        }

    def kept(self, entity_id: str) -> str:
        """The entity that this one was merged into, or itself."""
        while entity_id in self._merged_into:
            entity_id = self._merged_into[entity_id]
        return entity_id

    def split_off(self, relation_id: str, entity_id: str) -> str | None:
        """The entity that takes this one's place in that relation."""
        new_id = self._split_off.get((relation_id, entity_id))
        return new_id and self.kept(new_id)

    def renamed(self, entity: Entity) -> Entity:
        name = self._names.get(entity.id)
        if name is None:
            return entity
        aliases = entity.aliases if name in entity.aliases else (*entity.aliases, name)
        return replace(entity, name=name, proper_name=name, aliases=aliases)


def corrected_otherwise(old: Graph, new: Graph) -> set[str]:
    """The ids of the entities and relations that the two graphs' corrections treat differently."""
    ours, theirs = (EntityCorrections.of(graph) for graph in (old, new))
    return {key for key, _ in ours.effects() ^ theirs.effects()}


def split_off_id(first_relation_id: str) -> str:
    """The id of the entity that a split makes."""
    return "entity" + first_relation_id.removeprefix("relation") + "+"


def check(graph: Graph, correction: Correction) -> None:
    """Refuse a correction of entities that cannot apply."""
    first, *rest = correction.targets
    known = graph.relations if correction.kind == "split" else graph.entities
    unknown = [one for one in rest if one not in known] if first in graph.entities else [first]
    if unknown:
        raise NotFoundError(
            f"This patient has no {unknown[0]!r}: it may have been joined to another or forgotten. Reload "
            "the list of people and choose again."
        )
    if correction.kind == "merge" and (not set(rest) - {first} or SELF in rest):
        raise InputError(
            "Choose at least two different people, places or things to join. The first one is kept, so if "
            "the patient is one of them, put the patient ('self') first."
        )
    if correction.kind == "rename" and (rest or not (correction.name or "").strip()):
        raise InputError("Choose just one person, place or thing to rename, and type the new name.")
    if correction.kind == "split":
        relations = [graph.relations[target] for target in rest]
        if not relations or any(first not in relation.subjects + relation.others for relation in relations):
            raise InputError(
                "Choose the person who is mixed up with another, then tick what is about the other one."
            )
    if correction.kind in ("redate", "retheme", "pin"):
        raise InputError("Only an event can be dated, pinned or given a theme. Choose an event.")


class Mention(NamedTuple):
    """A word, and the entity that it means."""

    entity_id: str
    word: str


Mentions = Mapping[str, Mention]
"""In the order said, each by the id that an entity would get if it were first mentioned there."""


def concerns_entities(correction: Correction) -> bool:
    return kind_of(correction.targets[0]) == "entity"


def after_earlier_mentions(corrections: Iterable[Correction], mentions: Mentions) -> list[Correction]:
    """Retarget the corrections whose entity turns out to have an earlier mention, and return them."""
    moved = []
    for correction in filter(concerns_entities, corrections):
        # The mentions of merged entities all mean the kept one, and rightly so.
        kept = correction.targets[0] if correction.kind == "merge" else None
        now = {old: mentions[old].entity_id for old in correction.targets if old in mentions}
        if changes := {old: new for old, new in now.items() if new not in (old, kept)}:
            moved.append(retargeted(correction, [changes.get(old, old) for old in correction.targets]))
    return moved


def before_forgetting(
    corrections: Iterable[Correction], mentions: Mentions, forgotten: Container[str]
) -> list[Correction]:
    """Retarget the corrections of entities to the mentions that stay once those turns are forgotten.

    A correction that nothing needs any more is left out, and is then removed with the turns that it quotes.
    """
    edits = sorted(filter(concerns_entities, corrections), key=lambda edit: (edit.made_at, edit.id))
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
            split_off[split_off_id(edit.targets[1])] = split_off_id(targets[1])
        is_needed = len(targets) > 1 if edit.kind in ("merge", "split") else bool(targets)
        if is_needed and kind_of(targets[0]) == "entity":
            moved.append(retargeted(edit, targets))
    return moved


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
