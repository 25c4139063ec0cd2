"""Finds the words of a clause that name its participants. `referents.py` resolves them to entities."""

from collections.abc import Iterator

from graphcore.extract.clauses import Clause
from graphcore.extract.noun_phrases import is_person
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.proper_names import is_name
from graphcore.extract.tree import NOMINAL, Node, Tree

_ARGUMENTS = ("obj", "iobj", "obl", "expl", "nmod", "nsubj", "dislocated")


def subject_word(clause: Clause) -> Node | None:
    """The head word of the clause's subject, or None if no subject is spoken."""
    tree, predicate = clause.tree, clause.node
    words = [word for word in predicate.kids("nsubj") if not (word.aside or tree.is_clitic(word))]
    pronouns = [word for word in words if tree.pronoun(word)]
    agreement = agreement_of(clause)
    if tree.grammar.verbs_mark_person and agreement and agreement.is_speaker_or_listener:
        # No noun is the subject of "ho visto", whatever the parser took it for.
        return next(iter(pronouns), None)
    # In "my boss, he never pays" the pronoun only takes up the noun.
    if pronouns and (pronoun := tree.pronoun(pronouns[-1])) and pronoun.person == 3:
        ahead = (word for word in predicate.kids("nsubj", "dislocated") if word.index < pronouns[-1].index)
        pronouns += [word for word in ahead if is_person(word, tree) and not word.preposition]
    return next(reversed(pronouns or words), None)


def other_words(clause: Clause) -> Iterator[tuple[Node, bool]]:
    """The head words of the other participants in the order said, each with whether it is a direct object."""
    predicate, subject = clause.node, subject_word(clause)
    if clause.copular and predicate.preposition and not predicate.aside:
        yield from ((word, False) for word in _measured(predicate, clause.tree))
    own = set(clause.words)
    helpers = [word for word in predicate.kids("aux", "cop", "advmod", "xcomp") if word in own]
    tops = [
        word for verb in (predicate, *helpers) for word in verb.kids(*_ARGUMENTS) if word.dep != "nmod:poss"
    ]
    tops += [word for word in predicate.kids("conj", "xcomp") if word.preposition]
    personal = clause.tree.grammar.personal_prepositions
    waiting = [
        (top, top.rel in ("obj", "nsubj") and top.preposition in (None, *personal))
        for top in sorted(tops, key=lambda word: -word.index)
        if not (subject and top.rel == "nsubj")
    ]
    while waiting:
        top, direct = waiting.pop()
        for word in conjuncts(top, clause.tree):
            if word in own and not _is_expletive(word, clause):
                yield word, direct
                # In "a row with my sister" she takes part, whether attached to the noun or the verb.
                waiting += [(noun, False) for noun in reversed(word.kids("nmod")) if noun.preposition]


def conjuncts(first: Node, tree: Tree) -> list[Node]:
    """The word and the nouns coordinated with it: "Anna, Tom and Lia"."""
    found, waiting = [], [first]
    while waiting:
        word = waiting.pop()
        if not word.aside:
            found += _measured(word, tree)
        joined = [one for part in (word, *word.kids("appos", "flat")) for one in part.kids("conj")]
        waiting += [one for one in reversed(joined) if one.upos in NOMINAL and not one.kids("cop")]
    return found


def amount_of(noun: Node, tree: Tree) -> Node | None:
    """The word that measures the noun: "50 MG of sertraline"."""
    return noun.head if noun.head and _measured(noun.head, tree) == [noun] else None


def _measured(word: Node, tree: Tree) -> list[Node]:
    """The thing that the word measures, or else the word itself. A bare "50 mg" names no thing."""
    grammar, nouns = tree.grammar, [one for one in word.children if one.upos in ("NOUN", "PROPN")]
    if word.lemma in grammar.units:
        return [one for one in nouns if one.preposition in grammar.of or one.rel in ("compound", "appos")][:1]
    portioned = [one for one in nouns if word.lemma in grammar.portions and one.preposition in grammar.of]
    return portioned[:1] or [word]


def given_name(clause: Clause) -> Node | None:
    """The name in "is called Anna" or "si chiama Anna", but not in "I called Anna"."""
    verb = clause.node
    if verb.lemma not in clause.tree.grammar.naming or not (clause.passive or verb.kids("expl")):
        return None
    names = (
        word
        for word in verb.kids("xcomp", "obj", "nsubj")
        if word.index > verb.index and not word.preposition
    )
    return next((word for word in names if is_name(word, clause.tree)), None)


def relative_word(clause: Clause) -> Node | None:
    """The relative pronoun of a relative clause."""
    relatives = clause.tree.grammar.relatives if clause.link == "relative" else ()
    return next((word for word in clause.node.children if word.form in relatives), None)


def _is_expletive(word: Node, clause: Clause) -> bool:
    """Whether the word is a pronoun that adds no participant: the "si" of "si alza", the "lo" of "lo so"."""
    pronoun = clause.tree.pronoun(word)
    if pronoun is None:
        return False
    if pronoun.only_as_object and word.rel not in ("obj", "iobj"):
        return True
    if pronoun.clitic and (pronoun.reflexive or (pronoun.person == 3 and _is_doubled(clause))):
        return True
    return pronoun.refers_to != "person" and (word.rel == "expl" or clause.frame in ("say", "think", "know"))


def _is_doubled(clause: Clause) -> bool:
    """Whether a clitic would only repeat a noun of its clause: "le dije a Ana", "Marco l'ho visto"."""
    tree = clause.tree
    return any(
        noun.rel == "obj"
        or (noun.preposition in tree.grammar.personal_prepositions and is_person(noun, tree))
        for noun in clause.node.kids("obj", "iobj", "obl")
        if noun.upos != "PRON" and (noun.preposition or noun.index < clause.node.index)
    )
