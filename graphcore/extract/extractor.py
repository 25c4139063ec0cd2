"""The entry point of extraction: from one turn's parse to its units, entities, relations and claims."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from graphcore.extract.acts import act_of
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.answers import complete_answer
from graphcore.extract.antecedents import Choice
from graphcore.extract.claims import ClaimReader, note_births_and_deaths
from graphcore.extract.completion import Completion
from graphcore.extract.dreams_and_jokes import (
    NO_ADJACENT_PARTS,
    AdjacentParts,
    ends_in_dream,
    mark_dreams_and_jokes,
)
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.facts import facts_among
from graphcore.extract.grammar import grammar_of
from graphcore.extract.linking import EntityLinker
from graphcore.extract.loose_times import date_what_was_told, spans_for_episodes, with_loose_times
from graphcore.extract.redating import Redater, without_admissions
from graphcore.extract.referents import voice_of
from graphcore.extract.relations import make_relations
from graphcore.extract.run_on import Parser, RunOn, is_cut_short
from graphcore.extract.salience import EarlierTurns, Salience, earlier_turns, scenes_of, time_reached
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.statements import Statement, read_statements
from graphcore.extract.syntax import Syntax
from graphcore.extract.tagger import FactSpan, Tags
from graphcore.extract.tellers import patient_as_told
from graphcore.extract.tree import Tree
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Parse
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.truth import Turn
from graphcore.time.find import TimeExpression


@dataclass(frozen=True)
class Extraction:
    units: list[Unit] = field(default_factory=list)
    entities: list[Entity] = field(default_factory=list)
    """The entities that the turn made or changed."""
    relations: list[Relation] = field(default_factory=list)
    revised: list[Relation] = field(default_factory=list)
    """Earlier turns' relations that this one dates, or whose time it corrects."""
    mentions: dict[int, tuple[str, ...]] = field(default_factory=dict)
    """The entities that a word means, by the word's index."""
    times: list[TimeExpression] = field(default_factory=list)
    spans: list[FactSpan] = field(default_factory=list)
    """The tagger's candidates for facts, from which the episodes are cut."""
    speaker_id: str = SELF
    ends_in_dream: bool = False
    lookups: set[str] = field(default_factory=set)
    """See `EntityLinker.lookups`."""
    choices: list[Choice] = field(default_factory=list)
    """What the antecedent ranker was asked, from which it is trained."""
    claims: list[Claim] = field(default_factory=list)
    ties: list[str] = field(default_factory=list)
    """See `EntityLinker.ties`."""
    tree: Tree | None = None
    """The turn's own, as extraction mended it."""

    @property
    def records(self) -> list[Record]:
        return [*self.units, *self.entities, *self.relations, *self.revised, *self.claims]


