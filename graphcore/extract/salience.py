"""Ranks the entities mentioned lately, so that a pronoun or a null subject can find its antecedent.

Those of earlier turns are read back from the graph, so that the result is the same in any process.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice

from graphcore.extract.grammar import Pronoun
from graphcore.extract.linking import EntityLinker, Traits
from graphcore.extract.settings import ExtractSettings
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.sessions import can_answer
from graphcore.model.time import When
from graphcore.model.truth import Turn

SUBJECT_BONUS = 1.5
"""Scores are in clauses of distance: the subject of the clause before last beats the last one's object."""
AGREEMENT_BONUS = 2.0
"""For a gender that is known to agree, over one that is unknown."""
OWNER_PENALTY = 1.0
THING_PENALTY = 1.75
THING_REACH = 2
"""How many clauses back a pronoun may find a thing."""


@dataclass
class Scene:
    """One clause's participants."""

    subjects: tuple[str, ...]
    others: list[str] = field(default_factory=list)
    earlier_turn: bool = False


class Salience:
    """The participants of the latest clauses, as candidates for antecedents."""

    def __init__(self, linker: EntityLinker, scenes: list[Scene], reach: int) -> None:
        self._linker = linker
        self._scenes = scenes
        self._reach = reach

    def enter(self, subjects: tuple[str, ...], others: Sequence[str] = ()) -> Scene:
        """Record the participants of the next clause."""
        self._scenes.append(Scene(subjects, list(others)))
        return self._scenes[-1]

    def notice(self, named: Sequence[str]) -> None:
        """Add entities that were mentioned without taking part to the latest clause."""
        if not self._scenes:
            self.enter(())
        self._scenes[-1].others.extend(named)

    def in_mind(self) -> Iterator[str]:
        for _, scene in self._latest():
            yield from (*scene.subjects, *scene.others)

    def last_subjects(self) -> tuple[str, ...]:
        """The subjects of the latest nearby clause whose subject was a person."""
        scenes = (scene for age, scene in self._latest() if age < THING_REACH)
        people = (scene.subjects for scene in scenes if any(map(self._linker.is_person, scene.subjects)))
        return self._chosen(next(people, ()))

    def partners_of(self, speaker: str) -> tuple[str, ...]:
        """Who else "we" is: the people whom the speaker was last said to be with."""
        for age, scene in self._latest():
            present = (*scene.subjects, *scene.others)
            people = tuple(one for one in present if one != speaker and self._is_known_person(one))
            if age > (0 if scene.earlier_turn else THING_REACH) or (people and speaker not in present):
                break
            if people:
                return self._chosen(people)
        return ()

    def antecedent(
        self,
        pronoun: Pronoun,
        excluded: Sequence[str],
        *,
        things: int = THING_REACH,
        reach: int | None = None,
    ) -> tuple[str, ...]:
        """The ids that the pronoun most likely refers to. Empty if none fits, or if two people tie.

        A thing may be `things` clauses back, and anything else `reach`.
        """
        scores: dict[tuple[str, ...], float] = {}
        for age, scene in islice(self._latest(), reach):
            for group, bonus in self._candidates(scene):
                entities = [
                    entity for one in group if one not in excluded and (entity := self._linker.traits(one))
                ]
                fit = _fit(entities, pronoun, near=age < things) if len(entities) == len(group) else None
                if fit is not None:
                    scores[group] = max(scores.get(group, -float("inf")), bonus + fit - age)
        ranked = sorted(scores, key=lambda group: -scores[group])
        tied = len(ranked) > 1 and scores[ranked[0]] == scores[ranked[1]]
        if tied and all(self._linker.is_person(group[0]) for group in ranked[:2]):
            return ()
        return self._chosen(ranked[0]) if ranked else ()

    def _chosen(self, entity_ids: tuple[str, ...]) -> tuple[str, ...]:
        """Count the entities among the turn's lookups. Those that were only weighed are not."""
        self._linker.lookups.update(entity_ids)
        return entity_ids

    def _candidates(self, scene: Scene) -> Iterator[tuple[tuple[str, ...], float]]:
        for members, bonus in ((scene.subjects, SUBJECT_BONUS), (scene.others, 0.0)):
            for one in members:
                yield (one,), bonus
                entity = self._linker.traits(one)
                if entity and entity.owner_id:
                    yield (entity.owner_id,), bonus * (entity.kind != "person") - OWNER_PENALTY
            if len(people := tuple(filter(self._is_known_person, members))) > 1:
                yield people, bonus + OWNER_PENALTY

    def _is_known_person(self, entity_id: str) -> bool:
        entity = self._linker.traits(entity_id)
        return bool(entity and entity.kind == "person")

    def _latest(self) -> Iterator[tuple[int, Scene]]:
        return enumerate(reversed(self._scenes[-self._reach :]))


