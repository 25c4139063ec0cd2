"""Detects deaths. Replies and search read the results, and have no rules of their own.

There are three questions, which need different evidence:

- Is this person dead? That is a claim. `stated_deaths` finds those that the words put beyond doubt, even
  in an aside: "my late wife". The tagger judges the others: "I lost my husband".
- Does this turn tell of a death, so that a reply should offer condolences? See `DeathReport`.
- Is this telling about a death, or about the mourning for one? See `is_about_death`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame, has_keyword
from graphcore.extract.lexicon.people import roles, term_for
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.milestones import DEATHS
from graphcore.extract.negation import has_negative_word
from graphcore.extract.noun_phrases import Description
from graphcore.extract.statements import Statement
from graphcore.extract.tree import Node
from graphcore.model.ids import derived_id
from graphcore.model.parse import Language
from graphcore.model.personal import Relation
from graphcore.model.story import Telling
from graphcore.model.truth import Turn

_ONLY_IN_MIND: tuple[Frame, ...] = (
    "fear",
    "dream",
    "wish",
    "fail",
    "stop",
    "think",
    "wonder",
    "intend",
    "plan",
    "deny",
    "accuse",
)
"""The frames under which a death is only imagined, feared or alleged."""
_BESIDE_A_DENIAL = (
    "nsubj",
    "aux",
    "cop",
    "expl",
    "punct",
    "discourse",
    "vocative",
    "cc",
    "conj",
    "parataxis",
    "mark",
)
_LOST_SPOUSE = {"widow": "husband", "widower": "wife"}


@dataclass(frozen=True)
class DeathReport:
    """What one turn says about a death. The grammar's `keywords` give the words and phrases."""

    participants: frozenset[str]
    """The entities in the relations that state a death, even if only to give a time: "since Tom died"."""
    has_death_word: bool
    asserts_death_word: bool
    """The turn has such a word, and no question, negative word or modality."""
    has_indirect_phrase: bool
    asserts_indirect_phrase: bool
    """The turn has such a phrase and tells it as done. It marks nobody as dead: "we put the cat down"."""
    has_loss_word: bool


def death_report(turn: Turn, relations: Sequence[Relation], language: Language) -> DeathReport:
    """Report on a turn, given all the relations that were extracted from it."""
    dyings = filter(states_death, relations)
    main = [relation for relation in relations if not relation.only_dates]
    asks = "?" in turn.text
    doubted = asks or has_negative_word(turn.text, language) or any(relation.modality for relation in main)
    has_word = has_keyword("death", turn.text, language)
    has_phrase = has_keyword("indirect_death", turn.text, language)
    return DeathReport(
        participants=frozenset(one for dying in dyings for one in dying.subjects + dying.others),
        has_death_word=has_word,
        asserts_death_word=has_word and not doubted,
        has_indirect_phrase=has_phrase,
        asserts_indirect_phrase=has_phrase and not asks and all(map(_is_done, main)),
        has_loss_word=has_keyword("loss", turn.text, language),
    )


def states_death(relation: Relation) -> bool:
    """Whether the relation says, as a fact, that someone died."""
    return relation.concept in ("death", "die") and relation.status == "happened"


def is_about_death(telling: Telling) -> bool:
    return telling.event_type in (*DEATHS, "grief")


def _is_done(relation: Relation) -> bool:
    """Whether it is neither denied nor still to come. A past obligation was met: "we had to"."""
    if relation.negated or relation.tense == "future":
        return False
    return relation.modality is None or (relation.modality == "obligation" and relation.tense == "past")


class StatedDeath(NamedTuple):
    word: Node
    people: list[str]
    is_denied: bool = False


def stated_deaths(statements: list[Statement], analysis: TurnAnalysis) -> Iterator[StatedDeath]:
    """The deaths that the turn tells or presupposes in so many words, and those that it denies outright."""
    death = analysis.tree.grammar.death
    for statement in statements:
        clause, stance = statement.clause, statement.stance
        if stance.modality or clause.governing in _ONLY_IN_MIND:
            continue
        if stance.negated and stance.tense == "present" and _says_alive(statement):
            yield StatedDeath(clause.node, analysis.others_among(statement.subjects))
        elif not stance.negated or _denies_outright(statement):
            people = analysis.others_among(_said_to_have_died(statement))
            yield StatedDeath(clause.node, people, stance.negated)
    unreal = {statement.clause for statement in statements if statement.stance.status == "hypothetical"}
    clause_of = {word: clause for clause in analysis.clauses for word in clause.words}
    for index, phrase in analysis.referents.phrases.items():
        entity = analysis.linker.get(analysis.referents.mentions[index][0])
        around = clause_of.get(phrase.head)
        if entity is None or (around and (around in unreal or not _is_real(around, analysis))):
            continue
        # "It will be the death of him" tells of none.
        is_foretold = around is not None and around.node is phrase.head and "will" in around.operators
        if entity.owner_id and phrase.possessor and phrase.head.lemma in death.nouns and not is_foretold:
            yield StatedDeath(phrase.head, analysis.others_among([entity.owner_id]))
        for word in phrase.head.kids("amod"):
            if word.lemma in death.adjectives:
                yield StatedDeath(word, analysis.others_among([entity.id]))


