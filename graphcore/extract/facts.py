"""Makes a statement of each stretch of words that the tagger takes for a fact of the life.

The words, the status and the kind of subject are the tagger's. The tree gives the predicate and participants.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from graphcore.extract.acts import is_formula
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.deaths import is_figurative
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.grammar import Frame
from graphcore.extract.negation import is_negated
from graphcore.extract.null_subjects import is_request
from graphcore.extract.predicates import concept_of
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.stance import MODALITY_OF, Stance
from graphcore.extract.statements import Statement, governors, is_folded, statement_of, within
from graphcore.extract.tagger import FactSpan
from graphcore.extract.wording import worded
from graphcore.model.personal import Status

PLAIN_TURN = 16
"""In words. The tree of a longer turn is too often wrong to add facts that the tagger did not mark."""
PLAIN_ODDS, GRAMMAR_ODDS = 16.0, 2.0
"""How much likelier than the tagger has it the grammar's status is made, in a plain turn and in any other."""
SHORTEST_CLAUSE = 5
"""In words. The tagger is trusted that a longer span is more than the set phrase in it."""
_INTRODUCING: tuple[Frame, ...] = ("think", "know", "hearsay", "wonder")
"""With a finite complement these only introduce it: "I think she left"."""
_ENTAILING: tuple[Frame, ...] = ("stop", "decide", "motion", "going")
"""The status of these settles their infinitive's: if "I stopped" happened, "smoking" is negated."""
_UNASSERTING: tuple[Frame, ...] = (
    "say",
    "accuse",
    "deny",
    "hearsay",
    "think",
    "fear",
    "dream",
    "wonder",
    "wish",
)


def facts_among(analysis: TurnAnalysis) -> list[Statement]:
    """The statements that should become relations, in order."""
    facts = [
        replace(fact, importance=span.importance)
        for span in analysis.fact_spans
        for fact in _facts_in(span, analysis)
        if OUTSIDER not in fact.subjects and not (fact.concept == "death" and is_figurative(fact.clause))
    ]
    return sorted(facts, key=lambda fact: fact.node.index)


def _facts_in(span: FactSpan, analysis: TurnAnalysis) -> Iterator[Statement]:
    """The span's own statement, and any other that is too weighty to be left inside it."""
    words = analysis.tree.nodes[span.words.start : span.words.stop]
    if not (inside := analysis.clauses_among(words)):
        return
    inside = [clause for clause in inside if not is_formula(clause)] or inside
    top = max(
        (clause for clause in inside if clause.parent not in inside or clause.link == "main"),
        key=lambda clause: (
            bool(clause.finite),
            analysis.participants.plausibility(clause),
            len(within(clause, words)),
        ),
    )
    fact = statement_of(_content(top, span, analysis), analysis, words)
    if _is_about_the_conversation(fact, top, analysis):
        return
    spine = (fact.clause, *governors(fact.clause))
    further = [one for one in inside if one not in spine and _stands_alone(one, fact, analysis)]
    apart = {word for one in further if one.link in ("conjunct", "main") for word in one.node.subtree()}
    if apart and fact.clause.node not in apart:
        fact = statement_of(fact.clause, analysis, [word for word in words if word not in apart])
    yield worded(replace(fact, stance=_tagged_stance(fact, top, span, analysis)), top, analysis)
    for clause in further:
        yield worded(statement_of(clause, analysis, within(clause, words)), clause, analysis)


def _is_about_the_conversation(fact: Statement, top: Clause, analysis: TurnAnalysis) -> bool:
    """Whether it is a set phrase, a bare "I think", or a request or vague wish to talk or not to."""
    clause = next((inner for inner in fact.clause.complements if not inner.finite), fact.clause)
    if clause.among(top.tree.grammar.talking):
        is_requested = is_request(top.parent if top.parent and top.link == "relative" else top)
        is_wished = analysis.stances.of(clause).modality == "wish"
        return is_requested or (is_wished and not analysis.participants.others(clause))
    introduces = clause.frame == "think" and any(inner.node not in fact.words for inner in clause.complements)
    return len(fact.words) < SHORTEST_CLAUSE and (introduces or is_formula(top))


