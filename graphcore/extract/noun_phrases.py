"""Reads what a noun phrase says about its entity (Personal Space Graph: the nodes)."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.names import name_sense, place_sense, titles
from graphcore.extract.lexicon.people import roles
from graphcore.extract.lexicon.remote import remote_concept
from graphcore.extract.lexicon.senses import noun_sense, phrase_sense
from graphcore.extract.lexicon.settings import LexiconSettings
from graphcore.extract.lexicon.table import Sense
from graphcore.extract.proper_names import (
    PERSONHOOD,
    PERSONHOOD_IN_PASSING,
    PERSONHOOD_OF_OBJECT,
    SYLLABLE,
    is_a_persons_name,
    is_name,
    is_tagged_a_person,
    is_title,
    name_beside,
    name_parts,
    names_a_place,
    role_beside,
)
from graphcore.extract.tree import Node, Tree, possessor_of
from graphcore.model.personal import EntityKind, Gender

_PHRASE_REACH = 4


class Description(Struct, frozen=True):
    """What one mention says about its entity."""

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
    generic: bool = False
    """See `Entity.generic`."""

    @property
    def relationship(self) -> bool:
        return bool(self.sense and self.sense.relationship)

    def named(self, name: "Description") -> "Description":
        return replace(
            self,
            proper_name=name.proper_name,
            gender=self.gender or name.gender,
            generic=self.generic and name.kind != "person",
        )


class NounPhrase(Struct, frozen=True):
    description: Description
    head: Node
    """The common noun if there is one, else the name."""
    possessor: Node | None
    parts: frozenset[Node]
    """The words that name the entity. They are not participants in their own right."""


def read_noun_phrase(node: Node, tree: Tree, settings: LexiconSettings) -> NounPhrase | None:
    """Read the phrase around a noun or a name. None if it names no entity: "thing", "a while", a number."""
    name, noun = (node, role_beside(node, tree)) if is_name(node, tree) else (name_beside(node, tree), node)
    common = _common(noun, tree, settings) if noun else None
    if name is None:
        return common
    parts = name_parts(name, tree)
    proper = _proper(name, parts, tree)
    if common is None:
        if proper.kind == "person":
            proper = replace(proper, qualifier=_origin(name, tree))
        return NounPhrase(proper, name, None, frozenset(parts))
    return replace(common, description=common.description.named(proper), parts=common.parts.union(parts))


def stands_for_kin(word: Node, tree: Tree) -> bool:
    """Whether a possessive with no noun means a family: "i miei", "los míos"."""
    is_alone = word.upos == "PRON" and word.rel != "det" and word.form in tree.tables.possessive
    return is_alone and noun_sense(word.form, word.form, tree.language) is not None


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
        is_a_person = bool(sense and sense.kind == "person")
        modifiers = _role_classifiers(noun, tree) if is_a_person else _classifiers(noun, tree)
        if _names_nothing(noun, sense, tree, owned=bool(possessor), classified=bool(modifiers)):
            return None
        parts = [noun, *modifiers, *(case for word in modifiers for case in word.kids("case"))]
        own_concept = sense.concept if sense else _concept(noun, tree, settings)
        concept = " ".join([*(_concept(word, tree, settings) for word in modifiers), own_concept])
        if sense and sense.relationship and modifiers:
            # A work colleague is a colleague, but a host mother is not one's mother.
            concept = concept if sense.kin else own_concept
            sense = replace(
                sense, kin=False, unique=False, includes=(), plural=sense.plural or sense.collective
            )
    kind: EntityKind = sense.kind if sense and sense.kind != "time" else "thing"
    if kind == "thing" and named_type(noun.lemma, tree.language):
        kind = "event"
    if not sense and any(map(is_tagged_a_person, parts)):
        kind = "person"
    qualifiers = (
        tree.tables.qualifier.get(word.form)
        for word in noun.kids("amod", "det", "compound")
        if word not in parts
    )
    plural = _is_plural(noun, concept, tree) or bool(sense and sense.plural)
    # The tagger judges only individuals, and a relative with a possessive needs no judging.
    is_plain = plural or bool(sense and (sense.collective or (possessor and sense.kin)))
    description = Description(
        kind,
        tree.said(parts).lower() if not noun.word.text.isupper() else tree.said(parts),
        sense,
        concept,
        qualifier=next(filter(None, qualifiers), None) if kind == "person" else None,
        gender=(sense.gender if sense else None) or _grammatical_gender(noun),
        plural=plural,
        indefinite=any(word.form in tree.grammar.indefinite_articles for word in noun.kids("det", "nummod")),
        generic=kind == "person" and not (is_plain or _is_of_the_life(parts)),
    )
    return NounPhrase(description, noun, possessor, frozenset(parts))


def _is_of_the_life(words: Sequence[Node]) -> bool:
    """Whether the words mean someone for the who's-who. A question has no tags, so there a subject does."""
    firsts = (word.head if word.rel == "conj" and word.head else word for word in words)
    is_subject = any(word.rel == "nsubj" for word in firsts)
    needed = PERSONHOOD if is_subject else PERSONHOOD_IN_PASSING
    return any(is_subject if word.personhood is None else word.personhood >= needed for word in words)


