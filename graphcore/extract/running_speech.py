"""Long or hesitant turns are full of false starts and asides, so a clause there must earn its edge."""

from itertools import pairwise

from graphcore.extract.arguments import subject_word
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement
from graphcore.extract.tree import Tree
from graphcore.model.personal import Entity

SHORT_TURN = 4
"""In units."""


def is_running_speech(tree: Tree) -> bool:
    hesitant = any(node.broken or (node.upos == "INTJ" and "stalling" in node.cues) for node in tree.nodes)
    repeats = any(
        one == other for one, other in pairwise(node.form for node in tree.nodes if node.form.isalpha())
    )
    interrupted = any(node.form.strip("-—") == "" for node in (*tree.nodes[:1], *tree.nodes[-1:]))
    return hesitant or repeats or interrupted or len(tree.parse.units) > SHORT_TURN


def is_slight(statement: Statement, reading: Reading) -> bool:
    """It may be true, but it leans on words that the edge does not have: "I filled it out", "we talked"."""
    dated = any(not time.habitual and time.anchor_word is None for time in statement.times)
    if statement.concept in EVENT_TYPES:
        return False
    if any(word.broken for word in statement.words) or _has_no_clear_subject(statement, reading, dated):
        return True
    if _is_an_aside(statement, reading, dated) or _is_a_saying(statement, reading):
        return True
    return _has_lost_its_content(statement, reading, dated)


def is_individual(entity: Entity) -> bool:
    """The patient, or someone with a name or a place in a life."""
    known = entity.proper_name or entity.owner_id
    return entity.kind == "self" or (entity.kind in ("person", "animal") and bool(known))


def _has_no_clear_subject(statement: Statement, reading: Reading, dated: bool) -> bool:
    """A thing, or someone unknown, that does nothing to the speaker."""
    subjects = list(filter(None, map(reading.cast.get, statement.subjects)))
    if any(map(is_individual, subjects)):
        return False
    word, stance, speaker = subject_word(statement.clause), statement.stance, reading.voice.speaker
    named = word is not None and word.upos != "PRON"
    if named and (dated or stance.modality == "fear" or any(one.owner_id == speaker for one in subjects)):
        return False
    a_doer = all(one.kind in ("person", "unresolved", "organisation") for one in subjects)
    done = stance.tense == "past" and bool(statement.clause.finite) and not statement.clause.complements
    return not (a_doer and done and speaker in statement.others)


def _is_an_aside(statement: Statement, reading: Reading, dated: bool) -> bool:
    """A relative or a "when" clause only places another, unless it brings a person or a date."""
    clause = statement.clause
    company = sum(map(reading.cast.is_person, statement.everyone)) > 1
    places = clause.link == "relative" or (statement.only_dates and statement.stance.tense != "past")
    unruled = (
        not clause.finite and clause.link != "main" and not (clause.governing or clause.link == "conjunct")
    )
    return (places or unruled) and not (company or dated)


def _is_a_saying(statement: Statement, reading: Reading) -> bool:
    """ "We should all be kinder": this "we" is everyone."""
    clause, stance = statement.clause, statement.stance
    pronouns = filter(None, map(clause.tree.pronoun, clause.node.kids("nsubj")))
    everyone = any(pronoun.person == 1 and pronoun.plural for pronoun in pronouns)
    exhorts = stance.modality == "obligation" or "able" in clause.operators
    alone = sum(map(reading.cast.is_person, statement.everyone)) == 1
    return everyone and exhorts and alone and stance.tense == "present"


def _has_lost_its_content(statement: Statement, reading: Reading, dated: bool) -> bool:
    clause, stance, grammar = statement.clause, statement.stance, reading.tree.grammar
    if stance.negated and "able" in clause.operators and not clause.among(grammar.hollow):
        return False  # What someone cannot do is worth knowing even so: "I can't face it".
    objects = clause.node.kids("obj", "obl")
    lost = [word for word in objects if not (word.timed or reading.referents.mentions.get(word.index))]
    if any(word.rel == "obj" and word.upos != "NOUN" for word in lost):
        return not (any(map(reading.cast.is_person, statement.others)) or (dated and statement.others))
    if statement.others:
        return False
    if statement.only_dates or (clause.complements and clause.frame not in ("fear", "stop")):
        return True
    if statement.completion:
        return bool(lost)
    if clause.copular:
        return clause.node.upos not in ("ADJ", "NOUN") or not clause.node.kids("cop")
    idle = stance.modality in ("plan", "possibility", "condition", "intention") and not dated
    return bool(lost or idle or clause.frame or clause.among(grammar.hollow | grammar.talking))
