"""Mend the slips that any parser makes on chat, where the grammar leaves no doubt."""

from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.noun_phrases import is_name, is_person, possessor_of
from graphcore.extract.tree import NOMINAL, Node, Tree


def repair(tree: Tree) -> None:
    for node in tree.nodes:
        if node.upos == "VERB" and node.lemma in tree.grammar.copulas:
            _make_copula(node)
    for verb in tree.nodes:
        if verb.upos == "VERB" and tree.grammar.null_subjects:
            _settle_subject(verb, tree)


def _make_copula(verb: Node) -> None:
    """ "Estoy harta" is about being fed up, not about being."""
    adjective = next(
        (word for word in verb.kids("xcomp") if word.upos == "ADJ" and not word.kids("cop")), None
    )
    if adjective:
        adjective.attach(verb.head, verb.dep)
        for child in list(verb.children):
            child.attach(adjective, child.dep)
        verb.attach(adjective, "cop")
        verb.upos = "AUX"


def _settle_subject(verb: Node, tree: Tree) -> None:
    """A noun after a third-person verb may be its subject ("me llamó mi prima") or not ("se rompió el pie")."""
    finite = next((word for word in (*verb.kids("aux"), verb) if word.feat("VerbForm") == "Fin"), None)
    if finite is None or finite.feat("Person") != "3":
        return
    clitics = [pronoun for word in verb.children if (pronoun := tree.pronoun(word)) and pronoun.clitic]
    nouns = [
        word
        for word in verb.kids("nsubj", "obj")
        if word.upos in NOMINAL and not word.timed and not tree.is_clitic(word)
    ]
    if len(nouns) != 1 or nouns[0].index < verb.index or nouns[0].preposition:
        return
    noun = nouns[0]
    if noun.rel == "nsubj":
        if noun.lemma in tree.grammar.body_parts and [pronoun.reflexive for pronoun in clitics] == [True]:
            noun.attach(verb, "obj")
    elif _agrees(noun, finite) and _can_only_be_subject(noun, verb, tree, has_object=bool(clitics)):
        noun.attach(verb, "nsubj")


def _agrees(noun: Node, finite: Node) -> bool:
    plural = noun.feat("Number") == "Plur" or bool(noun.kids("conj"))
    return plural == (finite.feat("Number") == "Plur")


def _can_only_be_subject(noun: Node, verb: Node, tree: Tree, *, has_object: bool) -> bool:
    grammar = tree.grammar
    if verb.lemma in grammar.experiencer or verb.lemma in grammar.intransitive:
        return True
    sense = noun_sense(noun.lemma, noun.form, tree.language, owned=True)
    definite = is_name(noun, tree) or (possessor_of(noun, tree) and sense and sense.relationship)
    unmarked = grammar.marks_personal_objects and verb.lemma not in grammar.having
    return bool(definite and is_person(noun, tree) and (unmarked or has_object))
