"""What a noun phrase says about the entity that it names (Personal Space Graph: the nodes)."""

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.names import name_sense, place_sense
from graphcore.extract.lexicon.remote import remote_concept
from graphcore.extract.lexicon.senses import noun_sense, phrase_sense
from graphcore.extract.lexicon.settings import LexiconSettings
from graphcore.extract.lexicon.table import Sense
from graphcore.extract.names import (
    SYLLABLE,
    is_name,
    is_person,
    name_beside,
    name_parts,
    names_a_place,
    possessor_of,
    role_beside,
)
from graphcore.extract.tree import Node, Tree
from graphcore.model.personal import EntityKind, Gender

_PHRASE_REACH = 4


class Description(Struct, frozen=True):
    kind: EntityKind
    noun: str | None = None
    sense: Sense | None = None
    concept: str | None = None
    proper_name: str | None = None
    owner_id: str | None = None
    qualifier: str | None = None
    gender: Gender | None = None
    plural: bool = False
    indefinite: bool = False

    @property
    def relationship(self) -> bool:
        return bool(self.sense and self.sense.relationship)

    def named(self, name: "Description") -> "Description":
        return replace(self, proper_name=name.proper_name, gender=self.gender or name.gender)


class NounPhrase(Struct, frozen=True):
    description: Description
    head: Node
    """The common noun if there is one, else the name."""
    possessor: Node | None
    parts: frozenset[Node]
    """The words that name it, which are no participants of their own."""


def read_noun_phrase(node: Node, tree: Tree, settings: LexiconSettings) -> NounPhrase | None:
    """None for a word that names no entity: "thing", "a while", a number."""
    name, noun = (node, role_beside(node, tree)) if is_name(node, tree) else (name_beside(node, tree), node)
    common = _common(noun, tree, settings) if noun else None
    if name is None:
        return common
    parts = name_parts(name, tree)
    proper = _proper(name, parts, tree)
    if common is None:
        return NounPhrase(proper, name, None, frozenset(parts))
    return replace(common, description=common.description.named(proper), parts=common.parts.union(parts))


def _common(noun: Node, tree: Tree, settings: LexiconSettings) -> NounPhrase | None:
    possessor = possessor_of(noun, tree) or _owner_after_of(noun, tree)
    first = max(0, noun.index - _PHRASE_REACH)
    forms = [node.word.text for node in tree.nodes[first : noun.index + _PHRASE_REACH + 1]]
    if phrase := phrase_sense(forms, noun.index - first, tree.language, owned=bool(possessor)):
        sense: Sense | None = phrase.sense
        parts = tree.nodes[first + phrase.start : first + phrase.end]
        possessor = possessor or next(filter(None, (possessor_of(part, tree) for part in parts)), None)
        concept = phrase.sense.concept
    else:
        sense = noun_sense(noun.lemma, noun.form, tree.language, owned=bool(possessor))
        modifiers = [] if sense and sense.kind == "person" else _classifiers(noun, tree)
        if _names_nothing(noun, sense, tree, owned=bool(possessor), classified=bool(modifiers)):
            return None
        parts = [noun, *modifiers, *(case for word in modifiers for case in word.kids("case"))]
        concept = " ".join(_concept(word, tree, settings) for word in [*modifiers, noun])
    kind: EntityKind = sense.kind if sense and sense.kind != "time" else "thing"
    if kind == "thing" and named_type(noun.lemma, tree.language):
        kind = "event"
    qualifiers = (
        tree.tables.qualifier.get(word.form) for word in noun.kids("amod", "det") if word not in parts
    )
    description = Description(
        kind,
        tree.said(parts).lower() if not noun.word.text.isupper() else tree.said(parts),
        sense,
        concept,
        qualifier=next(filter(None, qualifiers), None) if kind == "person" else None,
        gender=(sense.gender if sense else None) or _grammatical_gender(noun),
        plural=_is_plural(noun, concept, tree) or bool(sense and sense.plural),
        indefinite=any(word.form in tree.grammar.indefinite_articles for word in noun.kids("det", "nummod")),
    )
    return NounPhrase(description, noun, possessor, frozenset(parts))


