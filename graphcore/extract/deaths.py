"""Who has died, so that nobody speaks of them as alive; and no one who has not."""

from collections.abc import Iterator

from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.lexicon.people import roles
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement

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


def mark_deaths(statements: list[Statement], reading: Reading) -> None:
    death = reading.tree.grammar.death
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
        if (
            stance.negated
            and stance.tense == "present"
            and clause.node.lemma in death.alive
            and clause.copular
        ):
            _set_died(reading, statement.subjects, died=True)
        elif not stance.negated or outright:
            _set_died(reading, tuple(_said_to_have_died(statement, reading)), died=not stance.negated)
    unreal = {told.clause for told in statements if told.stance.status == "hypothetical"}
    clause_of = {word: clause for clause in reading.clauses for word in clause.words}
    for index, phrase in reading.referents.phrases.items():
        entity = reading.cast.get(reading.referents.mentions[index][0])
        around = clause_of.get(phrase.head)
        if entity is None or (around and (around in unreal or not _is_real(around, reading))):
            continue
        if entity.owner_id and phrase.possessor and phrase.head.lemma in death.nouns:
            _set_died(reading, (entity.owner_id,), died=True)
        if any(word.lemma in death.adjectives for word in phrase.head.kids("amod")):
            _set_died(reading, (entity.id,), died=True)


def is_figurative(clause: Clause) -> bool:
    return any("figurative" in word.cues for part in (clause, *clause.children) for word in part.words)


def _is_real(clause: Clause, reading: Reading) -> bool:
    """Whether a death that it names has come about: not in "I dread his death"."""
    verb_frame = clause.tree.tables.frame.get(clause.node.lemma)
    in_mind = clause.frame in _ONLY_IN_MIND or verb_frame in _ONLY_IN_MIND
    return not in_mind and reading.stances.of(clause).modality in (None, "plan", "obligation")


def _said_to_have_died(statement: Statement, reading: Reading) -> Iterator[str]:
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
        entities = list(filter(None, map(reading.cast.get, statement.others)))
        mislaid = any(entity.kind == "place" for entity in entities)
        for entity in entities:
            role = roles().get(entity.concept or "")
            if entity.id in statement.objects and role and role.kin and not mislaid:
                yield entity.id


def _set_died(reading: Reading, ids: tuple[str, ...], *, died: bool) -> None:
    for entity in filter(None, map(reading.cast.get, ids)):
        if entity.kind in ("person", "animal") and entity.id != reading.voice.speaker:
            reading.cast.put(replace(entity, died=died))
