"""Makes the treebanks' news sound like a patient: short clauses, no subject, the first person and clitics."""

from random import Random

from graphcore.language.conjugation import conjugate
from graphcore.model.parse import Language
from graphcore.model.text import fold
from training.parser.trees import Node, Tree, base_label, children, clone, subtree, without

_PERSONS = {"Sing": (1, 1, 1, 1, 2, 3, 3), "Plur": (1, 1, 3)}
_CLITICS = {
    "it": {(1, "Sing"): "mi", (2, "Sing"): "ti", (1, "Plur"): "ci"},
    "es": {(1, "Sing"): "me", (2, "Sing"): "te", (1, "Plur"): "nos"},
}
_OBJECTS = {"it": ("mi", "mi", "ti", "lo", "la", "li"), "es": ("me", "me", "te", "lo", "la", "los")}
_REFLEXIVES = ("si", "se")
_OPTIONAL = ("nmod", "acl", "appos", "advcl", "parataxis", "amod", "conj")


def spoken(tree: Tree, language: Language, random: Random) -> Tree:
    """Return a copy of a tree, changed at random to sound like speech."""
    tree = clone(tree)
    if random.random() < 0.5:
        tree = _pruned(tree, random)
    if random.random() < 0.25:
        tree = _one_clause(tree, random)
    for verb in [node for node in tree if _finite(tree, node)]:
        if verb not in tree:
            continue
        if language == "en":
            tree = _diary_style(tree, verb, random)
            continue
        if random.random() < 0.7:
            tree = _without_subject(tree, verb, language, random)
        if random.random() < 0.15:
            tree = _with_clitic_object(tree, verb, language, random)
    return tree


def _finite(tree: Tree, head: Node) -> Node | None:
    """Find the word of a clause that agrees with its subject."""
    carriers = [*children(tree, head, "aux", "cop"), *([] if base_label(head) in ("aux", "cop") else [head])]
    return next((node for node in carriers if node.feats.get("VerbForm") == "Fin"), None)


def _pruned(tree: Tree, random: Random) -> Tree:
    for node in list(tree):
        if (
            node in tree
            and base_label(node) in _OPTIONAL
            and node.dep != "nmod:poss"
            and random.random() < 0.35
        ):
            tree = without(tree, subtree(tree, node))
    return tree


def _one_clause(tree: Tree, random: Random) -> Tree:
    clauses = [
        node for node in tree if base_label(node) in ("ccomp", "advcl", "conj") and _finite(tree, node)
    ]
    if not clauses:
        return tree
    top = random.choice(clauses)
    top.head, top.dep = None, "root"
    links = [part for node in children(tree, top, "mark", "cc", "punct") for part in subtree(tree, node)]
    return without(subtree(tree, top), links)


def _diary_style(tree: Tree, verb: Node, random: Random) -> Tree:
    subjects = [node for node in children(tree, verb, "nsubj") if node.lemma == "I" and node.space]
    if verb.head is None and subjects and not children(tree, subjects[0]) and random.random() < 0.4:
        return without(tree, subjects)
    return tree


def _without_subject(tree: Tree, verb: Node, language: Language, random: Random) -> Tree:
    subjects, finite = children(tree, verb, "nsubj"), _finite(tree, verb)
    if not finite or len(subjects) != 1 or base_label(verb) == "acl" or finite.feats.get("Person") != "3":
        return tree
    subject, number = subjects[0], finite.feats.get("Number", "")
    if (
        tree.index(subject) > tree.index(finite)
        or number not in _PERSONS
        or subject.feats.get("PronType") == "Rel"
    ):
        return tree
    person = random.choice(_PERSONS[number])
    imperfect = finite.feats.get("Mood") == "Ind" and finite is verb and random.random() < 0.15
    sharing = [node for node in children(tree, verb, "conj") if not children(tree, node, "nsubj")]
    for clause in (verb, *sharing):
        agreeing = _finite(tree, clause)
        if agreeing and _reconjugate(agreeing, person, number, imperfect, language) and person != 3:
            for governed in (clause, *children(tree, clause, "xcomp")):
                for clitic in children(tree, governed, "expl"):
                    if fold(clitic.form) in _REFLEXIVES:
                        clitic.form, clitic.feats = _CLITICS[language][person, number], {}
    return without(tree, subtree(tree, subject))


def _reconjugate(verb: Node, person: int, number: str, imperfect: bool, language: Language) -> bool:
    tense = "Imp" if imperfect else verb.feats.get("Tense")
    form = conjugate(verb.lemma, language, tense, person, number, verb.feats.get("Mood", "Ind"))
    if form:
        verb.form = form
        verb.feats |= {"Person": str(person), "Number": number} | ({"Tense": tense} if tense else {})
    return form is not None


def _with_clitic_object(tree: Tree, verb: Node, language: Language, random: Random) -> Tree:
    objects, finite = children(tree, verb, "obj"), _finite(tree, verb)
    if not finite or len(objects) != 1 or objects[0].upos == "PRON" or children(tree, verb, "expl", "iobj"):
        return tree
    if verb.lemma == "haber" or not tree[tree.index(finite) - 1].space:
        return tree
    forms = _OBJECTS[language] if finite.feats.get("Person") == "3" else _OBJECTS[language][3:]
    tree = without(tree, subtree(tree, objects[0]))
    tree.insert(tree.index(finite), Node(random.choice(forms), upos="PRON", dep="obj", head=verb))
    return tree
