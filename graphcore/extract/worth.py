"""Which statements belong in the graph: those about a life, and whole enough to be read alone."""

from dataclasses import replace

from graphcore.extract.acts import is_formula
from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.reading import Reading
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.statements import Statement


def worth_keeping(statements: list[Statement], reading: Reading) -> list[Statement]:
    kept: dict[Clause, Statement] = {}
    for statement in statements:
        clause = statement.clause
        if not is_about_life(statement, reading) or _hangs_on_talk(clause, reading):
            continue
        if not reading.asks(clause):
            kept[clause] = statement
        elif _wonders_aloud(statement, reading):
            kept[clause] = replace(statement, stance=statement.stance.under("question"))
    return list(kept.values())


def is_about_life(statement: Statement, reading: Reading) -> bool:
    if OUTSIDER in statement.subjects or _is_talk(statement, reading):
        return False
    if statement.node is not statement.clause.node or statement.only_dates:
        return bool(statement.everyone)
    return (
        _concerns_someone(statement, reading)
        and _stands_alone(statement)
        and _says_something(statement, reading)
    )


def _is_talk(statement: Statement, reading: Reading) -> bool:
    """ "I want to talk about it", and what is only said to be polite: "I'm so proud of you"."""
    clause, stance, voice = statement.clause, statement.stance, reading.voice
    grammar = clause.tree.grammar
    if statement.to_listener:
        polite = (
            clause.copular
            or not clause.finite
            and not clause.operators
            or clause.frame
            or clause.among(grammar.talking | grammar.addressing)
        )
        return bool(polite and clause.frame != "like") or voice.speaker not in statement.subjects
    if stance.tense == "past" and not clause.copular or clause in reading.quotes or stance.reported:
        return False
    if voice.addressee in statement.everyone and voice.speaker != OUTSIDER:
        return not (stance.habitual and not clause.copular and not stance.modality)
    company = any(map(reading.cast.is_person, statement.others))
    here = voice.speaker in statement.subjects or voice.addressee in statement.subjects
    return here and not company and not stance.habitual and clause.among(grammar.talking)


def _hangs_on_talk(clause: Clause, reading: Reading) -> bool:
    """Whether it hangs, with no tense of its own, on a set phrase or on a request."""
    while not clause.finite and clause.parent and clause.link != "main":
        clause = clause.parent
        if is_formula(clause) or (
            OUTSIDER in reading.participants.subjects(clause) and clause.tense != "past"
        ):
            return True
    return False


def _wonders_aloud(statement: Statement, reading: Reading) -> bool:
    """ "What if I fail?" and "does he love me?" tell of a worry; most questions are only for the listener."""
    people = set(filter(reading.cast.is_person, statement.everyone))
    return (
        not statement.to_listener
        and "condition" in statement.clause.cues
        or (reading.voice.speaker in people and len(people) > 1)
    )


def _concerns_someone(statement: Statement, reading: Reading) -> bool:
    """ "Art heals" is about nobody. "The boiler broke" happened to someone, and "my back hurts" is someone's."""
    entities = list(filter(None, map(reading.cast.get, statement.everyone)))
    if any(entity.kind in ("self", "animal") or entity.owner_id or entity.proper_name for entity in entities):
        return True
    stance = statement.stance
    one_person = any(entity.kind in ("person", "unresolved") and not entity.plural for entity in entities)
    happening = (
        stance.tense == "past" or stance.modality == "fear" or stance.reported or bool(statement.times)
    )
    return one_person or (bool(statement.subjects) and happening and not statement.clause.copular)


def _stands_alone(statement: Statement) -> bool:
    """An infinitive or a gerund does only where the verb above it says who does it, and whether."""
    clause = statement.clause
    while clause.link == "conjunct" and clause.parent and not clause.finite:
        clause = clause.parent
    if clause.finite or clause.operators:
        return True
    if (
        not statement.subjects
        or clause.link == "relative"
        or (clause.node.rel == "csubj" and not clause.governing)
    ):
        return False
    if clause.link == "main":
        diary = clause.tense or clause.copular or statement.times or statement.completion
        return bool(diary or clause.node.kids("nsubj")) and not clause.node.kids("mark")
    if clause.link == "complement" and clause.governing not in (None, "know", "like", "cause"):
        return True
    return bool(
        statement.others
        or clause.governing == "cause"
        or (clause.governing and not statement.stance.modality)
    )


def _says_something(statement: Statement, reading: Reading) -> bool:
    """ "I did", "it made me" and "she is there" have left their content elsewhere."""
    clause, node = statement.clause, statement.node
    grammar = clause.tree.grammar
    if node.timed:
        return False
    if clause.copular:
        empty = node.upos in ("PRON", "DET", "ADP", "SCONJ") or node.cues & {"question_word", "connective"}
        vague = node.lemma in grammar.vague_nouns or (
            f"noun {node.lemma}" in clause.tree.tables.frame and clause.complements
        )
        return bool(statement.subjects) and not (
            (empty or vague) and not (node.preposition and statement.others)
        )
    if clause.complements and clause.frame in ("think", "say", "hearsay", "wonder", "know", "deny"):
        # What was thought or said is the relation. The saying is one too if it was to someone, or on a day.
        # So is another person's, which the speaker witnessed.
        if (
            clause.frame in ("say", "deny")
            and statement.subjects
            and reading.voice.speaker not in statement.subjects
        ):
            return True
        return bool(
            statement.subjects
            and (statement.others or statement.times or _is_own_finding(statement, reading))
        )
    if not statement.subjects:
        # "Mi hanno licenziato", "nobody helps me" and "it hurts me" do say something.
        word = subject_word(clause)
        unspoken = "negation" in word.cues if word else not clause.node.kids("csubj")
        return unspoken or not (clause.among(grammar.hollow) or clause.complements or clause.frame)
    if statement.others or statement.completion or statement.times:
        return True
    filled = clause.finite and (
        node.kids("expl", "obj", "obl")
        or clause.complements
        or len(statement.predicate.split()) > 2 - (not clause.auxiliaries)
    )
    return bool(filled and node.upos != "AUX") or not (node.upos == "AUX" or clause.among(grammar.hollow))


def _is_own_finding(statement: Statement, reading: Reading) -> bool:
    """ "I found out that" and "I heard that" are moments of a life, as "I know that" is not."""
    learnt = statement.clause.frame in ("know", "hearsay") and statement.stance.tense == "past"
    return learnt and reading.voice.speaker in statement.subjects
