"""The repairs, in their order: predicates first, since participants hang on them."""

from graphcore.extract.repairs.participants import (
    claim_subject,
    free_participants,
    settle_dative,
    settle_late_noun,
    settle_person,
)
from graphcore.extract.repairs.predicates import (
    promote_verb,
    return_copula,
    settle_copula,
    settle_gerund,
    settle_tag,
)
from graphcore.extract.tree import Node, Tree


def repair(tree: Tree) -> None:
    for node in tree.nodes:
        if node.timed and not node.kids("cop"):
            free_participants(node)
        return_copula(node)
        settle_tag(node, tree)
        promote_verb(node, tree)
        if node.lemma in tree.grammar.copulas or node.rel == "cop":
            settle_copula(node, tree)
    for verb in tree.nodes:
        if verb.upos == "VERB" or verb.kids("cop"):
            claim_subject(verb, tree)
            settle_gerund(verb, tree)
            if tree.grammar.null_subjects and (finite := _finite(verb)):
                settle_person(verb, finite, tree)
                settle_late_noun(verb, finite, tree)
            settle_dative(verb, tree)


def _finite(verb: Node) -> Node | None:
    return next((word for word in (*verb.kids("aux", "cop"), verb) if word.feat("VerbForm") == "Fin"), None)
