"""Supersedes a state (a relation in the present tense) when a later relation ends or denies it.

The old relation stays in the graph, as history.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from graphcore.extract.grammar import tables_of
from graphcore.extract.relations import completion_of
from graphcore.extract.statements import Statement
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.model.text import fold

_LOCATIONS = ("place", "organisation")


class States:
    """An index of the states that still hold, by subject, then by lemma and polarity."""

    def __init__(self, graph: Graph) -> None:
        self.current: dict[str, dict[tuple[str, bool], dict[str, Relation]]] = defaultdict(
            lambda: defaultdict(dict)
        )

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if isinstance(relation, Relation) and _is_state(relation):
                for subject in relation.subjects:
                    held = self.current[subject][fold(relation.lemma), relation.negated]
                    if relation.superseded_by:
                        held.pop(relation.id, None)
                    else:
                        held[relation.id] = relation


def state_keys(relation: Relation) -> list[str]:
    """The lookups by which a later turn can find this relation, if it is a state."""
    if not _is_state(relation):
        return []
    lemma = fold(relation.lemma)
    return [key for one in relation.subjects for key in (_key(one), _key(one, lemma, relation.negated))]


def _key(subject: str, lemma: str = "", negated: bool = False) -> str:
    """With no lemma it stands for all of the subject's states."""
    return f"state:{subject}:{lemma}:{negated}"


def superseded(
    graph: Graph, pairs: Sequence[tuple[Statement, Relation]], died: set[str], lookups: set[str]
) -> list[Relation]:
    """The earlier states, of the graph or of this turn, that these relations end. It adds to `lookups`."""
    this_turn = States(graph)
    this_turn.update([relation for _, relation in pairs])
    ended: dict[str, Relation] = {}
    for statement, relation in pairs:
        if relation.modality or relation.status == "reported":
            continue
        for states in (graph.index(States), this_turn):
            for old in _ended_by(statement, relation, states, graph, died, lookups):
                if (
                    old.order < relation.order
                    and old.said_at <= relation.said_at
                    and old.source_id == relation.source_id
                ):
                    ended.setdefault(old.id, replace(old, superseded_by=relation.id))
    return list(ended.values())


def _ended_by(
    statement: Statement, new: Relation, states: States, graph: Graph, died: set[str], lookups: set[str]
) -> Iterator[Relation]:
    undergoers = [*new.subjects, *(statement.objects if new.concept == "job_loss" else ())]
    for subject in undergoers:
        held = states.current.get(subject, {})
        if new.concept == "death" and subject in died:
            lookups.add(_key(subject))
            yield from (old for alike in held.values() for old in alike.values() if old.concept != "death")
        if _is_state(new):
            lookups.add(_key(subject, fold(new.lemma), not new.negated))
            opposite = held.get((fold(new.lemma), not new.negated), {}).values()
            yield from (old for old in opposite if _denies(new, old))
        if new.negated or new.tense != "past":
            continue
        for ending in statement.clause.tree.grammar.endings:
            if statement.clause.among(ending.by) and not _long_ago(new):
                lookups.update(_key(subject, lemma) for lemma in ending.ends)
                for old in (old for lemma in ending.ends for old in held.get((lemma, False), {}).values()):
                    shared = set(old.others) & (set(new.subjects + new.others) - {subject})
                    lookups.update(old.others[:1])
                    others = [graph.entities.get(other) for other in old.others]
                    located = all(other is None or other.kind in _LOCATIONS for other in others[:1])
                    moved_there = ending.places and shared and new.concept != "job_loss"
                    if (shared or not ending.shared) and (located or not ending.places) and not moved_there:
                        yield old


def _is_state(relation: Relation) -> bool:
    return relation.tense == "present" and relation.modality is None and relation.status != "reported"


def _denies(new: Relation, old: Relation) -> bool:
    """Whether `new` contradicts `old`.

    "I don't drink" ends drinking wine; not trusting Nina leaves trusting Tom.
    """
    same_words = completion_of(new) == completion_of(old)
    general, particular = (new, old) if new.negated else (old, new)
    covers = set(general.others) <= set(particular.others) and (
        general.others or not particular.others or general.habitual or new.negated
    )
    # "I don't have time" names no entity, and yet does not end all having.
    is_empty = not general.others and fold(general.lemma) in tables_of(general.language).light_verbs
    for_a_day = new.negated and new.when is not None and new.when.first == new.when.last and not new.habitual
    return same_words and bool(covers) and not (for_a_day or (is_empty and not completion_of(general)))


def _long_ago(change: Relation) -> bool:
    """Whether the change is too old to end a present state, as a move in 1970 is."""
    last = change.when.last if change.when else None
    return bool(change.when and (change.when.anchor or (last and (change.said_at.date() - last).days > 366)))
