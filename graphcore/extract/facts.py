"""Decides which statements become relations: those that the tagger takes for facts of the life.

The tagger marks stretches of words, and the tree gives the statement that each stretch makes. Where the
tagger's status differs from the grammar's, the two are weighed.
"""

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.deaths import is_figurative
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.grammar import Frame
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.statements import Statement
from graphcore.extract.tagger import FactSpan
from graphcore.model.personal import Status

GRAMMAR_ODDS = 4.0
"""How much likelier the grammar's status is made before it is compared with the tagger's others."""
_UNASSERTING: tuple[Frame, ...] = ("say", "accuse", "deny", "hearsay", "think", "fear", "dream", "wonder")
PLAIN_TURN = 16
"""In words. The tree of a longer turn is too often wrong to add facts that the tagger did not mark."""
_INTRODUCING: tuple[Frame, ...] = ("think", "know", "hearsay", "wonder")
"""With a finite complement these only introduce it: "I think she left"."""


def facts_among(statements: list[Statement], analysis: TurnAnalysis) -> list[Statement]:
    """The statements that should become relations, in order, each cut to the words of its fact."""
    facts = []
    for span in analysis.fact_spans:
        words = analysis.tree.nodes[span.words.start : span.words.stop]
        inside = [one for one in statements if one.clause.node.index in span.words]
        inside = [one for one in inside if _can_be_a_fact(one) and not _introduces(one, inside)]
        if not inside:
            continue
        main = _main(inside, span)
        for statement in inside:
            if analysis.asks(statement.clause):
                statement = replace(statement, stance=statement.stance.under("question"))
            fact = replace(statement, importance=span.importance)
            if statement.clause is main.clause:
                facts.append(_with_likeliest_status(replace(fact, words=words), span, analysis))
            elif _is_a_further_fact(statement, analysis):
                facts.append(replace(fact, words=[word for word in fact.words if word.index in span.words]))
    return facts


def _can_be_a_fact(statement: Statement) -> bool:
    """Not if it is about the listener, or if it would record a death that is a figure of speech."""
    died_laughing = statement.concept == "death" and is_figurative(statement.clause)
    return OUTSIDER not in statement.subjects and not died_laughing


def _introduces(statement: Statement, inside: list[Statement]) -> bool:
    """Whether it only introduces another of the span's statements: "I think she left"."""
    clause = statement.clause
    return clause.frame in _INTRODUCING and any(
        other.clause.finite and other.clause in clause.complements for other in inside
    )


def _main(statements: list[Statement], span: FactSpan) -> Statement:
    """Of those that depend on no other, the one with most of the span's words."""
    clauses = {statement.clause for statement in statements}
    tops = [statement for statement in statements if statement.clause.parent not in clauses]
    return max(
        tops, key=lambda one: (bool(one.clause.finite), sum(word.index in span.words for word in one.words))
    )


def _is_a_further_fact(statement: Statement, analysis: TurnAnalysis) -> bool:
    """Whether a second statement in one span tells something of its own: "I stopped SMOKING"."""
    clause = statement.clause
    if len(analysis.tree.nodes) > PLAIN_TURN:
        return statement.concept in EVENT_TYPES and bool(statement.subjects)
    is_whole = clause.finite or clause.governing or clause.link == "conjunct" or statement.only_dates
    return bool(is_whole and statement.everyone)


def _with_likeliest_status(statement: Statement, span: FactSpan, analysis: TurnAnalysis) -> Statement:
    """Weigh the tagger's status against the grammar's."""
    stance = statement.stance
    if stance.status in ("reported", "hypothetical") and _is_plainly_unasserted(statement, analysis):
        return statement

    def odds(status: Status) -> float:
        return span.statuses[status] * (GRAMMAR_ODDS if status == stance.status else 1)

    return replace(statement, stance=stance.with_status(max(span.statuses, key=odds)))


def _is_plainly_unasserted(statement: Statement, analysis: TurnAnalysis) -> bool:
    """Whether the clause is itself feared, dreamt, supposed or another's claim.

    The tagger cannot overrule that, since to take such a clause for a fact is the worst mistake. It may
    overrule a stance that is only inherited along a chain of "and"s, and a hedge on the speaker's own life.
    """
    clause = statement.clause
    is_hedged = statement.stance.modality == "belief" and analysis.voice.speaker in statement.subjects
    return (
        (clause.governing in _UNASSERTING and not is_hedged)
        or clause in analysis.quotes
        or bool(clause.cues & {"hearsay", "attribution"})
        or "condition" in clause.marks
    )
