"""Reads what a noun phrase says about its entity (Personal Space Graph: the nodes).

This includes telling names from common nouns, and pairing a name with its role: "my sister Anna".
"""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.medicines import is_only_a_medicine
from graphcore.extract.lexicon.names import name_sense, place_sense, titles
from graphcore.extract.lexicon.people import roles
from graphcore.extract.lexicon.remote import remote_concept
from graphcore.extract.lexicon.senses import noun_sense, phrase_sense
from graphcore.extract.lexicon.settings import LexiconSettings
from graphcore.extract.lexicon.table import Sense
from graphcore.extract.tree import Node, Tree
from graphcore.language.conjugation import readings
from graphcore.model.personal import EntityKind, Gender

_PHRASE_REACH = 4
PERSONHOOD = 0.4
"""From this probability of the tagger's, a noun or a name means an individual in the patient's life."""
PERSONHOOD_IN_PASSING = 0.75
"""The same, to list a word that is no subject. Most false people are such words."""
PERSONHOOD_OF_OBJECT = 0.08
"""The same, for a first name as a direct object, which the tagger underrates: "I visited Helen"."""
SYLLABLE = 3
"""An unknown lower-case word of at most this many letters is taken for a stray syllable."""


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


def set_personhood(word: Node, probability: float, tree: Tree) -> None:
    """Note how likely the tagger finds it that the word names a person. A medicine's name never does.

    It may still be a surname: "Anna Ferro".
    """
    may_count = probability >= min(PERSONHOOD, PERSONHOOD_IN_PASSING) and word.rel != "flat"
    word.personhood = 0.0 if may_count and is_only_a_medicine(word.form, tree.language) else probability


def is_tagged_a_person(word: Node) -> bool:
    return word.personhood is not None and word.personhood >= PERSONHOOD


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
    is_title = noun.form.rstrip(".") in titles(tree.language) and not (sense and sense.concept in roles())
    if stray or is_title or not any(letter.isalpha() for letter in noun.form):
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
    if _names_a_place(parts, tree):
        return as_a_place
    sense = name_sense(parts[0].form, tree.language)
    first_name = sense if sense and sense.kind == "person" else None
    gender = _article_gender(parts[0]) or (first_name.gender if first_name else None)
    if _is_title(parts[0], tree):
        gender = titles(tree.language)[parts[0].form.rstrip(".")] or _grammatical_gender(parts[0])
    is_object = parts[0].rel == "obj" and (parts[0].personhood or 0) >= PERSONHOOD_OF_OBJECT
    is_company = parts[0].rel == "obl" and parts[0].preposition in tree.grammar.company_prepositions
    if first_name and parts[0].word.text.istitle() and (is_object or is_company):
        return Description("person", proper_name=said, gender=gender)
    if any(_is_a_persons_name(part, tree) for part in parts):
        # A titled name is someone's in the life, but in a question it is how the patient is addressed.
        is_titled = _is_title(parts[0], tree) and name.personhood is not None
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


def _names_a_place(parts: list[Node], tree: Tree) -> bool:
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


def _is_title(node: Node, tree: Tree) -> bool:
    """Whether the word is a title with a name after it: "Mrs Okafor", and not "my sister Anna"."""
    name = tree.after(node) if node.form.rstrip(".") in titles(tree.language) else None
    if name is None or node.upos == "VERB" or not _is_a_name_itself(name, tree):
        return False
    role = noun_sense(node.lemma, node.form, tree.language, owned=True)
    if role and role.kin and (possessor_of(node, tree) or possessor_of(name, tree)):
        return False
    role = noun_sense(node.lemma, node.form, tree.language)
    return not (role and role.kin) or node.word.text.istitle()


def _is_a_persons_name(name: Node, tree: Tree) -> bool:
    """In a turn that is not tagged, only a titled name and the first names of the lexicon are."""
    if any(_is_title(word, tree) for word in tree.nodes[max(0, name.index - 1) : name.index + 1]):
        return True
    return _first_name(name, tree) if name.personhood is None else is_tagged_a_person(name)


def is_name(node: Node, tree: Tree) -> bool:
    """Whether the word is a name, or the title before one."""
    return _is_title(node, tree) or _is_a_name_itself(node, tree)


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


def is_person(node: Node, tree: Tree) -> bool:
    if pronoun := tree.pronoun(node):
        return pronoun.refers_to != "thing"
    if is_name(node, tree):
        return _is_a_persons_name(node, tree)
    sense = noun_sense(node.lemma, node.form, tree.language, owned=bool(possessor_of(node, tree)))
    return bool(sense and sense.kind == "person")


def is_unknown_noun(node: Node, tree: Tree) -> bool:
    """Whether it is a common noun with an article that the lexicon lacks, as it does many trades."""
    has_article = node.upos == "NOUN" and bool(node.kids("det"))
    return has_article and noun_sense(node.lemma, node.form, tree.language) is None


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
    return next((name for name in names if is_name(name, tree)), None)


def role_beside(name: Node, tree: Tree) -> Node | None:
    """The role that goes with a name: "my SISTER Anna"."""
    first = name_parts(name, tree)[0]
    before = [word for word in tree.nodes[first.index - 1 : first.index] if _adjoins(word, first, tree)]
    nouns = (*before, *(child for child in name.children if _beside(name, child)))
    return next((noun for noun in nouns if _may_bear_a_name(noun, tree)), None)


def name_parts(name: Node, tree: Tree) -> list[Node]:
    """The words of the name, in order, with its title."""
    first = last = name.index + _is_title(name, tree)
    while first and _are_one_name(tree.nodes[first - 1], tree.nodes[first], tree):
        first -= 1
    while last + 1 < len(tree.nodes) and _are_one_name(tree.nodes[last], tree.nodes[last + 1], tree):
        last += 1
    joined = [part for part in name.kids("flat", "compound", "amod") if is_name(part, tree)]
    parts = sorted({*tree.nodes[first : last + 1], *joined}, key=lambda part: part.index)
    before = tree.nodes[parts[0].index - 1 : parts[0].index]
    return [word for word in before if word.form in tree.grammar.saints or _is_title(word, tree)] + parts


def _are_one_name(left: Node, right: Node, tree: Tree) -> bool:
    """Whether the parser joined two adjacent words, or the second is a surname: not "told Anna Tom left"."""
    is_surname = is_tagged_a_person(right) and right.word.text.istitle() and not _first_name(right, tree)
    is_joined = right.rel == "flat" or (left.rel == "compound" and left.head is right) or is_surname
    return (
        is_joined
        and left.sentence == right.sentence
        and all(_is_a_name_itself(one, tree) for one in (left, right))
    )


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
    """Whether a person's name directly follows its role: "my son Liam", not "told my son Liam's secret"."""
    if name.index != noun.index + 1 or name.sentence != noun.sentence or name.kids("case"):
        return False
    own_clause = name.rel == "nsubj" and noun.head not in (name, name.head)
    is_a_persons = _first_name(name, tree) or _is_a_persons_name(name, tree)
    return is_a_persons and is_name(name, tree) and not own_clause


def _may_bear_a_name(noun: Node, tree: Tree) -> bool:
    if noun.upos not in ("NOUN", "PROPN") or noun.feat("Number") == "Plur":
        return False
    sense = noun_sense(noun.lemma, noun.form, tree.language, owned=True)
    if sense is None:
        return is_tagged_a_person(noun) and not is_name(noun, tree)
    return sense.kind in ("person", "animal") and not sense.plural and not is_name(noun, tree)