def _names_nothing(noun: Node, sense: Sense | None, tree: Tree, *, owned: bool, classified: bool) -> bool:
    """A stray syllable, a time, or a vague word such as "thing" or the "course" of "of course"."""
    stray = not sense and len(noun.form) <= SYLLABLE and noun.word.text.islower() and not noun.children
    if stray or not any(letter.isalpha() for letter in noun.form):
        return True
    grammar, verb, is_time = tree.grammar, noun.head, bool(sense and sense.kind == "time")
    doer = (
        noun.rel == "nsubj" and noun.kids("amod") and sense and not is_time and verb and verb.upos == "VERB"
    )
    if classified or doer:
        return False
    liked = verb is not None and noun.rel != "obl" and tree.tables.frame.get(verb.lemma) == "like"
    bare = not owned and bool(noun.preposition or not noun.kids("det", "nmod:poss"))
    only_a_time = is_time and not (owned or liked or named_type(noun.lemma, tree.language))
    return noun.lemma in grammar.vague_nouns or (bare and noun.lemma in grammar.vague_alone) or only_a_time


def _is_plural(noun: Node, concept: str, tree: Tree) -> bool:
    """The article and a numeral are surer than the noun's own tag."""
    number = next(filter(None, (word.feat("Number") for word in (*noun.kids("det"), noun))), None)
    numerals = [word.form for word in noun.kids("nummod") if word.index < noun.index]
    counted = any(form != "1" and form not in tree.grammar.indefinite_articles for form in numerals)
    singular = noun_sense(noun.form[:-1], noun.form[:-1], tree.language) if noun.form.endswith("s") else None
    return (
        number == "Plur"
        or counted
        or bool(singular and singular.relationship and singular.concept == concept)
    )


def _concept(noun: Node, tree: Tree, settings: LexiconSettings) -> str:
    if sense := noun_sense(noun.lemma, noun.form, tree.language):
        return sense.concept
    common = noun.upos == "NOUN" and noun.word.text.islower()
    return (common and remote_concept(noun.word.lemma, tree.language, settings)) or noun.lemma


def _grammatical_gender(noun: Node) -> Gender | None:
    """The article's comes first: "la collega", "la moto"."""
    return next(filter(None, (word.gender for word in (*noun.kids("det"), noun))), None)


def _classifiers(noun: Node, tree: Tree) -> list[Node]:
    """The nouns that say what sort it is: "PANIC attack", "attacco di PANICO"."""
    bare = [
        child
        for child in noun.kids("nmod")
        if child.preposition in tree.grammar.of and child.upos == "NOUN" and len(child.children) == 1
        if child.children[0].form in tree.grammar.of and noun.lemma not in tree.grammar.vague_nouns
    ]
    compounds = [child for child in noun.kids("compound") if child.index < noun.index]
    return [word for word in compounds + bare if not is_person(word, tree)]


def _owner_after_of(noun: Node, tree: Tree) -> Node | None:
    if f"noun {noun.lemma}" in tree.tables.frame:
        return None
    owners = (child for child in noun.kids("nmod") if child.preposition in tree.grammar.of)
    return next((owner for owner in owners if is_person(owner, tree)), None)


def _proper(name: Node, parts: list[Node], tree: Tree) -> Description:
    said = tree.said(parts)
    said = said.title() if said.islower() else said
    sense, place = name_sense(said, tree.language), place_sense(said, tree.language)
    if names_a_place(name, tree):
        return Description("place", concept=place.concept if place else None, proper_name=said)
    grammar = tree.grammar
    first = name.head if name.rel == "conj" and name.head and not name.preposition else name
    located = first.preposition in grammar.place_prepositions
    moving = first.head and tree.tables.frame.get(first.head.lemma) in ("motion", "going")
    heading = first.preposition in grammar.direction_prepositions and first.rel != "obj"
    if place and (located or (heading and moving) or (sense and sense.kind == "place")):
        return Description("place", concept=place.concept, proper_name=said)
    last = noun_sense(parts[-1].lemma, parts[-1].form, tree.language) if len(parts) > 1 else None
    if last and last.kind in ("place", "organisation") and (located or name.kids("det")):
        return Description(last.kind, proper_name=said)  # "At the Albert Hall".
    if sense and not (located and name.kids("det")):
        return Description("person", proper_name=said, gender=sense.gender)
    if located or (heading and (moving or first.preposition not in grammar.personal_prepositions)):
        return Description("place", proper_name=said)
    common = noun_sense(name.lemma, name.form, tree.language)
    if name.kids("det") or said.isupper() or (common and common.kind not in ("person", "animal")):
        return Description(common.kind if common and common.kind != "time" else "thing", proper_name=said)
    return Description("person", proper_name=said, gender=_grammatical_gender(name))
