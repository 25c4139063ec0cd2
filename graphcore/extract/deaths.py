"""Who has died, so that nobody speaks of them as alive."""

from collections.abc import Iterator

from msgspec.structs import replace

from graphcore.extract.lexicon.people import roles
from graphcore.extract.linking import Cast
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement


def mark_deaths(statements: list[Statement], reading: Reading) -> None:
    cast, speaker = reading.cast, reading.voice.speaker
    for statement in statements:
        stance = statement.stance
        if stance.modality is None:
            for entity_id in _said_to_have_died(statement, cast):
                _set_died(cast, entity_id, speaker, died=not stance.negated)
    death = reading.tree.grammar.death
    unreal = {
        word.index
        for told in statements
        if told.stance.status == "hypothetical"
        for word in told.clause.words
    }
    for index, phrase in reading.referents.phrases.items():
        (entity_id,) = reading.referents.mentions[index]
        entity = cast.get(entity_id)
        if (
            entity
            and entity.owner_id
            and phrase.possessor
            and phrase.head.lemma in death.nouns
            and index not in unreal
        ):
            _set_died(cast, entity.owner_id, speaker, died=True)
        if any(word.lemma in death.adjectives for word in phrase.head.kids("amod")):
            _set_died(cast, entity_id, speaker, died=True)


def _said_to_have_died(statement: Statement, cast: Cast) -> Iterator[str]:
    clause = statement.clause
    death = clause.tree.grammar.death
    figurative = any("figurative" in word.cues for part in (clause, *clause.children) for word in part.words)
    over = statement.stance.tense == "past" or clause.copular or clause.node.feat("VerbForm") == "Part"
    if figurative or clause.gerund or statement.stance.habitual or not over:
        return
    if clause.among(death.of_subject) or (clause.among(death.of_object) and clause.passive):
        yield from statement.subjects
    elif clause.among(death.of_object) and not statement.stance.negated:
        yield from statement.objects
    elif clause.among(death.of_kin_object) and not statement.stance.negated:
        for entity_id in statement.objects:
            entity = cast.get(entity_id)
            role = roles().get(entity.concept or "") if entity else None
            mislaid = any((place := cast.get(other)) and place.kind == "place" for other in statement.others)
            if role and role.kin and not mislaid:
                yield entity_id


def _set_died(cast: Cast, entity_id: str, speaker: str, *, died: bool) -> None:
    entity = cast.get(entity_id)
    if entity and entity.kind in ("person", "animal") and entity_id != speaker:
        cast.put(replace(entity, died=died))
