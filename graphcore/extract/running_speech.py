"""Long or hesitant turns are full of false starts and asides, so a clause there must earn its edge."""

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement
from graphcore.extract.tree import Tree

SHORT_TURN = 4
"""In units."""


def is_running_speech(tree: Tree) -> bool:
    hesitant = any(node.broken or (node.upos == "INTJ" and "stalling" in node.cues) for node in tree.nodes)
    return hesitant or len(tree.parse.units) > SHORT_TURN


def is_slight(statement: Statement, reading: Reading) -> bool:
    """It may be true, but it leans on words that the edge does not have: "I filled it out", "we talked"."""
    clause, grammar = statement.clause, reading.tree.grammar
    dated = any(not time.habitual and time.anchor_word is None for time in statement.times)
    if statement.concept in EVENT_TYPES or (dated and statement.others):
        return False
    if (
        any(word.broken for word in statement.words)
        or _has_no_clear_subject(statement, reading)
        or _is_a_saying(statement, reading)
    ):
        return True
    if statement.stance.negated and "able" in clause.operators and not clause.among(grammar.hollow):
        return False  # What someone cannot do is worth knowing even so: "I can't face it".
    lost = [
        word
        for word in clause.node.kids("obj", "obl")
        if not (word.timed or reading.referents.mentions.get(word.index))
    ]
    if any(word.rel == "obj" and word.upos != "NOUN" for word in lost):
        return not any(map(reading.cast.is_person, statement.others))
    if statement.others or statement.completion:
        return False
    if statement.only_dates or clause.link == "relative" or (clause.complements and clause.frame != "fear"):
        return True
    if clause.copular:
        return clause.node.upos not in ("ADJ", "NOUN")
    idle = statement.stance.modality in ("plan", "possibility", "condition", "intention") and not dated
    return bool(lost or idle or clause.frame or clause.among(grammar.hollow | grammar.talking))


def _has_no_clear_subject(statement: Statement, reading: Reading) -> bool:
    """A thing, or someone unknown, that does nothing to the speaker."""
    subjects = list(filter(None, map(reading.cast.get, statement.subjects)))
    if any(subject.kind in ("self", "person", "animal") for subject in subjects):
        return False
    past = statement.stance.tense == "past" and not statement.stance.habitual
    own = any(subject.owner_id == reading.voice.speaker for subject in subjects)
    return not (
        own or (past and reading.voice.speaker in statement.others) or statement.stance.modality == "fear"
    )


def _is_a_saying(statement: Statement, reading: Reading) -> bool:
    """ "We should all be kinder": this "we" is everyone."""
    clause, stance = statement.clause, statement.stance
    pronouns = filter(None, map(clause.tree.pronoun, clause.node.kids("nsubj")))
    everyone = any(pronoun.person == 1 and pronoun.plural for pronoun in pronouns)
    exhorts = stance.modality == "obligation" or "able" in clause.operators
    return (
        everyone
        and exhorts
        and stance.tense == "present"
        and sum(map(reading.cast.is_person, statement.everyone)) == 1
    )
