"""One turn's parse to its units, entities and relations. The graph is read, never changed."""

from dataclasses import dataclass, field, replace

from msgspec import structs

from graphcore.extract.acts import act_of
from graphcore.extract.ages import note_ages, note_birth_date
from graphcore.extract.answers import short_answer
from graphcore.extract.dating import lies_ahead, when_of
from graphcore.extract.deaths import mark_deaths
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.grammar import grammar_of
from graphcore.extract.linking import Cast
from graphcore.extract.reading import Reading
from graphcore.extract.recent_scenes import recent_turns, scenes_of, time_reached
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.salience import Salience
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.speakers import voice_of
from graphcore.extract.statements import Statement, read_statements
from graphcore.extract.supersede import superseded
from graphcore.extract.time.meanings import floats
from graphcore.extract.worth import worth_keeping
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF, derived_id
from graphcore.model.in_order import InOrder
from graphcore.model.parse import Parse
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.time import When
from graphcore.model.truth import SOURCES_OF_FACT, Turn


@dataclass(frozen=True)
class Extraction:
    units: list[Unit] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    """New and changed."""
    relations: list[Relation] = field(default_factory=list)
    revised: list[Relation] = field(default_factory=list)
    """Earlier turns' relations that this one ends."""
    mentions: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """The entities that a word means, by the word's index."""

    @property
    def records(self) -> list[Record]:
        return [*self.units, *self.entities, *self.relations, *self.revised]


def extract(
    graph: Graph, turn: Turn, parse: Parse, previous: tuple[Turn, Parse] | None, settings: ExtractSettings
) -> Extraction:
    """`previous` is the turn before, if another speaker's: it may hold a question or an antecedent."""
    if turn.role not in SOURCES_OF_FACT:
        return Extraction()
    cast = Cast(graph, grammar_of(parse.language).self_name)
    recent = recent_turns(graph, turn, settings)
    salience = Salience(cast, scenes_of(graph, recent), settings.pronoun_reach)
    before = previous[0] if previous and previous[0] in recent else None
    question = None
    if previous and before:
        asker = voice_of(before, turn, cast, parse.language)
        question = Reading(before.id, previous[1], asker, cast, salience, settings)
        cast.take_back()
    voice = voice_of(turn, before, cast, parse.language)
    reading = Reading(turn.id, parse, voice, cast, salience, settings)
    candidates = read_statements(reading)
    kept = worth_keeping(candidates, reading)
    answer = short_answer(question, reading, kept) if question else None
    statements = _with_loose_times([answer, *kept] if answer else kept, reading, answer)
    mark_deaths(statements, reading)
    today = graph.local_day(turn.said_at)
    note_ages(candidates, reading, today)
    note_birth_date(reading, today)

    last = graph.index(InOrder).latest(1)
    narrative = (last[-1].narrative if last else 0) + (turn.role == "patient")
    told: list[tuple[Statement, Relation]] = []
    reached, before_turn = None, time_reached(graph, recent)
    for order, statement in enumerate(statements, len(graph.relations)):
        # A new turn may be a new story: "a year later" goes on from the last, but "in June" need not.
        goes_on = not any(floats(time.match) for time in statement.times)
        when = when_of(
            statement, reading, today, graph.profile.country, reached or (before_turn if goes_on else None)
        )
        if lies_ahead(statement, when, today):
            statement = replace(statement, stance=replace(statement.stance, modality="plan", tense="future"))
        reached = when if when and statement.stance.tense == "past" else reached
        told.append((statement, _relation(statement, when, reading, turn, order, narrative, graph, cast)))
    everyone = [
        one
        for _, relation in told
        for one in (*relation.subjects, *relation.others, relation.source_id or SELF)
    ]
    died = {one for one in everyone if (entity := cast.get(one)) and entity.died}
    ended = {relation.id: relation for relation in superseded(graph, told, died)}
    relations = [ended.pop(relation.id, relation) for _, relation in told]
    units = _units(turn, reading, statements, answer, set(everyone))
    entities = cast.changes([*everyone, voice.speaker, *(one for unit in units for one in unit.named)])
    stored = {entity.id for entity in entities}
    mentions = {
        word: known
        for word, ids in reading.referents.mentions.items()
        if (known := tuple(one for one in ids if one in stored or one in graph.entities))
    }
    return Extraction(units, entities, relations, list(ended.values()), mentions)