def is_nonspecific(phrase: NounPhrase, tree: Tree) -> bool:
    """Whether a person is denied, supposed or wanted: "no brothers", "if a mate rang", "I want kids"."""
    noun, described, verb = phrase.head, phrase.description, phrase.head.head
    if described.kind != "person" or described.proper_name or phrase.possessor or not verb:
        return False
    governors = (verb, verb.head) if verb.rel == "xcomp" and verb.head else (verb,)
    frames = {
        tree.tables.frame.get(word.lemma) for word in governors if word.lemma not in tree.grammar.having
    }
    is_wanted = noun.rel != "nsubj" and not frames.isdisjoint(("wish", "must"))
    is_bare = described.plural and not noun.kids("det") and (is_wanted or verb.lemma in tree.grammar.having)
    if not (described.indefinite or (is_bare and noun.rel == "obj")):
        return any("negation" in word.cues for word in noun.kids("det"))
    return is_wanted or any(
        word.cues & {"negation", "condition"} for word in (*verb.children, *noun.children)
    )


def _names_nothing(noun: Node, sense: Sense | None, tree: Tree, *, owned: bool, classified: bool) -> bool:
    """Whether the noun is a stray syllable, a bare title, a time, or a vague word such as "thing"."""
    stray = not sense and len(noun.form) <= SYLLABLE and noun.word.text.islower() and not noun.children
    is_a_title = noun.form.rstrip(".") in titles(tree.language) and not (sense and sense.concept in roles())
    if stray or is_a_title or not any(letter.isalpha() for letter in noun.form):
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
    """Whether the noun is plural. Its article and numeral are more reliable than its own tag."""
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
    """The article's gender, or else the noun's: "la collega", "la moto"."""
    return _article_gender(noun) or noun.gender


def _article_gender(noun: Node) -> Gender | None:
    return next(filter(None, (word.gender for word in noun.kids("det"))), None)


def _classifiers(noun: Node, tree: Tree) -> list[Node]:
    """The nouns that say what sort it is: "PANIC attack", "attacco di PANICO"."""
    bare = [
        child
        for child in noun.kids("nmod")
        if child.preposition in tree.grammar.of and child.upos == "NOUN" and len(child.children) == 1
        if child.children[0].form in tree.grammar.of and noun.lemma not in tree.grammar.vague_nouns
    ]
    compounds = [child for child in noun.kids("compound") if child.index < noun.index]
    return [
        word for word in compounds + bare if not (is_person(word, tree) or word.lemma in tree.grammar.units)
    ]


def _role_classifiers(noun: Node, tree: Tree) -> list[Node]:
    """The noun just before a word for a person, after its article or possessive: "my HOST mother"."""
    compounds = [word for word in noun.kids("compound") if word.index == noun.index - 1 and not word.aside]
    is_one_phrase = bool(noun.kids("det") or possessor_of(noun, tree))
    return [word for word in compounds if is_one_phrase and word.form not in tree.tables.qualifier]


