"""Relabels the Spanish AnCora treebank where its conventions differ from the other treebanks'."""

from graphcore.language.morphology import morphology
from graphcore.model.text import fold
from training.parser.trees import UNKNOWN, Node, Tree, children

_DATIVES = ("le", "les", "me", "te", "nos", "os")
_LINKS = {"donde": ("ADV", "advmod"), "cuando": ("SCONJ", "mark")}


def from_ancora(treebank: list[Tree]) -> list[Tree]:
    """Return the trees relabelled, less the few that take a verb such as "ir" for an auxiliary."""
    auxiliaries = morphology("es").auxiliaries
    kept = [tree for tree in treebank if all(node.lemma in auxiliaries for node in tree if node.dep == "aux")]
    for tree in kept:
        for node in tree:
            _retag(node)
            if node.head:
                _relabel_object(tree, node, node.head)
                _relabel_clause(tree, node, node.head)
                _relabel_ago(tree, node)
    return kept


def _retag(node: Node) -> None:
    if node.lemma == "haber" and node.dep != "aux":
        node.upos = "VERB"
    elif node.upos == "NOUN" and node.form.isdigit():
        node.upos = "NUM"
    elif node.upos == "PRON" and node.dep == "obl" and node.lemma in _LINKS:
        (node.upos, node.dep), node.feats = _LINKS[node.lemma], {}
    elif node.lemma == "como" and node.dep == "mark" and node.head and node.head.upos in ("NOUN", "PROPN"):
        node.upos, node.dep = UNKNOWN, "case|mark"


def _relabel_object(tree: Tree, node: Node, head: Node) -> None:
    """AnCora calls nearly any complement an object: agents, datives and those with a preposition too."""
    prepositions = [case.lemma for case in children(tree, node, "case")]
    if node.dep == "compound" and prepositions and head.upos != "VERB":
        node.dep = "nmod"
    if node.dep not in ("obj", "iobj"):
        return
    if "por" in prepositions and head.feats.get("VerbForm") == "Part":
        node.dep = "obl:agent"
    elif prepositions:
        node.dep = "obj|obl" if node.dep == "obj" and prepositions == ["a"] else "obl"
    elif fold(node.form) in _DATIVES:
        node.dep = "obl:arg"
    elif fold(node.form) == "se":
        node.dep = (
            "iobj|expl"
            if any(one.upos == "PRON" for one in children(tree, head, "obj") if one is not node)
            else "expl"
        )


def _relabel_clause(tree: Tree, node: Node, head: Node) -> None:
    """Mark passives and relative clauses, and make the infinitive in "tiene que ir" a complement."""
    if node.dep == "aux" and node.lemma == "ser" and head.feats.get("VerbForm") == "Part":
        node.dep = "aux:pass"
        for subject in children(tree, head, "nsubj"):
            subject.dep = "nsubj:pass"
    elif node.dep == "expl:pass":
        for subject in children(tree, head, "nsubj"):
            subject.dep = "nsubj|nsubj:pass"
    elif node.dep == "acl" and any(
        "Rel" in one.feats.get("PronType", "") or one.lemma == "donde" for one in children(tree, node)
    ):
        node.dep = "acl:relcl"
    elif node.dep == "cc" and node.lemma == "que" and head.head and head.head.lemma in ("tener", "haber"):
        node.dep, head.dep = "mark", "xcomp"


def _relabel_ago(tree: Tree, verb: Node) -> None:
    """Make "hace" a preposition in "llegó hace dos años"."""
    spans = children(tree, verb, "obj")
    if fold(verb.form) != "hace" or verb.dep != "advcl" or len(spans) != 1:
        return
    if children(tree, verb, "nsubj", "expl", "ccomp") or any(
        mark.upos != "ADP" for mark in children(tree, verb, "mark")
    ):
        return
    span = spans[0]
    span.head, span.dep = verb.head, "obl"
    for node in children(tree, verb):
        node.head, node.dep = span, "case" if node.dep == "mark" else node.dep
    verb.head, verb.dep, verb.upos, verb.feats = span, "case", "ADP", {}