def extract(
    graph: Graph,
    turn: Turn,
    parse: Parse,
    tagger: Callable[[Parse], Tags],
    previous: tuple[Turn, Parse] | None,
    settings: ExtractSettings,
    adjacent: AdjacentParts = NO_ADJACENT_PARTS,
    run_on: RunOn | None = None,
    parser: Parser | None = None,
    earlier: EarlierTurns | None = None,
) -> Extraction:
    """Extract one turn. The graph is only read, and the caller stores the result.

    `previous` is another speaker's last turn, since it may hold a question or an antecedent. `run_on` is the
    turn joined to the sentence that its speaker had begun. With a `parser`, a short answer that the tagger
    passed over is judged again, said in full. A caller that has the `earlier` turns at hand can give them.
    """
    not_parted = graph.index(EntityCorrections).not_yet_parted(turn.said_at)
    self_name = grammar_of(graph.profile.language or parse.language).self_name
    linker = EntityLinker(graph, self_name, not_parted, patient_as_told(graph, turn, parse.language))
    recent, exchange = earlier or earlier_turns(graph, turn, settings)
    # A turn that changes language is read a part at a time, so the graph may hold its earlier parts.
    so_far = [*recent, turn]
    salience = Salience(linker, scenes_of(graph, so_far, settings.pronoun_reach), settings.pronoun_reach)
    before = previous[0] if previous and previous[0] in recent else None
    question = asked = None
    if previous and before:
        asked = Syntax(previous[1], settings.time)
        question = TurnAnalysis(
            before.id,
            asked,
            voice_of(before, turn, linker, previous[1]),
            linker,
            salience,
            settings,
        )
        linker.discard_changes_to_known()
        salience.end_question()
    syntax = own_syntax = Syntax(parse, settings.time)
    redater = Redater(graph, turn, exchange, linker.lookups)
    amended = redater.amended(syntax, asked)
    tags = tagger(parse)
    tags = replace(tags, spans=[span for span in tags.spans if not syntax.is_muted(span.words)])
    completed = None
    if run_on and not amended:
        completed = run_on.completion(tagger(run_on.parse), tags)
    elif question and before and not amended:
        judge = (lambda text: tagger(parser(text, parse.language))) if parser else None
        completed = complete_answer(question, before.id, syntax.tree, tags, settings.fact_confidence, judge)
    if completed:
        syntax = Syntax(completed.parse, settings.time)
    completed = completed or Completion(parse, tags)
    analysis = TurnAnalysis(
        turn.id, syntax, voice_of(turn, before, linker, parse), linker, salience, settings, completed.tags
    )

    candidates = read_statements(analysis)
    statements = mark_dreams_and_jokes(
        list(filter(completed.vouches_for, facts_among(analysis))), analysis, adjacent
    )
    statements = [one for one in statements if one.has_content and not is_cut_short(one, analysis.tree)]
    statements = with_loose_times(statements, analysis)
    today = graph.local_day(turn.said_at)
    statements, dated = date_what_was_told(statements, analysis, question, completed, graph, turn, exchange)

    relations = make_relations(statements, candidates, analysis, turn, graph, time_reached(graph, so_far))
    relations = list(map(completed.placed, relations))
    restated = redater.restated(syntax, relations)
    revised = {one.id: one for one in (*dated, *amended, *restated)}
    relations = [revised.pop(relation.id, relation) for relation in relations]
    corrections = graph.index(EntityCorrections)
    claims = ClaimReader(analysis, turn, today, before, relations, corrections).claims(tags, statements)
    false = [one for one in relations if one.id in corrections.rejected]
    if false:  # A clinician marked these as false, so they and their claims are left out.
        linker.lookups.update(one.id for one in false)
        true = (one for one in relations if one not in false)
        relations = [replace(one, order=order) for order, one in enumerate(true, len(graph.relations))]
        claims = [one for one in claims if one.relation_id not in corrections.rejected]
    note_births_and_deaths(claims, linker, corrections)
    everyone = [
        one
        for relation in relations
        for one in (*relation.subjects, *relation.others, relation.source_id or SELF)
    ]
    units = _units(turn, analysis, statements, completed, set(everyone))
    units = [replace(one, is_false=True) if _overlaps(one, false) else one for one in units]
    spans = [one for one in tags.spans if _tells(one, relations) or not _tells(one, false)]
    entities = linker.changes(
        [
            *everyone,
            analysis.voice.speaker,
            *(claim.holder_id for claim in claims),
            *(one for unit in units for one in unit.named),
        ]
    )
    stored = {entity.id for entity in entities}
    mentions = {
        completed.own_index(word): known
        for word, ids in analysis.referents.mentions.items()
        if completed.is_own(word)
        and (known := tuple(one for one in ids if one in stored or one in graph.entities))
    }
    spans = without_admissions(spans, own_syntax) if restated else spans
    return Extraction(
        units,
        entities,
        relations,
        list(revised.values()),
        mentions,
        completed.own_times(analysis.expressions),
        spans_for_episodes(spans, relations, dates_earlier=bool(dated)),
        analysis.voice.speaker,
        ends_in_dream(analysis, adjacent),
        linker.lookups,
        list(analysis.referents.choices.values()),
        claims,
        linker.ties,
        own_syntax.tree,
    )


def _overlaps(unit: Unit, relations: list[Relation]) -> bool:
    return any(one.start < unit.end and unit.start < one.end for one in relations)


def _tells(span: FactSpan, relations: list[Relation]) -> bool:
    return any(one.word in span.words for one in relations)


def _units(
    turn: Turn,
    analysis: TurnAnalysis,
    statements: list[Statement],
    completed: Completion,
    in_relations: set[str],
) -> list[Unit]:
    informing = {statement.node.unit for statement in statements}
    units = []
    for number in range(len(analysis.tree.parse.units)):
        words = [word for word in analysis.tree.unit(number) if completed.is_own(word.index)]
        if not words:
            continue
        clauses = [clause for clause in analysis.clauses if clause.node.unit == number]
        answers = completed.is_answer and any(word.word.start in completed.opening for word in words)
        act = act_of(analysis.tree, number, clauses, informs=number in informing, answers=answers)
        start = words[0].word.start
        meant = (
            analysis.linker.get(one)
            for word in words
            for one in analysis.referents.mentions.get(word.index, ())
        )
        people = (one.id for one in meant if one and one.kind == "person")
        named = tuple(dict.fromkeys(one for one in people if one not in in_relations))
        units.append(Unit(derived_id("unit", turn.id, start), turn.id, start, words[-1].word.end, act, named))
    return units
