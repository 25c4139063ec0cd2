"""The words on an edge: the whole predicate as said, its lemma and its concept."""

from graphcore.extract.acts import FORMULAS
from graphcore.extract.clauses import Clause
from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.senses import verb_concept
from graphcore.extract.tree import Node


def predicate_words(clause: Clause, timed: set[int]) -> list[Node]:
    """The predicate with its auxiliaries, negation, adverbs, particles and the adjectives that complete it."""
    node = clause.node
    words = [node, *node.kids("aux", "cop", "compound", "fixed")]
    words += [word for word in node.kids("expl") if word.lemma not in ("it",)]
    if clause.copular:
        words += node.kids("case", "det", "amod", "nummod", "nmod:poss")
    if clause.link == "complement" and not clause.finite:
        words += node.kids("mark")
    waiting = [word for word in node.kids("advmod", "xcomp") if word in clause.words]
    while waiting:
        word = waiting.pop()
        aside = word.cues & {"connective", "question_word", "simultaneous"} or (
            word.cues.intersection(FORMULAS) and word.index < node.index and "negation" not in word.cues
        )
        if not aside and (word.index not in timed or "habit" in word.cues):
            words.append(word)
            waiting += [
                child for child in word.kids("advmod", "conj", "cc", "det", "fixed") if child in clause.words
            ]
    return words + [
        word for word in clause.words if "negation" in word.cues and word.rel in ("nsubj", "obj", "det")
    ]


def completion(clause: Clause) -> list[str]:
    """What must be the same for two clauses with one verb to say the same: "feel LONELY", "give UP"."""
    own = [word for word in clause.node.kids("xcomp", "compound:prt") if word in clause.words]
    return [word.lemma for word in own]


def concept_of(clause: Clause) -> str:
    """The type of event that the predicate names, itself or by a light verb's noun; else its verb's concept."""
    tree = clause.tree
    if named := next(filter(None, map(tree.tables.event_type.get, clause.keys)), None):
        return named
    light = clause.among(tree.grammar.light_verbs | tree.grammar.having)
    words = [clause.node, *(clause.node.kids("obj") if light else ())]
    types = (named_type(word.lemma, tree.language) for word in words)
    return (
        next(filter(None, types), None) or verb_concept(clause.node.lemma, tree.language) or clause.node.lemma
    )