def _content(clause: Clause, span: FactSpan, analysis: TurnAnalysis) -> Clause:
    """The clause that the span's status is true of.

    In "I want to LEAVE" the leaving is hypothetical, and in "I HAVE an urge to leave" the having happened.
    """
    inner = next((one for one in clause.complements if one.node.index in span.words), None)
    if inner is None or is_formula(inner):
        return clause
    inner, participants = _content(inner, span, analysis), analysis.participants
    introduces = bool(inner.finite) and clause.frame in _INTRODUCING
    if clause.frame == "say" and not participants.subjects(inner):
        return clause  # "The GP said it was stress" is a fact about the GP.
    if len({participants.subjects(inner), participants.subjects(clause)} - {()}) > 1:
        gain = participants.plausibility(inner) - participants.plausibility(clause)
        return inner if gain > 0 or (gain == 0 and introduces) else clause
    outer_status, inner_status = (analysis.stances.of(one).status for one in (clause, inner))
    if clause.frame in _ENTAILING and not inner.finite:
        return inner
    if inner_status == outer_status:
        return inner if introduces or is_folded(clause, analysis) else clause
    return clause if _likeliest(span, inner_status, analysis) == outer_status else inner


def _likeliest(span: FactSpan, by_grammar: Status, analysis: TurnAnalysis) -> Status:
    tilt = PLAIN_ODDS if len(analysis.tree.nodes) <= PLAIN_TURN else GRAMMAR_ODDS
    odds = span.statuses | {by_grammar: span.statuses[by_grammar] * tilt}
    return max(odds, key=odds.__getitem__)


def _tagged_stance(fact: Statement, top: Clause, span: FactSpan, analysis: TurnAnalysis) -> Stance:
    """The statement's stance, with the status that the tagger gives its span."""
    clause, stance = fact.clause, fact.stance
    if analysis.asks(clause):
        stance = stance.under("question")
    status = _likeliest(span, stance.status, analysis)
    if clause is not top and top.frame in _ENTAILING and status == analysis.stances.of(top).status:
        return stance
    if _is_plainly_unasserted(fact, analysis) and (
        stance.reported or status not in ("hypothetical", "reported")
    ):
        return stance
    if status == "hypothetical" and clause.frame in MODALITY_OF:
        stance = stance.under(MODALITY_OF[clause.frame])
    if status == "reported" and not stance.reported and clause.complements:
        stance = stance.claimed_by(analysis.stances.of(clause.complements[0]).source_id)
    if status in ("happened", "negated") and {"will", "would"}.intersection(clause.operators):
        # "On Sundays we would go to chapel" and "I'll take a tablet for that" tell of habits.
        stance = replace(stance, habitual=True, tense="past" if "would" in clause.operators else "present")
    if status in ("happened", "planned") and is_negated(clause):
        return replace(stance.with_status(status), negated=True)
    return stance.with_status(status)


def _is_plainly_unasserted(fact: Statement, analysis: TurnAnalysis) -> bool:
    """Whether the clause is itself feared, dreamt, supposed, narrowly missed or another's claim.

    The tagger cannot overrule that, since to take such a clause for a fact is the worst mistake.
    """
    clause, stance = fact.clause, fact.stance
    is_hedged = stance.modality == "belief"
    return stance.status != "happened" and (
        (clause.governing in _UNASSERTING and not is_hedged)
        or clause in analysis.quotes
        or not clause.cues.isdisjoint(("hearsay", "attribution", "almost"))
        or "condition" in clause.marks
    )


def _stands_alone(clause: Clause, fact: Statement, analysis: TurnAnalysis) -> bool:
    """Whether a second clause in one span is a life event or, in a plain turn, a fact of its own."""
    subjects = analysis.participants.subjects(clause)
    if not subjects or is_folded(clause, analysis):
        return False
    if len(analysis.tree.nodes) > PLAIN_TURN:
        is_event = clause.finite is not None and concept_of(clause) in EVENT_TYPES
        return is_event and analysis.stances.of(clause).status == "happened"
    return (
        bool(clause.finite)
        or clause.link == "conjunct"
        or "without" in clause.marks
        or (clause.link == "complement" and subjects != fact.subjects)
    )
