"""Statements become relations: dated, numbered, and keyed so that saying one again revives it."""

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.dating import lies_ahead, when_of
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.vocabulary import says_again
from graphcore.extract.linking import EntityLinker
from graphcore.extract.negation import limits_of
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.statements import Statement
from graphcore.model.graph import Graph
from graphcore.model.ids import derived_id
from graphcore.model.in_order import InOrder
from graphcore.model.personal import Relation
from graphcore.model.time import When, birth_anchor
from graphcore.model.truth import Turn
from graphcore.time.meanings import is_floating


def make_relations(
    statements: list[Statement],
    candidates: list[Statement],
    analysis: TurnAnalysis,
    turn: Turn,
    graph: Graph,
    reached_before: When | None,
) -> list[Relation]:
    """Make one relation of each statement.

    `candidates` are all the turn's statements, kept or not. `reached_before` is the last past time that the
    turns before told.
    """
    today = graph.local_day(turn.said_at)
    latest = graph.index(InOrder).latest(1)
    begins_narrative = turn.role == "patient" and not (latest and latest[0].turn_id == turn.id)
    narrative = (latest[0].narrative if latest else 0) + begins_narrative
    events = {found.clause.node.index: found for found in candidates}
    relations = []
    reached = None
    for order, statement in enumerate(statements, len(graph.relations)):
        # A new turn may be a new story: "a year later" goes on from the last, but "in June" need not.
        goes_on = not any(is_floating(time.match) for time in statement.times)
        when = when_of(
            statement,
            analysis,
            events,
            today,
            graph.profile.country,
            reached or (reached_before if goes_on else None),
        )
        stance = statement.stance
        if lies_ahead(statement, when, today):
            stance = replace(stance, modality="plan", tense="future")
        if when and stance.tense == "past":
            reached = when
        relation_id = derived_id("relation", turn.id, statement.node.word.start)
        subjects = _after_splits(relation_id, statement.subjects, graph, analysis.linker)
        others = _after_splits(relation_id, statement.others, graph, analysis.linker)
        split_off = dict(zip(statement.others, others, strict=True))
        words = [
            node.word
            for node in statement.words
            if node.upos not in ("PUNCT", "CCONJ") or node is statement.node
        ]
        source = stance.source_id or (analysis.voice.speaker if turn.role != "patient" else None)
        relations.append(
            Relation(
                id=relation_id,
                turn_id=turn.id,
                order=order,
                narrative=narrative,
                said_at=turn.said_at,
                role=turn.role,
                language=analysis.tree.language,
                start=min(word.start for word in words),
                end=max(word.end for word in words),
                word=statement.node.index,
                lemma=statement.lemma,
                predicate=statement.predicate,
                subjects=subjects,
                others=others,
                status=stance.status,
                fact=_fact(
                    replace(statement, subjects=subjects, others=others, stance=stance), analysis.linker
                ),
                concept=statement.concept,
                passive=statement.clause.passive,
                tense=stance.tense,
                negated=stance.negated,
                modality=stance.modality,
                source_id=source if source != OUTSIDER else None,
                habitual=stance.habitual,
                when=when,
                only_dates=statement.only_dates,
                importance=round(statement.importance, 2),
                subject_words=statement.subject_words,
                complement=tuple(split_off.get(piece, piece) for piece in statement.complement),
                limits=_limits(statement, analysis) if stance.tense == "present" else (),
                again=says_again(" ".join(word.form for word in statement.words), analysis.tree.language),
                is_fragment=not any(word.feat("VerbForm") == "Fin" for word in statement.words),
            )
        )
    return relations


def _limits(statement: Statement, analysis: TurnAnalysis) -> tuple[str, ...]:
    """The lemmas that limit a state, besides those of its participants, which are compared as entities."""
    mentions, others = analysis.referents.mentions, set(statement.others)
    words = (word for word in limits_of(statement.clause) if others.isdisjoint(mentions.get(word.index, ())))
    return tuple(sorted({word.lemma for word in words}))


def completion_of(relation: Relation) -> str:
    """The words that complete the relation's verb, as `Relation.fact` has them: "feel LONELY"."""
    return relation.fact.split("|")[1]


def _fact(statement: Statement, linker: EntityLinker) -> str:
    """The key that relations share if they say the same.

    It ignores time and place: a quarrel is one fact anywhere.
    """
    others, stance = statement.others, statement.stance
    core = [one for one in others if one in statement.objects or linker.is_person(one)] or others[:1]
    manner = (stance.status, "not" if stance.negated else "", "passive" if statement.clause.passive else "")
    parts = (sorted(statement.completion), sorted(statement.subjects), sorted(core), filter(None, manner))
    return "|".join([statement.concept, *map(" ".join, parts)])


def _after_splits(
    relation_id: str, ids: tuple[str, ...], graph: Graph, linker: EntityLinker
) -> tuple[str, ...]:
    """Replace the ids of the entities that a clinician has split off for this relation."""
    corrections = graph.index(EntityCorrections)
    found = []
    for entity_id in ids:
        other_id, entity = corrections.split_off(relation_id, entity_id), linker.get(entity_id)
        if other_id and entity and linker.get(other_id) is None:
            linker.lookups.add(birth_anchor(entity_id))
            linker.put(corrections.namesake(entity, other_id))
        found.append(other_id or entity_id)
    return tuple(found)
