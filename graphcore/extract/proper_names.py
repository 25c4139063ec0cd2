"""Tells names from common nouns, finds a name's words, and pairs it with its role: "my sister Anna"."""

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.medicines import is_only_a_medicine
from graphcore.extract.lexicon.names import name_sense, place_sense, titles
from graphcore.extract.lexicon.people import roles
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.table import Sense
from graphcore.extract.tree import Node, Tree, possessor_of
from graphcore.language.conjugation import readings

PERSONHOOD = 0.4
"""From this probability of the tagger's, a noun or a name means an individual in the patient's life."""
PERSONHOOD_IN_PASSING = 0.75
"""The same, to list a word that is no subject. Most false people are such words."""
PERSONHOOD_OF_OBJECT = 0.08
"""The same, for a first name as a direct object, which the tagger underrates: "I visited Helen"."""
SYLLABLE = 3
"""An unknown lower-case word of at most this many letters is taken for a stray syllable."""


def set_personhood(word: Node, probability: float, tree: Tree) -> None:
    """Note how likely the tagger finds it that the word names a person. A medicine's name never does.

    It may still be a surname: "Anna Ferro".
    """
    may_count = probability >= min(PERSONHOOD, PERSONHOOD_IN_PASSING) and word.rel != "flat"
    word.personhood = 0.0 if may_count and is_only_a_medicine(word.form, tree.language) else probability


def is_tagged_a_person(word: Node) -> bool:
    return word.personhood is not None and word.personhood >= PERSONHOOD


def is_name(node: Node, tree: Tree) -> bool:
    """Whether the word is a name, or the title before one."""
    return is_title(node, tree) or _is_a_name_itself(node, tree)


def _is_a_name_itself(node: Node, tree: Tree) -> bool:
    if node.upos not in ("PROPN", "NOUN", "X", "ADJ") or node.form.rstrip(".") in titles(tree.language):
        return False
    if node.word.text.islower() and (node.form in tree.tables.possessive or _capitalises_names(tree)):
        return False
    sense, known = noun_sense(node.lemma, node.form, tree.language), name_sense(node.form, tree.language)
    if sense and _is_common_here(node, sense, bool(known), tree):
        return False
    if is_tagged_a_person(node) and (known or not sense):
        return bool(known) or not (
            possessor_of(node, tree) or (node.kids("det") and node.word.text.islower())
        )
    if node.upos != "PROPN":
        return bool(
            known and not known.ambiguous and not node.kids("det") and (node.upos != "ADJ" or not sense)
        )
    if node.word.text.islower() and not known:
        # With no capital to go by, an unknown word is a name only if it is no common noun or stray syllable.
        cut_verb = any(readings(node.form + vowel, tree.language) for vowel in ("", "o", "e"))
        return not (sense or cut_verb or node.kids("det") or node.cues) and len(node.form) > SYLLABLE
    return not (named_type(node.form, tree.language) or (possessor_of(node, tree) and sense))


def _capitalises_names(tree: Tree) -> bool:
    """Whether the turn is written with care, so that a word in lower case is no name."""
    words = tree.parse.words
    is_punctuated = words[-1].upos == "PUNCT" and len(tree.parse.sentences) > 1
    return is_punctuated and not any(words[start].text.islower() for start, _ in tree.parse.sentences)


def _is_common_here(node: Node, sense: Sense, also_a_name: bool, tree: Tree) -> bool:
    """Whether a word is a common noun despite its tag: "Mum", a month, or a noun that opens a sentence."""
    takes_part = node.rel == "nsubj" or node.preposition in tree.grammar.company_prepositions
    is_a_role = sense.relationship or (sense.concept in roles() and bool(node.kids("det")))
    if is_a_role or (
        sense.kind == "time" and (not also_a_name or (node.word.text.islower() and not takes_part))
    ):
        return True
    is_named = node.upos == "PROPN" and is_tagged_a_person(node)
    opens = any(node.index == start for start, _ in tree.parse.sentences)
    return opens and sense.kind != "person" and not (also_a_name or node.kids("flat") or is_named)


def is_title(node: Node, tree: Tree) -> bool:
    """Whether the word is a title with a name after it: "Mrs Okafor", and not "my sister Anna"."""
    name = tree.after(node) if node.form.rstrip(".") in titles(tree.language) else None
    if name is None or node.upos == "VERB" or not _is_a_name_itself(name, tree):
        return False
    role = noun_sense(node.lemma, node.form, tree.language, owned=True)
    if role and role.kin and (possessor_of(node, tree) or possessor_of(name, tree)):
        return False
    role = noun_sense(node.lemma, node.form, tree.language)
    return not (role and role.kin) or node.word.text.istitle()