def _fit(entities: list[Traits], pronoun: Pronoun, *, near: bool) -> float | None:
    """Score how well the entities agree with the pronoun. None if it cannot refer to them."""
    first = entities[0]
    plural = len(entities) > 1 or first.plural
    if first.kind == "self" or (pronoun.plural != plural and not pronoun.either_number):
        return None
    if pronoun.gender and first.gender and pronoun.gender != first.gender and len(entities) == 1:
        return None
    if first.kind in ("person", "unresolved"):
        agrees = pronoun.gender and first.gender
        return None if pronoun.refers_to == "thing" else AGREEMENT_BONUS if agrees else 0.0
    if first.kind == "animal":
        return -OWNER_PENALTY
    if pronoun.refers_to == "person" or not near:
        return None
    if pronoun.refers_to == "thing":
        return 0.0 if first.kind != "place" else -OWNER_PENALTY
    if first.kind == "place" and not pronoun.forms:
        return None  # A town just named is seldom the subject left unspoken.
    return (AGREEMENT_BONUS if pronoun.gender and first.gender else 0.0) - THING_PENALTY


def recent_turns(graph: Graph, turn: Turn, settings: ExtractSettings) -> list[Turn]:
    """The earlier turns that are near enough to hold an antecedent, in order."""
    earliest = turn.said_at - timedelta(hours=settings.pronoun_hours)
    before = graph.index(ByTurn).last_before(turn, settings.pronoun_reach)
    return [earlier for earlier in before if earlier.said_at >= earliest]


def exchange_before(graph: Graph, turn: Turn, settings: ExtractSettings) -> list[Turn]:
    """The recent turns that lead up to this one with no break, in order."""
    exchange = [turn]
    for earlier in reversed(recent_turns(graph, turn, settings)):
        if exchange[0].follows_gap or not can_answer(earlier, turn):
            break
        exchange.insert(0, earlier)
    return exchange[:-1]


def scenes_of(graph: Graph, turns: list[Turn], wanted: int) -> list[Scene]:
    """The participants of the turns' last clauses, in order: at least `wanted`, if there are so many."""
    by_turn = graph.index(ByTurn)
    scenes: list[Scene] = []
    for turn in reversed(turns):
        if len(scenes) >= wanted:
            break
        said = [
            (unit.start, Scene((), list(unit.named), True)) for unit in by_turn.units(turn.id) if unit.named
        ]
        said += [
            (relation.start, Scene(relation.subjects, list(relation.others), True))
            for relation in by_turn.relations(turn.id)
        ]
        scenes[:0] = [scene for _, scene in sorted(said, key=lambda placed: placed[0])]
    return scenes


def time_reached(graph: Graph, turns: list[Turn]) -> When | None:
    """The last past time that the turns told, from which "a year later" counts."""
    by_turn = graph.index(ByTurn)
    relations = (relation for turn in reversed(turns) for relation in reversed(by_turn.relations(turn.id)))
    return next((relation.when for relation in relations if relation.when and relation.tense == "past"), None)
