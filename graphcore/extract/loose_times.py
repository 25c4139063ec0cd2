"""Finds the fact that a time dates when the tree does not say: "Dad died. That was in 2004."."""

from collections.abc import Sequence

from msgspec.structs import replace

from graphcore.extract.acts import is_formula
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.completion import Completion
from graphcore.extract.dating import when_of
from graphcore.extract.episodes import SURELY_AN_EVENT
from graphcore.extract.statements import Statement
from graphcore.extract.tagger import FactSpan
from graphcore.extract.tree import CONTENT, VERBAL
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.personal import Relation
from graphcore.model.sessions import same_speaker
from graphcore.model.truth import Turn
from graphcore.time.find import TimeExpression

TURNS_BACK = 4
"""A time that opens a turn may date what its speaker said within so many turns."""


def with_loose_times(statements: list[Statement], analysis: TurnAnalysis) -> list[Statement]:
    """Give each time that dates no fact to the one that it is part of, or else to the one beside it.

    A statement that is only such a date is then dropped. An age stays, as it is a fact by itself.
    """
    facts = [one for one in statements if not is_only_a_time(one)]
    used = {time.start for fact in facts for time in fact.times}
    clause_of = {time.start: clause for clause in analysis.clauses for time in analysis.times.own(clause)}
    dated: dict[int, Statement] = {}
    for time in analysis.expressions:
        # An age that is a sentence by itself is of what came before, though the parser ran it into the next.
        is_aside = _is_an_aside(time, analysis)
        if (time.start in used and not is_aside) or time.match.symbol == "UNDATED":
            continue
        fact = _dated_by(time, None if is_aside else clause_of.get(time.start), facts, analysis)
        if fact and not fact.times and fact.node.index not in dated:
            dated[fact.node.index] = replace(fact, times=[time])
            used.add(time.start)
    kept = []
    for statement in statements:
        own = [time for time in analysis.expressions if time.start <= statement.node.index < time.end]
        if not is_only_a_time(statement):
            kept.append(dated.get(statement.node.index, statement))
        elif not any(time.start in used and not time.from_birth for time in own):
            kept.append(replace(statement, times=statement.times or own))
    return kept


def _is_an_aside(time: TimeExpression, analysis: TurnAnalysis) -> bool:
    words = analysis.tree.nodes[time.start : time.end]
    is_joined = any("simultaneous" in word.cues or word.upos == "SCONJ" for word in words)
    follows_mark = time.start == 0 or analysis.tree.nodes[time.start - 1].upos in ("PUNCT", "CCONJ")
    return time.from_birth and words[0].upos in VERBAL and not (is_joined or follows_mark)


def is_only_a_time(statement: Statement) -> bool:
    """Whether it says only when something else was: "that was in 2004", "I was twelve"."""
    return not (statement.names_an_event or statement.others) and _says_only_when(statement.clause)


def _says_only_when(clause: Clause) -> bool:
    said = [word for word in clause.words if word.upos in CONTENT and not word.timed]
    is_light = said in ([], [clause.node]) and clause.among(clause.tree.grammar.happening)
    return any(word.timed for word in clause.words) and (is_light or not said)


def _dated_by(
    time: TimeExpression, clause: Clause | None, facts: list[Statement], analysis: TurnAnalysis
) -> Statement | None:
    word = analysis.tree.nodes[time.start]
    around = [fact for fact in facts if word in fact.words and time.anchor_word != fact.node.index]
    if clause and not (_says_only_when(clause) or is_formula(clause)):
        # The time is another clause's: "I said that I would go in May".
        return around[0] if around and not clause.finite and clause.link != "complement" else None
    earlier = [
        fact for fact in facts if fact.node.index < time.start and fact.node.sentence >= word.sentence - 2
    ]
    mains = [fact for fact in earlier if fact.clause.link in ("main", "conjunct")] or earlier
    later = [fact for fact in facts if fact.node.index >= time.end and fact.node.sentence == word.sentence]
    opens_sentence = (
        later
        and not _is_an_aside(time, analysis)
        and not any(fact.node.sentence == word.sentence for fact in earlier)
    )
    fact = next(iter(around or (later if opens_sentence else mains[-1:])), None)
    is_past = time.from_birth or (clause and clause.tense == "past")
    return None if fact and is_past and fact.stance.tense != "past" and not around else fact


