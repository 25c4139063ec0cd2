"""Detects deaths. Replies and search read the results, and have no rules of their own.

There are three questions, which need different evidence:

- Is this person dead? `mark_deaths` sets `Entity.died`. An aside is enough: "my late wife".
- Does this turn tell of a death, so that a reply should offer condolences? See `DeathReport`.
- Is this telling about a death, or about the mourning for one? See `is_about_death`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame, has_keyword
from graphcore.extract.lexicon.people import roles
from graphcore.extract.milestones import DEATHS
from graphcore.extract.negation import has_negative_word
from graphcore.extract.statements import Statement
from graphcore.model.parse import Language
from graphcore.model.personal import Relation
from graphcore.model.story import Telling
from graphcore.model.truth import Turn

_ONLY_IN_MIND: tuple[Frame, ...] = (
    "fear",
    "dream",
    "wish",
    "fail",
    "stop",
    "think",
    "wonder",
    "intend",
    "plan",
    "deny",
    "accuse",
)
"""The frames under which a death is only imagined, feared or alleged."""


@dataclass(frozen=True)
class DeathReport:
    """What one turn says about a death. The grammar's `keywords` give the words and phrases."""

    participants: frozenset[str]
    """The entities in the relations that state a death, even if only to give a time: "since Tom died"."""
    has_death_word: bool
    asserts_death_word: bool
    """The turn has such a word, and no question, negative word or modality."""
    has_indirect_phrase: bool
    asserts_indirect_phrase: bool
    """The turn has such a phrase and tells it as done. It marks nobody as dead: "we put the cat down"."""
    has_loss_word: bool


def death_report(turn: Turn, relations: Sequence[Relation], language: Language) -> DeathReport:
    """Report on a turn, given all the relations that were extracted from it."""
    dyings = filter(states_death, relations)
    main = [relation for relation in relations if not relation.only_dates]
    asks = "?" in turn.text
    doubted = asks or has_negative_word(turn.text, language) or any(relation.modality for relation in main)
    has_word = has_keyword("death", turn.text, language)
    has_phrase = has_keyword("indirect_death", turn.text, language)
    return DeathReport(
        participants=frozenset(one for dying in dyings for one in dying.subjects + dying.others),
        has_death_word=has_word,
        asserts_death_word=has_word and not doubted,
        has_indirect_phrase=has_phrase,
        asserts_indirect_phrase=has_phrase and not asks and all(map(_is_done, main)),
        has_loss_word=has_keyword("loss", turn.text, language),
    )


def states_death(relation: Relation) -> bool:
    """Whether the relation says, as a fact, that someone died."""
    return relation.concept in ("death", "die") and relation.status == "happened"


def is_about_death(telling: Telling) -> bool:
    return telling.event_type in (*DEATHS, "grief")


def _is_done(relation: Relation) -> bool:
    """Whether it is neither denied nor still to come. A past obligation was met: "we had to"."""
    if relation.negated or relation.tense == "future":
        return False
    return relation.modality is None or (relation.modality == "obligation" and relation.tense == "past")


def mark_deaths(statements: list[Statement], analysis: TurnAnalysis) -> None:
    """Set `died` on those whom the turn says or implies to be dead, and clear it where it denies that."""
    death = analysis.tree.grammar.death
    for statement in statements:
        clause, stance = statement.clause, statement.stance
        if stance.modality or clause.governing in _ONLY_IN_MIND:
            continue
        # "She didn't die in hospital" denies the hospital.
        outright = not (
            statement.others
            or statement.times
            or clause.node.kids("obl", "advcl")
            or clause.node.kids("advmod")[1:]
        )
        if stance.negated and stance.tense == "present" and _says_alive(statement):
            _set_died(analysis, statement.subjects, died=True)
        elif not stance.negated or outright:
            _set_died(analysis, tuple(_said_to_have_died(statement, analysis)), died=not stance.negated)
    unreal = {statement.clause for statement in statements if statement.stance.status == "hypothetical"}
    clause_of = {word: clause for clause in analysis.clauses for word in clause.words}
    for index, phrase in analysis.referents.phrases.items():
        entity = analysis.linker.get(analysis.referents.mentions[index][0])
        around = clause_of.get(phrase.head)
        if entity is None or (around and (around in unreal or not _is_real(around, analysis))):
            continue
        if entity.owner_id and phrase.possessor and phrase.head.lemma in death.nouns:
            _set_died(analysis, (entity.owner_id,), died=True)
        if any(word.lemma in death.adjectives for word in phrase.head.kids("amod")):
            _set_died(analysis, (entity.id,), died=True)


def _says_alive(statement: Statement) -> bool:
    """Whether the predicate means being alive: "vive ancora", but not "vive ancora qui"."""
    clause = statement.clause
    rest = [
        word
        for word in clause.node.kids("obl", "advmod", "obj", "xcomp", "advcl")
        if "negation" not in word.cues
    ]
    only_still = all("still" in word.cues for word in rest) and (rest or clause.node.word.start < 0)
    return clause.among(clause.tree.grammar.death.alive) and bool(clause.copular or only_still)


def is_figurative(clause: Clause) -> bool:
    """Whether the clause has a figure of speech, such as "died laughing"."""
    return any("figurative" in word.cues for part in (clause, *clause.children) for word in part.words)


def _is_real(clause: Clause, analysis: TurnAnalysis) -> bool:
    """Whether a death that a noun of the clause names has happened. It has not in "I dread his death"."""
    verb_frame = clause.tree.tables.frame.get(clause.node.lemma)
    in_mind = clause.frame in _ONLY_IN_MIND or verb_frame in _ONLY_IN_MIND
    return not in_mind and analysis.stances.of(clause).modality in (None, "plan", "obligation")


def _said_to_have_died(statement: Statement, analysis: TurnAnalysis) -> Iterator[str]:
    """The ids of those whose death the statement's predicate reports."""
    clause, stance = statement.clause, statement.stance
    death = clause.tree.grammar.death
    over = stance.tense == "past" or clause.copular or clause.node.feat("VerbForm") == "Part"
    if is_figurative(clause) or clause.gerund or stance.habitual or not over:
        return
    gently = clause.among(death.of_lone_subject) and not (statement.others or clause.node.kids("obj", "iobj"))
    if clause.among(death.of_subject) or gently or (clause.among(death.of_object) and clause.passive):
        yield from statement.subjects
    elif clause.among(death.of_object) and not stance.negated:
        yield from statement.objects
    elif clause.among(death.of_kin_object) and not stance.negated:
        entities = list(filter(None, map(analysis.linker.get, statement.others)))
        mislaid = any(entity.kind == "place" for entity in entities)
        for entity in entities:
            role = roles().get(entity.concept or "")
            if entity.id in statement.objects and role and role.kin and not mislaid:
                yield entity.id


def _set_died(analysis: TurnAnalysis, ids: tuple[str, ...], *, died: bool) -> None:
    for entity in filter(None, map(analysis.linker.get, ids)):
        if entity.kind in ("person", "animal") and entity.id != analysis.voice.speaker:
            analysis.linker.put(replace(entity, died=died))