def is_a_persons_name(name: Node, tree: Tree) -> bool:
    """In a turn that is not tagged, only a titled name and the first names of the lexicon are."""
    if any(is_title(word, tree) for word in tree.nodes[max(0, name.index - 1) : name.index + 1]):
        return True
    return _first_name(name, tree) if name.personhood is None else is_tagged_a_person(name)


def _first_name(node: Node, tree: Tree) -> bool:
    sense = name_sense(node.form, tree.language)
    return bool(sense and sense.kind == "person")


def names_a_place(parts: list[Node], tree: Tree) -> bool:
    """Whether the words before a name make it a place's: "St Luke's", "via Verdi", "in Florence"."""
    first = parts[0]
    if first.preposition in tree.grammar.place_prepositions and place_sense(tree.said(parts), tree.language):
        return True
    noun = tree.nodes[first.index - 1] if first.index and first.rel != "nsubj" else None
    sense = noun_sense(noun.lemma, noun.form, tree.language) if noun and noun.upos == "NOUN" else None
    if sense and sense.kind in ("place", "organisation"):
        # Speech with no punctuation may put a person there: "ho portato a casa maria".
        return len(parts) > 1 or not is_tagged_a_person(first)
    return len(parts) > 1 and first.form in tree.grammar.saints


def name_parts(name: Node, tree: Tree) -> list[Node]:
    """The words of the name, in order, with its title."""
    first = last = name.index + is_title(name, tree)
    while first and _are_one_name(tree.nodes[first - 1], tree.nodes[first], tree):
        first -= 1
    while last + 1 < len(tree.nodes) and _are_one_name(tree.nodes[last], tree.nodes[last + 1], tree):
        last += 1
    joined = [part for part in name.kids("flat", "compound", "amod") if is_name(part, tree)]
    parts = sorted({*tree.nodes[first : last + 1], *joined}, key=lambda part: part.index)
    before = tree.nodes[parts[0].index - 1 : parts[0].index]
    return [word for word in before if word.form in tree.grammar.saints or is_title(word, tree)] + parts


def _are_one_name(left: Node, right: Node, tree: Tree) -> bool:
    """Whether the parser joined two adjacent words, or the second is a surname: not "told Anna Tom left"."""
    is_surname = is_tagged_a_person(right) and right.word.text.istitle() and not _first_name(right, tree)
    is_joined = right.rel == "flat" or (left.rel == "compound" and left.head is right) or is_surname
    return (
        is_joined
        and left.sentence == right.sentence
        and all(_is_a_name_itself(one, tree) for one in (left, right))
    )


def name_beside(noun: Node, tree: Tree) -> Node | None:
    """The name that goes with a role: "my sister ANNA", "a carer called MAUREEN"."""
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
    names += [word for word in _siblings(noun) if _is_explained_by(word, noun, tree)]
    return next((name for name in names if is_name(name, tree)), None)


def role_beside(name: Node, tree: Tree) -> Node | None:
    """The role that goes with a name: "my SISTER Anna"."""
    first = name_parts(name, tree)[0]
    before = [word for word in tree.nodes[first.index - 1 : first.index] if _adjoins(word, first, tree)]
    after = [word for word in _siblings(name) if _is_explained_by(name, word, tree)]
    nouns = (*before, *after, *(child for child in name.children if _beside(name, child)))
    return next((noun for noun in nouns if _may_bear_a_name(noun, tree)), None)


def _siblings(word: Node) -> list[Node]:
    return word.head.children if word.head else []


def _is_explained_by(name: Node, noun: Node, tree: Tree) -> bool:
    """Whether a subject between commas takes up the name before it: "Jean, my wife, was a nurse"."""
    if (name.rel, noun.rel) != ("dislocated", "nsubj") or name.preposition:
        return False
    commas = [word.index for word in tree.nodes[name.index : noun.index + 2] if word.form == ","]
    return len(commas) == 2 and commas[1] == noun.index + 1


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
    """Whether a person's name directly follows its role: "my son Liam", not "told my son Liam's secret"."""
    if name.index != noun.index + 1 or name.sentence != noun.sentence or name.kids("case"):
        return False
    own_clause = name.rel == "nsubj" and noun.head not in (name, name.head)
    is_a_persons = _first_name(name, tree) or is_a_persons_name(name, tree)
    return is_a_persons and is_name(name, tree) and not own_clause


def _may_bear_a_name(noun: Node, tree: Tree) -> bool:
    if noun.upos not in ("NOUN", "PROPN") or noun.feat("Number") == "Plur":
        return False
    sense = noun_sense(noun.lemma, noun.form, tree.language, owned=True)
    if sense is None:
        return is_tagged_a_person(noun) and not is_name(noun, tree)
    return sense.kind in ("person", "animal") and not sense.plural and not is_name(noun, tree)