def _denies_outright(statement: Statement) -> bool:
    """Whether the clause says nothing else. "She didn't die alone" denies only that she was alone."""
    rest = [word for word in statement.clause.node.children if word.rel not in _BESIDE_A_DENIAL]
    return not statement.times and all("negation" in word.cues for word in rest)


def who_died(word: Node, statements: list[Statement], analysis: TurnAnalysis) -> list[str]:
    """The people whose death a word tells, given that the tagger takes it to tell of one.

    They must be next to it in the tree. In "Mum was at the funeral" nobody is. Grammar has the last word on
    the predicates that it knows, so "he is dying", "she nearly died" and what was stopped are no deaths.
    """
    clauses, death = analysis.clauses_among([word]), analysis.tree.grammar.death
    stances = [one.stance for one in statements if word in one.words] or map(analysis.stances.of, clauses)
    is_known = any(clause.among(death.of_subject | death.of_object) for clause in clauses)
    verb = word.head if word.rel == "obj" else None
    is_prevented = verb is not None and analysis.tree.tables.frame.get(verb.lemma) == "stop"
    if is_known or is_prevented or any(stance.status != "happened" for stance in stances):
        return []
    sense = noun_sense(word.lemma, word.form, analysis.tree.language)
    if sense and sense.concept in _LOST_SPOUSE:
        widowed = [one for clause in clauses for one in analysis.participants.subjects(clause)]
        return analysis.others_among(
            _spouse(word, one, _LOST_SPOUSE[sense.concept], analysis) for one in widowed[:1]
        )
    others = (one for clause in clauses for one in analysis.participants.others(clause))
    lost = analysis.others_among(one.entity_id for one in others if one.direct)
    beside = [*word.kids("nmod"), *([word.head] if word.head and word.rel in ("amod", "acl") else ())]
    nearest = [word] if word.upos != "NOUN" else []
    return lost or next(filter(None, map(analysis.others_meant_by, [*nearest, *beside])), [])


def _spouse(word: Node, widowed: str, concept: str, analysis: TurnAnalysis) -> str:
    role, noun = roles()[concept], term_for(concept, analysis.tree.language)
    description = Description("person", noun, role, concept, owner_id=widowed, gender=role.gender)
    return analysis.linker.link(description, derived_id("entity", analysis.turn_id, word.word.start + 1))


def _says_alive(statement: Statement) -> bool:
    """Whether the predicate means being alive: "vive ancora", but not "vive ancora qui"."""
    clause = statement.clause
    rest = [
        word
        for word in clause.node.kids("obl", "advmod", "obj", "xcomp", "advcl")
        if "negation" not in word.cues
    ]
    only_still = all("still" in word.cues for word in rest) and (rest or clause.node.word.start < 0)
    return clause.among(clause.tree.grammar.death.alive) and bool(clause.copular or only_still)


def is_figurative(clause: Clause) -> bool:
    """Whether the clause has a figure of speech, such as "died laughing"."""
    return any("figurative" in word.cues for part in (clause, *clause.children) for word in part.words)


def _is_real(clause: Clause, analysis: TurnAnalysis) -> bool:
    """Whether a death that a noun of the clause names has happened. It has not in "I dread his death"."""
    verb_frame = clause.tree.tables.frame.get(clause.node.lemma)
    in_mind = clause.frame in _ONLY_IN_MIND or verb_frame in _ONLY_IN_MIND
    return not in_mind and analysis.stances.of(clause).modality in (None, "plan", "obligation")


def _said_to_have_died(statement: Statement) -> Sequence[str]:
    """The ids of those whose death the statement's predicate reports."""
    clause, stance = statement.clause, statement.stance
    death = clause.tree.grammar.death
    over = stance.tense == "past" or clause.copular or clause.node.feat("VerbForm") == "Part"
    if is_figurative(clause) or clause.gerund or stance.habitual or not over:
        return ()
    if clause.among(death.of_subject) or (clause.among(death.of_object) and clause.passive):
        return statement.subjects
    return statement.objects if clause.among(death.of_object) and not stance.negated else ()