def date_what_was_told(
    statements: list[Statement],
    analysis: TurnAnalysis,
    question: TurnAnalysis | None,
    completed: Completion,
    graph: Graph,
    turn: Turn,
    exchange: list[Turn],
) -> tuple[list[Statement], list[Relation]]:
    """Date the speaker's last relation by a time that opens this turn. Return the other statements, and it.

    A sentence that runs on after it has been recorded adds only its time: "We moved to Leeds" … "in 1974".
    """
    first = statements[0] if statements else None
    runs_on = first and not (completed.is_answer or completed.is_own(first.node.index))
    if first is None or not (runs_on or _looks_back(first, question)):
        return statements, []
    own = (one for one in exchange[-TURNS_BACK:][::-1] if same_speaker(one, turn))
    told = next(filter(None, (graph.index(ByTurn).relations(one.id) for one in own)), [])
    analysis.linker.lookups.update(one.id for one in told)
    if runs_on:
        told = [
            one for one in told if one.lemma == first.lemma and set(one.others) - {analysis.voice.speaker}
        ]
    else:
        told = [one for one in told if one.tense == "past" and not (one.modality or one.only_dates)]
    if not told:
        return statements, []
    as_past = replace(first, stance=replace(first.stance, tense=told[-1].tense))
    when = when_of(as_past, analysis, {}, graph.local_day(turn.said_at), graph.profile.country, None)
    dated = [replace(told[-1], when=when)] if when and not told[-1].when else []
    is_age = any(time.from_birth for time in first.times)
    return statements[1:] if runs_on or (dated and not is_age) else statements, dated


def spans_for_episodes(
    spans: list[FactSpan], relations: Sequence[Relation], *, dates_earlier: bool
) -> list[FactSpan]:
    """The tagger's spans, of which one that only gives a time opens no episode: "two years after WE MARRIED".

    Nor does an undated denial, unless the tagger is sure that it is an event, as giving something up is.
    `dates_earlier` says that the first gave its time to a relation of an earlier turn.
    """
    told = {one.word for one in relations if not one.only_dates}
    dating = {one.word for one in relations} - told
    found = [
        replace(span, new_episode=0.0)
        if told.isdisjoint(span.words) and not dating.isdisjoint(span.words)
        else span
        for span in spans
    ]
    denied = {one.word for one in relations if one.status == "negated" and one.when is None}
    found = [
        replace(span, event=0.0) if span.event < SURELY_AN_EVENT and denied.intersection(span.words) else span
        for span in found
    ]
    if dates_earlier and found:
        found[:1] = [] if told.isdisjoint(found[0].words) else [replace(found[0], new_episode=0.0)]
    return found


def _looks_back(statement: Statement, question: TurnAnalysis | None) -> bool:
    """Whether a time that opens a turn dates what was told before it.

    It does after "When was that?" or "How old were you?", and as "That was in 2004" if nothing was asked.
    """
    if not is_only_a_time(statement):
        return False
    if question is None:
        return statement.stance.tense == "past" and any(word.upos == "AUX" for word in statement.words)
    tree = question.tree
    words = tree.nodes[slice(*tree.parse.sentences[-1])]
    asking = [word for word in words if word.cues & {"asks_time", "asks_age"}]
    rest = (word for word in words if word.upos in CONTENT and word not in asking)
    is_present = any(
        word.feat("Tense") == "Pres" and word.feat("VerbForm") == "Fin" and word.rel != "aux"
        for word in words
    )
    return bool(asking) and not is_present and all(word.lemma in tree.grammar.happening for word in rest)
