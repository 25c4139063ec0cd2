"""Gives a relation's predicate its language-neutral concept."""

from graphcore.extract.clauses import Clause
from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.senses import verb_concept
from graphcore.extract.tree import Node, Tree


def completion(clause: Clause) -> list[str]:
    """The lemmas that complete the verb, and so tell two facts apart: "feel LONELY", "give UP"."""
    return [word.lemma for word in clause.node.kids("xcomp", "compound:prt") if word in clause.words]


def concept_of(clause: Clause) -> str:
    """The event type that the predicate or its light verb's noun names, or else the verb's concept."""
    tree, node = clause.tree, clause.node
    if named := next(filter(None, map(tree.tables.event_type.get, clause.keys)), None):
        return named
    light = clause.among(tree.tables.light_verbs)
    types = (event_named_by(word, tree) for word in (node, *(node.kids("obj") if light else ())))
    return next(filter(None, types), None) or verb_concept(node.lemma, tree.language) or node.lemma


def event_named_by(word: Node, tree: Tree) -> str | None:
    return tree.tables.event_type.get(word.lemma) or named_type(word.lemma, tree.language)