def _with_loose_times(
    statements: list[Statement], reading: Reading, answer: Statement | None
) -> list[Statement]:
    """ "Dad died. In 2019." and "… That was in 2019.": a time alone dates the statement before it."""
    predicates = [clause for clause in reading.clauses if clause.node.timed and clause.auxiliaries]
    told = {statement.clause for statement in statements}
    loose = [
        *reading.times.loose,
        *(time for clause in predicates if clause not in told for time in reading.times.own(clause)),
    ]
    dated = list(statements)
    for time in loose:
        earlier = [place for place, statement in enumerate(dated) if statement.node.index < time.start]
        mains = [place for place in earlier if dated[place].clause.link in ("main", "conjunct")] or earlier
        if mains and not dated[mains[-1]].times and dated[mains[-1]] is not answer:
            dated[mains[-1]] = replace(dated[mains[-1]], times=[time])
    return dated


def _relation(
    statement: Statement,
    when: When | None,
    reading: Reading,
    turn: Turn,
    order: int,
    narrative: int,
    graph: Graph,
    cast: Cast,
) -> Relation:
    stance = statement.stance
    relation_id = derived_id("relation", turn.id, statement.node.word.start)
    subjects, others = (
        _after_splits(relation_id, ids, graph, cast) for ids in (statement.subjects, statement.others)
    )
    core = [one for one in others if one in statement.objects or cast.is_person(one)] or others[:1]
    words = [word.word for word in statement.words if word.upos not in ("PUNCT", "CCONJ")] or [
        statement.node.word
    ]
    source = stance.source_id or (reading.voice.speaker if turn.role != "patient" else None)
    parts = (
        sorted(statement.completion),
        sorted(subjects),
        sorted(core),
        [stance.status, "not" * stance.negated, "by" * statement.clause.passive],
    )
    return Relation(
        id=relation_id,
        turn_id=turn.id,
        order=order,
        narrative=narrative,
        said_at=turn.said_at,
        role=turn.role,
        language=reading.tree.language,
        start=min(word.start for word in words),
        end=max(word.end for word in words),
        word=statement.node.index,
        lemma=statement.lemma,
        predicate=statement.predicate,
        subjects=subjects,
        others=others,
        status=stance.status,
        fact="|".join([statement.concept, *(" ".join(part).strip() for part in parts)]),
        concept=statement.concept,
        passive=statement.clause.passive,
        tense=stance.tense,
        negated=stance.negated,
        modality=stance.modality,
        source_id=source if source != OUTSIDER else None,
        habitual=stance.habitual,
        when=when,
        only_dates=statement.only_dates,
    )


def _after_splits(relation_id: str, ids: tuple[str, ...], graph: Graph, cast: Cast) -> tuple[str, ...]:
    corrections = graph.index(EntityCorrections)
    found = []
    for entity_id in ids:
        other_id, entity = corrections.split_off(relation_id, entity_id), cast.get(entity_id)
        if other_id and entity and cast.get(other_id) is None:
            cast.put(structs.replace(entity, id=other_id, died=False))
        found.append(other_id or entity_id)
    return tuple(found)


def _units(
    turn: Turn,
    reading: Reading,
    statements: list[Statement],
    answer: Statement | None,
    in_relations: set[str],
) -> list[Unit]:
    informing = {statement.node.unit for statement in statements}
    units = []
    for number in range(len(reading.tree.parse.units)):
        words = reading.tree.unit(number)
        clauses = [clause for clause in reading.clauses if clause.node.unit == number]
        answers = answer is not None and answer.node.unit <= number <= answer.words[-1].unit
        act = act_of(reading.tree, number, clauses, informs=number in informing, answers=answers)
        start = words[0].word.start
        meant = (
            reading.cast.get(one) for word in words for one in reading.referents.mentions.get(word.index, ())
        )
        people = (
            one.id for one in meant if one and one.kind == "person" and (one.proper_name or one.owner_id)
        )
        named = tuple(dict.fromkeys(one for one in people if one not in in_relations))
        units.append(Unit(derived_id("unit", turn.id, start), turn.id, start, words[-1].word.end, act, named))
    return units