def _owner_after_of(noun: Node, tree: Tree) -> Node | None:
    if f"noun {noun.lemma}" in tree.tables.frame:
        return None
    owners = (child for child in noun.kids("nmod") if child.preposition in tree.grammar.of)
    return next((owner for owner in owners if is_person(owner, tree)), None)


def _proper(name: Node, parts: list[Node], tree: Tree) -> Description:
    """Describe a name as a person's if the tagger says so, and otherwise as a place's or a thing's.

    A first name that the tagger passes over is still someone's, whom a pronoun may mean: a public figure's.
    """
    said = tree.said(parts)
    said = said.title() if said.islower() else said
    place = place_sense(said, tree.language)
    as_a_place = Description("place", concept=place.concept if place else None, proper_name=said)
    if names_a_place(parts, tree):
        return as_a_place
    sense = name_sense(parts[0].form, tree.language)
    first_name = sense if sense and sense.kind == "person" else None
    gender = _article_gender(parts[0]) or (first_name.gender if first_name else None)
    if is_title(parts[0], tree):
        gender = titles(tree.language)[parts[0].form.rstrip(".")] or _grammatical_gender(parts[0])
    is_object = parts[0].rel == "obj" and (parts[0].personhood or 0) >= PERSONHOOD_OF_OBJECT
    is_company = parts[0].rel == "obl" and parts[0].preposition in tree.grammar.company_prepositions
    if first_name and parts[0].word.text.istitle() and (is_object or is_company):
        return Description("person", proper_name=said, gender=gender)
    if any(is_a_persons_name(part, tree) for part in parts):
        # A titled name is someone's in the life, but in a question it is how the patient is addressed.
        is_titled = is_title(parts[0], tree) and name.personhood is not None
        is_listed = is_titled or _is_of_the_life(parts)
        return Description("person", proper_name=said, gender=gender, generic=not is_listed)
    first = name.head if name.rel == "conj" and name.head and not name.preposition else name
    common = noun_sense(parts[-1].lemma, parts[-1].form, tree.language)
    if not place and common and common.kind in ("place", "organisation"):
        return Description(common.kind, proper_name=said)  # "The Albert Hall".
    locatives = tree.grammar.place_prepositions | tree.grammar.direction_prepositions
    if place or (first.preposition in locatives and first.rel != "obj"):
        return as_a_place
    if first_name and not first_name.ambiguous:
        return Description("person", proper_name=said, gender=gender, generic=True)
    return Description("thing", proper_name=said)


def _origin(name: Node, tree: Tree) -> str | None:
    """Where a person is known from, which tells them from a namesake: "Tom from WORK".

    After a verb, "di" and "de" more often give its topic: "ho parlato con Marco del lavoro".
    """
    opens_clause = name.rel == "nsubj" and name.head is not None and name.index < name.head.index
    for noun in name.kids("nmod"):
        if noun.preposition in tree.grammar.origin_prepositions and noun.upos == "NOUN" and not noun.aside:
            is_origin = opens_clause or noun.preposition not in tree.grammar.of
            return noun.word.text.lower() if is_origin and not is_person(noun, tree) else None
    return None


def is_person(node: Node, tree: Tree) -> bool:
    if pronoun := tree.pronoun(node):
        return pronoun.refers_to != "thing"
    if is_name(node, tree):
        return is_a_persons_name(node, tree)
    sense = noun_sense(node.lemma, node.form, tree.language, owned=bool(possessor_of(node, tree)))
    return bool(sense and sense.kind == "person")


def is_unknown_noun(node: Node, tree: Tree) -> bool:
    """Whether it is a common noun with an article that the lexicon lacks, as it does many trades."""
    has_article = node.upos == "NOUN" and bool(node.kids("det"))
    return has_article and noun_sense(node.lemma, node.form, tree.language) is None
