"""Keeps the entities mentioned lately, among which a pronoun or a null subject finds its antecedent.

Those of earlier turns are read back from the graph, so that the result is the same in any process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from graphcore.extract.grammar import Pronoun
from graphcore.extract.lexicon.people import is_group
from graphcore.extract.linking import EntityLinker
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.tree import Node
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, is_person_or_pet
from graphcore.model.sessions import can_answer, is_story, starts_afresh
from graphcore.model.time import When
from graphcore.model.truth import Turn

NEARBY = 2
"""In clauses. A thing, or the company that "we" includes, must be this near."""
IN_MIND = 12
"""In clauses. A group that "they" means, or the one of two sisters who is "my sister", must be this near."""


@dataclass
class Scene:
    """One clause's participants."""

    subjects: tuple[str, ...]
    others: list[str] = field(default_factory=list)
    turns_back: int = 0
    asked: bool = False
    """The clause is of the other speaker's turn, just before this one."""


@dataclass
class Candidate:
    """An individual whom a pronoun could mean, and how they were mentioned. Ages are in clauses."""

    entity: Entity
    age: int
    turns_back: int
    noun: Node | None
    """The word that last named them in this turn."""
    met_the_speaker: bool
    """The patient took part in the clause that last mentioned them."""
    mentions: int = 0
    ages_as_subject: list[int] = field(default_factory=list)
    asked_about: bool = False


class Salience:
    """The participants of the latest clauses."""

    def __init__(self, linker: EntityLinker, scenes: list[Scene], reach: int) -> None:
        self._linker = linker
        self._scenes = scenes
        if origin := linker.not_parted:
            for scene in scenes:
                scene.subjects = tuple(origin.get(one, one) for one in scene.subjects)
                scene.others = [origin.get(one, one) for one in scene.others]
        self._reach = reach
        self._stored = len(scenes)
        self.nouns: dict[str, Node] = {}
        """The word that last named each entity in this turn."""

    def enter(self, subjects: tuple[str, ...], others: Sequence[str] = ()) -> Scene:
        """Record the participants of the next clause."""
        self._scenes.append(Scene(subjects, list(others)))
        return self._scenes[-1]

    def notice(self, named: Sequence[str]) -> None:
        """Add entities that were mentioned without taking part to the turn's latest clause."""
        if not self._scenes or self._scenes[-1].turns_back:
            self.enter(())
        self._scenes[-1].others.extend(named)

    def end_question(self) -> None:
        """Mark the clauses entered so far as the other speaker's."""
        self.nouns.clear()
        for scene in self._scenes[self._stored :]:
            scene.turns_back, scene.asked = 1, True

    def in_mind(self) -> set[str]:
        return {one for _, scene in self._latest(IN_MIND) for one in (*scene.subjects, *scene.others)}

    def last_subjects(self) -> tuple[str, ...]:
        """The subjects of the latest nearby clause whose subject was a person."""
        subjects = (scene.subjects for _, scene in self._latest(NEARBY))
        return self.chosen(next((ids for ids in subjects if any(map(self._linker.is_person, ids))), ()))

    def partners_of(self, speaker: str) -> tuple[str, ...]:
        """Who else "we" is: the people whom the speaker was last said to be with."""
        for age, scene in self._latest(NEARBY + 1):
            present = (*scene.subjects, *scene.others)
            people = tuple(one.id for one in self._entities(present, [speaker]) if one.kind == "person")
            if (age and scene.turns_back) or (people and speaker not in present):
                break
            if people:
                return self.chosen(people)
        return ()

    def candidates(self, pronoun: Pronoun, excluded: Sequence[str]) -> list[Candidate]:
        """The individuals whom the pronoun could mean, the latest first.

        A spoken pronoun's gender must agree. That of a null subject comes from the parser, and is less sure.
        """
        found: dict[str, Candidate] = {}
        for age, scene in self._latest(self._reach):
            present = (*scene.subjects, *scene.others)
            for entity in self._with_owners(present, excluded):
                if not is_individual(entity) or (pronoun.forms and _genders_differ(entity, pronoun)):
                    continue
                if entity.id not in found:
                    noun = self.nouns.get(entity.id)
                    found[entity.id] = Candidate(entity, age, scene.turns_back, noun, SELF in present)
                candidate = found[entity.id]
                candidate.mentions += entity.id in present
                candidate.asked_about |= scene.asked
                if entity.id in scene.subjects:
                    candidate.ages_as_subject.append(age)
        return list(found.values())

    def nearest(self, pronoun: Pronoun, excluded: Sequence[str], reach: int = IN_MIND) -> list[Entity]:
        """The latest participant that agrees with the pronoun, subjects first, or several people for "they".

        This is the rule for things and groups, on which the labels cannot train a ranker.
        """
        for age, scene in self._latest(reach):
            for members in (scene.subjects, scene.others):
                entities = list(self._entities(members, excluded))
                people = [entity for entity in entities if entity.kind == "person"]
                if pronoun.plural and len(people) > 1:
                    return people
                fitting = [entity for entity in entities if _agrees(entity, pronoun, nearby=age < NEARBY)]
                if fitting:
                    return [min(fitting, key=lambda entity: entity.kind == "place")]
        return []

    def chosen(self, entity_ids: tuple[str, ...]) -> tuple[str, ...]:
        """Count the entities among the turn's lookups. Those that were only weighed are not."""
        self._linker.lookups.update(entity_ids)
        return entity_ids

    def _entities(self, ids: Sequence[str], excluded: Sequence[str]) -> Iterator[Entity]:
        linker = self._linker
        found = (linker.told_of if one == SELF else linker.peek(one) for one in ids if one not in excluded)
        return filter(None, found)

    def patient_meant_by(self, pronoun: Pronoun, excluded: Sequence[str]) -> bool:
        """Whether a pronoun with no antecedent can mean the patient, whose story someone else tells."""
        patient = self._linker.told_of
        return bool(
            patient and SELF not in excluded and not pronoun.plural and not _genders_differ(patient, pronoun)
        )

    def _with_owners(self, ids: Sequence[str], excluded: Sequence[str]) -> list[Entity]:
        entities = list(self._entities(ids, excluded))
        owners = [entity.owner_id for entity in entities if entity.owner_id and entity.owner_id not in ids]
        return [*entities, *self._entities(owners, excluded)]

    def _latest(self, reach: int) -> Iterator[tuple[int, Scene]]:
        return enumerate(islice(reversed(self._scenes), min(reach, self._reach)))


