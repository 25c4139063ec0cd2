"""Which word is the predicate, and of what kind."""

from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.repairs.edits import make_verb, read_as, swap
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.language.conjugation import readings


def settle_tag(node: Node, tree: Tree) -> None:
    """A word's dependents and its own relation are surer than its tag."""
    if node.upos in ("PRON", "ADV", "ADJ", "INTJ") and not (tree.pronoun(node) or node.cues):
        name = name_sense(node.form, tree.language)
        first_name = name and name.kind == "person" and not name.ambiguous and node.word.text.istitle()
        if first_name or (node.rel == "nsubj" and node.upos in ("ADV", "INTJ") and not node.children):
            node.upos = "PROPN"
    if (
        node.upos == "NOUN"
        and node.rel == "dep"
        and node.kids("det")
        and node.head
        and node.head.upos == "VERB"
    ):
        node.attach(node.head, "obj")
    if (
        node.upos == "NOUN"
        and node.rel == "obj"
        and node.kids("obj")
        and node.head
        and node.head.lemma in tree.grammar.perfect_auxiliaries
    ):
        # Only a verb has an object: "ho cucito tende" is not having a "cucito".
        auxiliary = node.head
        swap(auxiliary, node, "aux")
        auxiliary.upos = "AUX"
    if node.upos not in ("NOUN", "ADJ", "PROPN") or node.kids("cop", "det", "case"):
        return
    found = [one for one in readings(node.word.text, tree.language) if one.spelling == node.word.text.lower()]
    if node.kids("aux") and (forms := [one for one in found if one.slot.verb_form != "Fin"]):
        make_verb(node, max(forms, key=lambda one: one.slot.verb_form == "Part"))
    elif node.kids("obj") and (forms := [one for one in found if one.slot.mood == "Ind"]):
        make_verb(node, forms[0])
        read_as(node, forms)


def promote_verb(node: Node, tree: Tree) -> None:
    """A word that can only be a past tense ("enfermó") describes no noun: the noun before is its subject."""
    noun = node.head
    if (
        node.upos in VERBAL
        or node.rel not in ("amod", "appos", "flat")
        or node.form == node.word.text.lower()
    ):
        return
    pasts = [
        one
        for one in readings(node.word.text, tree.language)
        if one.spelling == node.word.text and one.slot.tense == "Past" and one.slot.person
    ]
    if (
        pasts
        and noun
        and noun.index < node.index
        and not (noun.kids("cop", "case") or noun_sense(node.form, node.form, tree.language))
    ):
        make_verb(node, pasts[0])
        read_as(node, pasts)
        swap(noun, node, "nsubj", keep=("det", "amod", "nmod", "nummod", "flat", "appos"))
        if node.rel == "conj" and node.head and node.head.upos not in VERBAL and node.head.head:
            node.attach(node.head.head, "conj")


def settle_copula(verb: Node, tree: Tree) -> None:
    """ "Estoy harta" is about being fed up, not about being; and the "fui" of "fui al cine" is going."""
    is_cop = verb.rel == "cop" and verb.head
    goals = [verb.head] if is_cop and verb.head else verb.kids("obl", "xcomp", "advcl")
    leads_on = any(
        case.lemma in tree.grammar.direction_prepositions
        for goal in goals
        if not goal.timed
        for case in goal.kids("case", "mark")
    )
    going = [
        found
        for found in readings(verb.word.text, tree.language)
        if tree.tables.frame.get(found.lemma) == "going"
    ]
    if going and leads_on:
        make_verb(verb, going[0])
        if is_cop and goals[0].upos == "VERB":
            swap(goals[0], verb, "xcomp", keep=("mark", "obj", "iobj", "obl", "expl"))
        elif is_cop:
            swap(goals[0], verb, "obl", keep=("case", "det", "amod", "nmod", "nummod", "flat"))
    elif verb.upos == "VERB":
        adjective = next(
            (word for word in verb.kids("xcomp") if word.upos == "ADJ" and not word.kids("cop")), None
        )
        if adjective:
            swap(verb, adjective, "cop")
            verb.upos = "AUX"


def settle_gerund(verb: Node, tree: Tree) -> None:
    """What was stopped in "stopped smoking" is an action, though the word is a noun too."""
    following = tree.after(verb)
    if (
        tree.tables.frame.get(verb.lemma) in ("stop", "aspect")
        and following
        and following in verb.kids("obj", "xcomp")
    ):
        gerunds = [
            found for found in readings(following.form, tree.language) if found.slot.verb_form == "Ger"
        ]
        if gerunds and following.upos == "NOUN":
            make_verb(following, gerunds[0])
            following.attach(verb, "xcomp")


def return_copula(node: Node) -> None:
    """A copula that hangs on the subject belongs to the subject's predicate."""
    predicate = node.head.head if node.rel == "cop" and node.head and node.head.rel == "nsubj" else None
    if predicate and predicate.upos not in VERBAL and not predicate.kids("cop"):
        node.attach(predicate, "cop")
