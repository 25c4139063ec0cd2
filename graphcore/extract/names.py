"""Telling names from common nouns, and pairing a name with its role: "my sister Anna"."""

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.names import name_sense, place_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.table import Sense
from graphcore.extract.tree import Node, Tree
from graphcore.language.conjugation import readings

SYLLABLE = 3
"""In letters."""


def is_name(node: Node, tree: Tree) -> bool:
    if node.upos not in ("PROPN", "NOUN", "X", "ADJ"):
        return False
    sense, known = noun_sense(node.lemma, node.form, tree.language), name_sense(node.form, tree.language)
    if sense and _is_common_here(node, sense, bool(known), tree):
        return False
    if node.upos != "PROPN":
        return bool(
            known and not known.ambiguous and not node.kids("det") and (node.upos != "ADJ" or not sense)
        )
    if node.word.text.islower() and not known:
        # With no capital to go by, an unknown word is a name only if it is no common noun or stray syllable.
        cut_verb = any(readings(node.form + vowel, tree.language) for vowel in ("", "o", "e"))
        return not (sense or cut_verb or node.kids("det") or node.cues) and len(node.form) > SYLLABLE
    return not (named_type(node.form, tree.language) or (possessor_of(node, tree) and sense))


def _is_common_here(node: Node, sense: Sense, also_a_name: bool, tree: Tree) -> bool:
    """ "Mum" is no name, nor "abril" unless she takes part, nor a noun capitalised by its place."""
    takes_part = node.rel == "nsubj" or node.preposition in tree.grammar.company_prepositions
    if sense.relationship or (
        sense.kind == "time" and (not also_a_name or (node.word.text.islower() and not takes_part))
    ):
        return True
    opens = node.index == tree.parse.sentences[node.sentence][0]
    return opens and sense.kind != "person" and not (also_a_name or node.kids("flat"))


def is_person(node: Node, tree: Tree) -> bool:
    if pronoun := tree.pronoun(node):
        return pronoun.refers_to != "thing"
    if is_name(node, tree):
        if names_a_place(node, tree):
            return False
        return not place_sense(node.form, tree.language) or _first_name(node, tree)
    sense = noun_sense(node.lemma, node.form, tree.language, owned=bool(possessor_of(node, tree)))
    return bool(sense and sense.kind == "person")


def names_a_place(name: Node, tree: Tree) -> bool:
    """ "The port of Bueu" and "St Peter's church" are nobody's, unlike "il paese di Anna"."""
    grammar, noun = tree.grammar, name.head
    if noun is None or name.rel != "nmod":
        return False
    if any(word.form in grammar.saints for word in tree.nodes[max(0, name.index - 1) : name.index + 1]):
        return True
    return (
        noun.lemma in grammar.named_places and name.preposition in grammar.of and not _first_name(name, tree)
    )


def possessor_of(noun: Node, tree: Tree) -> Node | None:
    for child in noun.children:
        if child.dep in ("nmod:poss", "det:poss") or (
            child.form in tree.tables.possessive
            and child.rel in ("det", "amod", "nmod")
            and not child.preposition
        ):
            return child
    return None


def name_beside(noun: Node, tree: Tree) -> Node | None:
    if not _may_bear_a_name(noun, tree):
        return None
    if (following := tree.after(noun)) and _adjoins(noun, following, tree):
        return following
    names = [child for child in noun.children if child.index > noun.index and _beside(noun, child)]
    # "A brother, Neil, and…", which parsers take for a list.
    introduced = any(word.form in tree.grammar.indefinite_articles for word in noun.kids("det"))
    names += [
        word
        for word in noun.kids("conj")
        if introduced and word.index == noun.index + 2 and not word.kids("cc")
    ]
    # "A carer called Maureen", "un'amica che si chiama Lia", "un cane di nome Leo".
    naming = [
        word
        for word in noun.kids("acl", "nmod", "amod")
        if word.lemma in tree.grammar.naming and not word.kids("iobj")
    ]
    passive = [word for word in naming if word.feat("VerbForm") != "Fin" or word.kids("expl")]
    names += [name for word in passive for name in word.children if name.index == word.index + 1]
    return next((name for name in names if is_name(name, tree)), None)


def role_beside(name: Node, tree: Tree) -> Node | None:
    before = [word for word in tree.nodes[name.index - 1 : name.index] if _adjoins(word, name, tree)]
    nouns = (*before, *(child for child in name.children if _beside(name, child)))
    return next((noun for noun in nouns if _may_bear_a_name(noun, tree)), None)


def name_parts(name: Node, tree: Tree) -> list[Node]:
    siblings = [word for word in tree.nodes[name.index + 1 : name.index + 2] if word.rel == "flat"]
    saints = [word for word in tree.nodes[name.index - 1 : name.index] if word.form in tree.grammar.saints]
    parts = [part for part in (*name.kids("flat", "compound", "amod"), *siblings) if is_name(part, tree)]
    return sorted({name, *saints, *parts}, key=lambda part: part.index)


def _first_name(node: Node, tree: Tree) -> bool:
    sense = name_sense(node.form, tree.language)
    return bool(sense and sense.kind == "person")


def _beside(node: Node, other: Node) -> bool:
    """Whether two nouns stand in apposition, however the parser joined them."""
    if (other.preposition and other.index > node.index) or any(
        case.index > other.index for case in other.kids("case")
    ):
        return False
    joined = (
        other.head is node and other.rel in ("appos", "flat", "compound", "nmod") and other.dep != "nmod:poss"
    )
    return joined and not (other.preposition and other.index < node.index and other.rel == "nmod")


def _adjoins(noun: Node, name: Node, tree: Tree) -> bool:
    """ "My son Liam", whatever the parser made of it; but not "I told my son Liam's secret"."""
    if name.index != noun.index + 1 or name.sentence != noun.sentence or name.kids("case"):
        return False
    own_clause = name.rel == "nsubj" and noun.head not in (name, name.head)
    return _first_name(name, tree) and is_name(name, tree) and not own_clause


def _may_bear_a_name(noun: Node, tree: Tree) -> bool:
    sense = noun_sense(noun.lemma, noun.form, tree.language, owned=True)
    if not sense or sense.plural or noun.feat("Number") == "Plur" or noun.upos not in ("NOUN", "PROPN"):
        return False
    return sense.kind in ("person", "animal") and not is_name(noun, tree)