def is_individual(entity: Entity) -> bool:
    return is_person_or_pet(entity) and not is_group(entity)


def _genders_differ(entity: Entity, pronoun: Pronoun) -> bool:
    return bool(pronoun.gender and entity.gender) and pronoun.gender != entity.gender


def _agrees(entity: Entity, pronoun: Pronoun, *, nearby: bool) -> bool:
    """A collective noun agrees with both numbers: "my family... they", "la gente... dice"."""
    same_number = pronoun.either_number or pronoun.plural in (entity.plural, is_group(entity))
    if not same_number or _genders_differ(entity, pronoun):
        return False
    if entity.kind in ("person", "unresolved"):
        return pronoun.refers_to != "thing"
    if entity.kind == "animal":
        return True
    # A town just named is seldom the subject left unspoken.
    return nearby and pronoun.refers_to != "person" and (entity.kind != "place" or bool(pronoun.forms))


def recent_turns(graph: Graph, turn: Turn, settings: ExtractSettings) -> list[Turn]:
    """The earlier turns that are near enough to hold an antecedent, in order. A story stands alone."""
    if is_story(turn):
        return []
    earliest = turn.said_at - timedelta(hours=settings.pronoun_hours)
    before = graph.index(ByTurn).last_before(turn, settings.pronoun_reach)
    return [earlier for earlier in before if earlier.said_at >= earliest]


class EarlierTurns(NamedTuple):
    recent: list[Turn]
    """See `recent_turns`."""
    exchange: list[Turn]
    """Those of them that lead up to the turn with no break, in order."""


def earlier_turns(graph: Graph, turn: Turn, settings: ExtractSettings) -> EarlierTurns:
    recent, exchange = recent_turns(graph, turn, settings), [turn]
    for earlier in reversed(recent):
        if exchange[0].follows_gap or not can_answer(earlier, turn) or starts_afresh(earlier, exchange[0]):
            break
        exchange.insert(0, earlier)
    return EarlierTurns(recent, exchange[:-1])


def scenes_of(graph: Graph, turns: list[Turn], wanted: int) -> list[Scene]:
    """The participants of the turns' last clauses, in order: at least `wanted`, if there are so many."""
    by_turn = graph.index(ByTurn)
    scenes: list[Scene] = []
    for turns_back, turn in enumerate(reversed(turns)):
        if len(scenes) >= wanted:
            break
        said = [
            (unit.start, Scene((), list(unit.named), turns_back))
            for unit in by_turn.units(turn.id)
            if unit.named
        ]
        said += [
            (relation.start, Scene(relation.subjects, list(relation.others), turns_back))
            for relation in by_turn.relations(turn.id)
        ]
        scenes[:0] = [scene for _, scene in sorted(said, key=lambda placed: placed[0])]
    return scenes


def time_reached(graph: Graph, turns: list[Turn]) -> When | None:
    """The last past time that the turns told, from which "a year later" counts."""
    by_turn = graph.index(ByTurn)
    relations = (relation for turn in reversed(turns) for relation in reversed(by_turn.relations(turn.id)))
    return next((relation.when for relation in relations if relation.when and relation.tense == "past"), None)
