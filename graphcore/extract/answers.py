"""Reads a short answer together with the question before it: "When did he die?" "In 2019.".

The question alone asserts nothing.
"""

from msgspec.structs import replace

from graphcore.extract.acts import FORMULAS
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.statements import Statement, read_statements
from graphcore.extract.tree import Node

LONGEST_QUESTION = 16
"""In words. After a longer question, a "yes" could be to any part of it."""
LONGEST_UNMARKED = 8
"""In words: the limit for a question with no question mark, and for an answer to a question word."""


def short_answer(
    question: TurnAnalysis, answer: TurnAnalysis, full_statements: list[Statement]
) -> Statement | None:
    """The statement that the answer's opening fragment makes with the question, if it clearly makes one.

    `full_statements` are those that the answer makes by itself.
    """
    fragment = _opening_fragment(answer, [one for one in full_statements if _is_a_clause(one)])
    span = next(
        (span for span in answer.fact_spans if fragment and span.words.start <= fragment[-1].index), None
    )
    asked = _asked(question) if span else None
    if span is None or asked is None:
        return None
    # The question's doubt and hearsay belong to the asker, and do not carry over to the answer.
    doubted = asked.stance.modality in ("question", "belief", "possibility")
    believed = _is_under(asked.clause, "think") and answer.voice.speaker not in asked.subjects
    modality = "belief" if believed else None if doubted else asked.stance.modality
    stance = replace(asked.stance, modality=modality, reported=False, source_id=None)
    statement = replace(
        asked,
        node=fragment[0],
        words=fragment,
        stance=stance,
        times=[],
        only_dates=False,
        importance=span.importance,
    )
    gap = _question_word(asked, question)
    filled = _fill(statement, gap, fragment, answer) if gap else _yes_or_no(statement, fragment, answer)
    return filled if filled and OUTSIDER not in filled.subjects else None


def _is_a_clause(statement: Statement) -> bool:
    clause = statement.clause
    return clause.node.upos == "VERB" or (clause.copular and bool(clause.auxiliaries))


def _is_under(clause: Clause, frame: Frame) -> bool:
    return clause.governing == frame or bool(clause.parent and _is_under(clause.parent, frame))


def _asked(question: TurnAnalysis) -> Statement | None:
    """The statement that the last question asks about: "she knows" in "do you think that she knows?"."""
    words = [node for node in question.tree.nodes if node.upos not in ("PUNCT", "SYM")]
    if not words:
        return None
    last = [found for found in read_statements(question) if found.clause.node.sentence == words[-1].sentence]
    spine = [found for found in last if found.clause.link not in ("relative", "adverbial")]
    addressee = question.voice.addressee
    # A transcript may have no question marks. In a long sentence, a "yes" may be to any part of it.
    length = sum(word.sentence == words[-1].sentence for word in words)
    unmarked = length <= LONGEST_UNMARKED and not any(node.word.text in ",-" for node in question.tree.nodes)
    put_to_them = [
        found
        for found in spine
        if addressee in found.subjects and unmarked and found.stance.tense != "future"
    ]
    open_ones = [found for found in spine if question.asks(found.clause)] or put_to_them
    if length > LONGEST_QUESTION:
        return None
    if not open_ones or any(
        "disjunction" in word.cues for word in words if word.sentence == words[-1].sentence
    ):
        return None
    units = {found.clause.node.unit for found in open_ones}
    in_last = [found for found in open_ones if found.clause.node.unit == max(units)]
    return next(
        (found for found in in_last if found.clause.frame not in ("think", "know", "say")), in_last[0]
    )


def _opening_fragment(answer: TurnAnalysis, full_statements: list[Statement]) -> list[Node]:
    """The answer's words before the first unit that makes a statement by itself."""
    first_full_unit = min(
        (statement.clause.node.unit for statement in full_statements), default=len(answer.tree.parse.units)
    )
    words = [
        node
        for node in answer.tree.nodes
        if node.unit < first_full_unit and node.upos not in ("PUNCT", "SYM")
    ]
    in_question = any(answer.asks(clause) for clause in answer.clauses if clause.node.unit < first_full_unit)
    return [] if in_question or len(words) > LONGEST_QUESTION else words


def _question_word(asked: Statement, question: TurnAnalysis) -> Node | None:
    unit = question.tree.unit(asked.clause.node.unit)
    openers = (word for word in unit if word.index <= asked.clause.node.index and word.rel != "mark")
    return next((word for word in openers if "question_word" in word.cues), None)


def _yes_or_no(statement: Statement, fragment: list[Node], answer: TurnAnalysis) -> Statement | None:
    """Affirm or negate the statement. None if the fragment is hedged, or is no plain yes or no."""
    if any(
        (word.cues & {"possibility", "stalling"} and word.upos not in ("INTJ", "ADV", "PRON"))
        or "possibility" in word.cues
        for word in fragment
    ):
        return None
    yes = any("agreement" in word.cues for word in fragment)
    no = any(word.cues & {"disagreement", "negation"} for word in fragment)
    opens_so = any(word.cues & {"agreement", "disagreement"} for word in fragment[:2])
    # "Yes" to "you don't drink?" can mean either.
    goes_on = any(
        clause.node in fragment and clause.node.upos != "AUX" and clause in answer.content_clauses
        for clause in answer.clauses
    )
    # "No comment" and "yeah, as if" answer nothing.
    hedged = any(
        "comparison" in word.cues
        or (word.upos == "NOUN" and word.kids("det") and word.children[0] is fragment[0])
        for word in fragment
    )
    if goes_on or hedged or not opens_so or yes == no or (yes and statement.stance.negated):
        return None
    return replace(statement, stance=replace(statement.stance, negated=no), times=answer.times.loose)


def _fill(statement: Statement, gap: Node, fragment: list[Node], answer: TurnAnalysis) -> Statement | None:
    """Put the fragment's entities or times into the statement, in place of the question word `gap`."""
    content = [word for word in fragment if not word.cues.intersection(FORMULAS)]
    if any(word.cues & {"negation", "goodbye"} for word in fragment) or any(
        word.upos == "VERB" for word in content if not word.timed
    ):
        return None
    times = answer.times.loose or [
        time for clause in answer.clauses for time in answer.times.own(clause) if clause.node in fragment
    ]
    if len(content) > LONGEST_UNMARKED or any(
        clause.finite and not clause.node.timed for clause in answer.clauses if clause.node in content
    ):
        return None
    nouns = [
        word
        for word in content
        if not word.timed and word.rel in ("root", "conj", "obl", "parataxis", "nsubj", "obj")
    ]
    found = tuple(dict.fromkeys(one for noun in nouns for one in answer.referents.of(noun, answer.voice)))
    if gap.rel == "nsubj" and found:
        return replace(statement, subjects=found, times=times)
    adjectives = [word.lemma for word in nouns if word.upos == "ADJ"]
    if not (found or times or adjectives):
        return None
    said = [word for noun in nouns for word in ([noun] if noun.upos == "ADJ" else noun.kids("case")[:1])]
    new = tuple(one for one in found if one not in statement.subjects + statement.others)
    return replace(
        statement,
        predicate=f"{statement.predicate} {answer.tree.said(said[:1]).lower()}".strip(),
        completion=statement.completion + adjectives,
        objects=statement.objects + (new if gap.rel == "obj" else ()),
        others=statement.others + new,
        times=times,
    )
